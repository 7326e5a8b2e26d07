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
}

// openParams serves session/new, session/resume and session/load. The SDK has a type for each, and the one for
// resume omits an empty server list, which agents may require.
type openParams struct {
	SessionID  SessionID       `json:"sessionId,omitempty"`
	Cwd        string          `json:"cwd"`
	McpServers []sdk.McpServer `json:"mcpServers"`
}

// Session is one conversation with the agent.
type Session struct {
	client *Client
	id     SessionID

	mu        sync.Mutex // guards the rest, and the mutable state of its turns; taken before the connection's
	turn      *Turn      // until the agent has answered the prompt
	closed    bool
	options   []Option
	modesOnly bool     // options stands in for the agent's modes
	pending   *[]Entry // a pointer, so that a turn can tell whether it was replaced meanwhile
}

// NewSession opens a fresh session.
func (c *Client) NewSession(ctx context.Context, cfg SessionConfig) (*Session, error) {
	s := &Session{client: c}
	err := c.open(ctx, sdk.AgentMethodSessionNew, "", cfg, func(result json.RawMessage) error {
		var res sdk.NewSessionResponse
		if err := json.Unmarshal(result, &res); err != nil {
			return err
		}
		if s.id = SessionID(res.SessionId); s.id == "" {
			return errors.New("the agent gave no session id")
		}
		s.replaceOptions(res.ConfigOptions, res.Modes)
		return c.register(s)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// ResumeSession reopens a session that the agent has kept. It closes any idle Session that has the same id.
func (c *Client) ResumeSession(ctx context.Context, id SessionID, cfg SessionConfig) (*Session, error) {
	if c.capabilities.SessionCapabilities.Resume == nil {
		return nil, fmt.Errorf("%s: %w", sdk.AgentMethodSessionResume, ErrUnsupported)
	}
	return c.reopen(ctx, sdk.AgentMethodSessionResume, id, cfg)
}

// LoadSession is like ResumeSession, but the agent replays the conversation first. The replay is discarded.
func (c *Client) LoadSession(ctx context.Context, id SessionID, cfg SessionConfig) (*Session, error) {
	if !c.capabilities.LoadSession {
		return nil, fmt.Errorf("%s: %w", sdk.AgentMethodSessionLoad, ErrUnsupported)
	}
	return c.reopen(ctx, sdk.AgentMethodSessionLoad, id, cfg)
}

func (c *Client) reopen(ctx context.Context, method string, id SessionID, cfg SessionConfig) (*Session, error) {
	if id == "" {
		return nil, fmt.Errorf("%s: the session id is empty", method)
	}
	// Registered first, because options may be announced before the response.
	s := &Session{client: c, id: id}
	if err := c.register(s); err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	if err := c.open(ctx, method, id, cfg, s.acceptOptions); err != nil {
		c.unregister(s)
		return nil, err
	}
	return s, nil
}

func (c *Client) open(ctx context.Context, method string, id SessionID, cfg SessionConfig, accept func(json.RawMessage) error) error {
	if !filepath.IsAbs(cfg.Dir) {
		return fmt.Errorf("%s: the directory %q is not an absolute path", method, cfg.Dir)
	}
	return c.conn.request(ctx, method, openParams{SessionID: id, Cwd: cfg.Dir, McpServers: []sdk.McpServer{}}, accept)
}

func (c *Client) register(s *Session) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.sessions[s.id]; old != nil {
		old.mu.Lock()
		defer old.mu.Unlock()
		if old.turn != nil {
			return ErrBusy
		}
		old.closed = true
	}
	c.sessions[s.id] = s
	return nil
}

// unregister reports whether s still stood for its id.
func (c *Client) unregister(s *Session) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions[s.id] != s {
		return false
	}
	delete(c.sessions, s.id)
	return true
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
	if !s.client.unregister(s) || s.client.capabilities.SessionCapabilities.Close == nil {
		return nil
	}
	req := sdk.CloseSessionRequest{SessionId: sdk.SessionId(s.id)}
	return s.client.conn.request(ctx, sdk.AgentMethodSessionClose, req, func(json.RawMessage) error { return nil })
}

func (s *Session) running() *Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn
}
