package acp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// maxTerminals bounds the terminals that the agent has not released. It leaves jobs over to release them with.
	maxTerminals      = maxJobs / 4
	maxTerminalOutput = 1 << 20
)

// TerminalCommand is what an agent wants run.
type TerminalCommand struct {
	Argv []string
	Dir  string   // absolute, or empty if the agent named none
	Env  []string // variables to add, as NAME=value
}

// TerminalExit is how a command ended: by Signal if that is set, and otherwise with Code.
type TerminalExit struct {
	Code   uint
	Signal string
}

type terminalID string

// terminal is one call of Handlers.Terminal.
type terminal struct {
	session SessionID
	kill    context.CancelFunc
	output  tailBuffer

	ended chan struct{} // closed once exit and err are set
	exit  TerminalExit
	err   error
}

func (h *host) routeTerminal(method string) func(hostParams) (job, error) {
	switch method {
	case sdk.ClientMethodTerminalCreate:
		return h.createTerminal
	case sdk.ClientMethodTerminalOutput:
		return h.withTerminal(func(t *terminal, _ terminalID) job { return t.report })
	case sdk.ClientMethodTerminalWaitForExit:
		return h.withTerminal(func(t *terminal, _ terminalID) job { return t.wait })
	case sdk.ClientMethodTerminalKill, sdk.ClientMethodTerminalRelease:
		return h.withTerminal(func(t *terminal, id terminalID) job {
			t.kill()
			if method == sdk.ClientMethodTerminalRelease {
				delete(h.terminals, id)
			}
			return finished(struct{}{})
		})
	default:
		return nil
	}
}

func finished(result any) job { return func(context.Context) (any, error) { return result, nil } }

// withTerminal calls use, under the host's lock, with the terminal that a request names.
func (h *host) withTerminal(use func(*terminal, terminalID) job) func(hostParams) (job, error) {
	return func(p hostParams) (job, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		t := h.terminals[p.TerminalID]
		if t == nil || t.session != p.SessionID {
			return nil, errors.New("unknown terminal")
		}
		return use(t, p.TerminalID), nil
	}
}

func (h *host) createTerminal(p hostParams) (job, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case p.Command == "":
		return nil, errors.New("no command")
	case p.Cwd != "" && !filepath.IsAbs(p.Cwd):
		return nil, notAbsolute(p.Cwd)
	case len(h.terminals) >= maxTerminals:
		return nil, fmt.Errorf("%d terminals are open; release one first", maxTerminals)
	}
	if err := h.reserve(); err != nil {
		return nil, err
	}
	cmd := TerminalCommand{Argv: append([]string{p.Command}, p.Args...), Dir: p.Cwd}
	for _, v := range p.Env {
		cmd.Env = append(cmd.Env, v.Name+"="+v.Value)
	}
	ctx, kill := context.WithCancel(h.conn.alive)
	t := &terminal{session: p.SessionID, kill: kill, output: tailBuffer{limit: maxTerminalOutput}, ended: make(chan struct{})}
	if p.OutputByteLimit != nil {
		t.output.limit = int(min(*p.OutputByteLimit, maxTerminalOutput))
	}
	h.lastTerminal++
	id := terminalID(strconv.Itoa(h.lastTerminal))
	h.terminals[id] = t
	h.jobs.Go(func() {
		defer h.free()
		defer close(t.ended)
		t.exit, t.err = h.Terminal(ctx, p.SessionID, cmd, &t.output)
	})
	return finished(map[string]terminalID{"terminalId": id}), nil
}

// releaseTerminals ends the terminals of a session.
func (h *host) releaseTerminals(session SessionID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, t := range h.terminals {
		if t.session == session {
			t.kill()
			delete(h.terminals, id)
		}
	}
}

type exitStatus struct {
	ExitCode *uint  `json:"exitCode,omitempty"`
	Signal   string `json:"signal,omitempty"`
}

func (e TerminalExit) wire() *exitStatus {
	if e.Signal != "" {
		return &exitStatus{Signal: e.Signal}
	}
	return &exitStatus{ExitCode: &e.Code}
}

func (t *terminal) wait(ctx context.Context) (any, error) {
	select {
	case <-t.ended:
		return t.exit.wire(), t.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *terminal) report(context.Context) (_ any, err error) {
	var result struct {
		Output     string      `json:"output"`
		Truncated  bool        `json:"truncated"`
		ExitStatus *exitStatus `json:"exitStatus,omitempty"`
	}
	select { // first, so that a status never comes with unfinished output
	case <-t.ended:
		result.ExitStatus, err = t.exit.wire(), t.err
	default:
	}
	result.Output, result.Truncated = t.output.read()
	return result, err
}

// tailBuffer keeps the last bytes that were written, from the start of a character.
type tailBuffer struct {
	limit int

	mu   sync.Mutex
	tail []byte
	cut  bool
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tail = append(b.tail, p...)
	if len(b.tail) > b.limit {
		b.tail, b.cut = b.tail[len(b.tail)-b.limit:], true
	}
	return len(p), nil
}

func (b *tailBuffer) read() (text string, cut bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	tail := b.tail
	for b.cut && len(tail) > 0 && !utf8.RuneStart(tail[0]) {
		tail = tail[1:]
	}
	return string(tail), b.cut
}
