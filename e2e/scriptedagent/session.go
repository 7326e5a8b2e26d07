package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// session has its exported fields saved to disk.
type session struct {
	ID         string
	Cwd        string
	Title      string
	UpdatedAt  time.Time
	Turns      []savedTurn
	MCPServers []json.RawMessage

	config  map[string]string
	cost    float64
	tokens  int
	closed  bool
	cancel  context.CancelFunc // set while a turn runs
	greeted chan struct{}      // closed once Anvil's banner is out
}

type savedTurn struct {
	Prompt, Answer string
	Tools          []object
}

func newID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (s *session) history() string {
	var b strings.Builder
	for _, turn := range s.Turns {
		fmt.Fprintln(&b, turn.Prompt, turn.Answer)
	}
	return b.String()
}

func (a *agent) setTitle(s *session, title string) {
	s.Title = title
	a.update(s, "session_info_update", object{"title": title})
}

func (a *agent) unknown(id string) *rpcError {
	if a.Anvil {
		return invalid("unknown session '%s'", id)
	}
	return &rpcError{Code: -32002, Message: "Resource not found"}
}

// live finds an open session. Anvil also searches the disk from its process's
// directory, and what it finds there runs with the default settings.
func (a *agent) live(id string) (*session, *rpcError) {
	s := a.sessions[id]
	if dir, err := os.Getwd(); s == nil && a.Anvil && err == nil {
		if s = a.read(a.sessionFile(dir, id)); s != nil {
			s.Cwd, a.sessions[id] = dir, s
		}
	}
	if s == nil || s.closed {
		return nil, a.unknown(id)
	}
	return s, nil
}

func (a *agent) checkOpening(m message) *rpcError {
	if a.NeedLogin && !a.loggedIn {
		return &rpcError{Code: -32000, Message: "Authentication required"}
	}
	if !filepath.IsAbs(m.Params.Cwd) {
		return invalid("%s cwd must be absolute: %s", m.Method, m.Params.Cwd)
	}
	if m.Params.MCPServers == nil && (m.Method == "session/new" || m.Method == "session/load") {
		return invalid("missing field `mcpServers`")
	}
	return a.checkServers(m.Params.MCPServers)
}

func (a *agent) create(m message) (object, *rpcError) {
	if err := a.checkOpening(m); err != nil {
		return nil, err
	}
	return a.begin(&session{Cwd: m.Params.Cwd, MCPServers: m.Params.MCPServers}), nil
}

func (a *agent) fork(m message) (object, *rpcError) {
	s, err := a.find(m)
	if err != nil {
		return nil, err
	}
	fork := &session{Cwd: m.Params.Cwd, Title: s.Title, Turns: slices.Clone(s.Turns), MCPServers: m.Params.MCPServers}
	if len(fork.MCPServers) == 0 {
		fork.MCPServers = s.MCPServers
	}
	return a.begin(fork), nil
}

func (a *agent) begin(s *session) object {
	s.ID, s.config = newID(), a.defaults()
	a.save(s)
	result := a.open(s)
	result["sessionId"] = s.ID
	if a.Anvil {
		result["_meta"] = object{"brokk": object{"modelId": s.config[modelID], "availableModels": a.catalogue()}}
	}
	return result
}

// find prefers the session in memory, with its settings, to the one on disk.
func (a *agent) find(m message) (*session, *rpcError) {
	if err := a.checkOpening(m); err != nil {
		return nil, err
	}
	id, cwd := m.Params.SessionID, m.Params.Cwd
	s := a.sessions[id]
	if s == nil || s.closed {
		s = a.read(a.sessionFile(cwd, id))
	}
	switch {
	case s == nil || a.FailReopen:
		return nil, a.unknown(id)
	case a.storage(cwd) != a.storage(s.Cwd):
		return nil, invalid("%s cwd '%s' does not match the session's cwd '%s'; open it there", m.Method, cwd, s.Cwd)
	}
	return s, nil
}

func (a *agent) reopen(m message) (object, *rpcError) {
	s, err := a.find(m)
	if err != nil {
		return nil, err
	}
	s.Cwd, s.MCPServers = m.Params.Cwd, m.Params.MCPServers
	if m.Method == "session/load" {
		for _, turn := range s.Turns {
			a.update(s, "user_message_chunk", text(turn.Prompt))
			for _, call := range turn.Tools {
				a.update(s, "tool_call", call)
			}
			a.say(s, turn.Answer)
		}
	}
	return a.open(s), nil
}

func (a *agent) open(s *session) object {
	a.sessions[s.ID] = s
	if a.Anvil {
		a.greet(s)
	}
	result := object{"modes": a.modes(s)}
	if !a.OnlyModes {
		result["configOptions"] = a.configOptions(s)
	}
	return result
}

func (a *agent) close(id string) (object, *rpcError) {
	s := a.sessions[id]
	switch {
	case s == nil:
		return nil, a.unknown(id)
	case s.closed:
		return nil, invalid("session '%s' is already closed", id)
	case s.cancel != nil:
		s.cancel()
	}
	s.closed = true
	return object{}, nil
}

// delete always succeeds, but erases only what this process has opened.
func (a *agent) delete(id string) object {
	if s := a.sessions[id]; s != nil {
		_, _ = a.close(id)
		warn(os.Remove(a.sessionFile(s.Cwd, id)))
		delete(a.sessions, id)
	}
	return object{}
}

// list gives the titled sessions, newest first, fifty to a page.
func (a *agent) list(cwd, cursor string) (object, *rpcError) {
	const page = 50
	skip, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || skip < 0 {
		return nil, invalid("invalid session/list cursor: '%s'", cursor)
	}
	var found []*session
	if cwd == "" {
		for _, s := range a.sessions {
			found = append(found, s)
		}
	} else {
		files, _ := filepath.Glob(a.sessionFile(cwd, "*"))
		for _, file := range files {
			found = append(found, a.read(file))
		}
	}
	found = slices.DeleteFunc(found, func(s *session) bool { return s == nil || s.closed || s.Title == "" })
	slices.SortFunc(found, func(x, y *session) int { return y.UpdatedAt.Compare(x.UpdatedAt) })
	sessions := []object{}
	for _, s := range found[min(skip, len(found)):min(skip+page, len(found))] {
		sessions = append(sessions, object{"sessionId": s.ID, "cwd": s.Cwd, "title": s.Title, "updatedAt": s.UpdatedAt})
	}
	result := object{"sessions": sessions}
	if skip+page < len(found) {
		result["nextCursor"] = strconv.Itoa(skip + page)
	}
	return result, nil
}
