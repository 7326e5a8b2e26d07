package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

// SessionID is the agent's name for a session.
type SessionID string

// SessionConfig is what the agent is told each time a session is opened.
type SessionConfig struct {
	// Dir is the session's working directory: an absolute path, as the agent sees it.
	Dir string
	// MCPServers is the whole set: give it each time, since agents drop what they had. To learn beforehand whether
	// the agent can reach them, see [Capabilities.CheckMCP].
	MCPServers []MCPServer
}

// openParams serves session/new, resume, load and fork. The SDK has a type for each, and some omit an empty
// server list, which agents may require.
type openParams struct {
	SessionID  SessionID    `json:"sessionId,omitempty"`
	Cwd        string       `json:"cwd"`
	McpServers []wireServer `json:"mcpServers"`
}

func (c *Client) openParams(method string, id SessionID, cfg SessionConfig) (openParams, error) {
	err := c.can.CheckMCP(cfg.MCPServers)
	switch {
	case id == "" && method != sdk.AgentMethodSessionNew:
		err = errors.New("the session id is empty")
	case !filepath.IsAbs(cfg.Dir):
		err = fmt.Errorf("the directory %w", notAbsolute(cfg.Dir))
	}
	if err != nil {
		return openParams{}, fmt.Errorf("%s: %w", method, err)
	}
	return openParams{SessionID: id, Cwd: cfg.Dir, McpServers: wireServers(cfg.MCPServers)}, nil
}

// Session is one conversation with the agent.
type Session struct {
	client *Client
	id     SessionID

	mu       sync.Mutex // guards the rest, and the mutable state of its turns; taken before the connection's
	turn     *Turn      // until the agent has answered the prompt
	closed   bool
	options  []Option
	standIns bool // options stands in for the agent's modes and models
	commands []SlashCommand
	title    string
	pending  *[]Entry // a pointer, so that a turn can tell whether it was replaced meanwhile
}

// NewSession opens a fresh session.
func (c *Client) NewSession(ctx context.Context, cfg SessionConfig) (*Session, error) {
	return c.create(ctx, sdk.AgentMethodSessionNew, "", cfg)
}

// ForkSession has the agent copy a session that it has kept, with all of its history, and opens the copy. The
// source stays as it is. For a part of the history, or an agent without this, see [Client.Fork].
func (c *Client) ForkSession(ctx context.Context, source SessionID, cfg SessionConfig) (*Session, error) {
	if !c.can.Fork {
		return nil, unsupported(sdk.AgentMethodSessionFork)
	}
	return c.create(ctx, sdk.AgentMethodSessionFork, source, cfg)
}

// create opens a session whose id the response gives. Updates ahead of that, such as opencode's replay of a fork,
// belong to no known session and are discarded.
func (c *Client) create(ctx context.Context, method string, source SessionID, cfg SessionConfig) (*Session, error) {
	params, err := c.openParams(method, source, cfg)
	if err != nil {
		return nil, err
	}
	s := &Session{client: c}
	err = c.conn.request(ctx, method, params, func(result json.RawMessage) error {
		var res struct{ SessionID SessionID }
		if err := json.Unmarshal(result, &res); err != nil {
			return err
		}
		if s.id = res.SessionID; s.id == "" || s.id == source {
			return errors.New("the agent gave no new session id")
		}
		if err := s.acceptOptions(result); err != nil {
			return err
		}
		return c.register(s.id, s)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// ResumeSession reopens a session that the agent has kept. It closes any idle Session that has the same id.
func (c *Client) ResumeSession(ctx context.Context, id SessionID, cfg SessionConfig) (*Session, error) {
	if !c.can.Resume {
		return nil, unsupported(sdk.AgentMethodSessionResume)
	}
	return c.reopen(ctx, sdk.AgentMethodSessionResume, id, cfg)
}

// LoadSession is like ResumeSession, but the agent replays the conversation first. The replay is discarded.
func (c *Client) LoadSession(ctx context.Context, id SessionID, cfg SessionConfig) (*Session, error) {
	if !c.can.Load {
		return nil, unsupported(sdk.AgentMethodSessionLoad)
	}
	return c.reopen(ctx, sdk.AgentMethodSessionLoad, id, cfg)
}

func (c *Client) reopen(ctx context.Context, method string, id SessionID, cfg SessionConfig) (*Session, error) {
	params, err := c.openParams(method, id, cfg)
	if err != nil {
		return nil, err
	}
	// Registered first, because options may be announced before the response.
	s := &Session{client: c, id: id}
	if err := c.register(id, s); err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	if err := c.conn.request(ctx, method, params, s.acceptOptions); err != nil {
		c.unregister(s)
		return nil, err
	}
	return s, nil
}

// register closes the idle Session that has the id, if any, and puts s in its place. s may be nil.
func (c *Client) register(id SessionID, s *Session) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.sessions[id]; old != nil {
		old.mu.Lock()
		defer old.mu.Unlock()
		if old.turn != nil {
			return ErrBusy
		}
		old.closed = true
		c.forget(id)
	}
	if s != nil {
		c.sessions[id] = s
	}
	return nil
}

// unregister reports whether s still stood for its id.
func (c *Client) unregister(s *Session) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions[s.id] != s {
		return false
	}
	c.forget(s.id)
	return true
}

// forget needs the client's lock held.
func (c *Client) forget(id SessionID) {
	delete(c.sessions, id)
	c.host.releaseTerminals(id)
}

// ID returns the id by which the session can be reopened.
func (s *Session) ID() SessionID { return s.id }

// Close cancels the running turn, waits for it, and lets the agent free the session if it supports that. What
// the agent has saved stays, to be resumed or loaded.
func (s *Session) Close(ctx context.Context) error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	if t := s.running(); t != nil {
		t.Cancel()
		select {
		case <-t.ended:
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", sdk.AgentMethodSessionClose, ctx.Err())
		}
	}
	if !s.client.unregister(s) || !s.client.can.Close {
		return nil
	}
	req := sdk.CloseSessionRequest{SessionId: sdk.SessionId(s.id)}
	return s.client.conn.request(ctx, sdk.AgentMethodSessionClose, req, ignoreResult)
}

func (s *Session) running() *Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn
}
