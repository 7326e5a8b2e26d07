package acp

import (
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// maxQuestions bounds a turn's open permission requests. Further ones are answered as cancelled.
const maxQuestions = 256

// PermissionKind is a hint at what choosing an option does.
type PermissionKind string

// The kinds of option. Several options may share one, so choose by id. Any other kind is passed on.
const (
	AllowOnce    PermissionKind = "allow_once"
	AllowAlways  PermissionKind = "allow_always"
	RejectOnce   PermissionKind = "reject_once"
	RejectAlways PermissionKind = "reject_always"
)

// PermissionOption is one answer that the agent offers.
type PermissionOption struct {
	ID   string         `json:"optionId"`
	Name string         `json:"name"`
	Kind PermissionKind `json:"kind"`
}

// PermissionRequest is the agent asking whether it may make a tool call. It gets exactly one answer: the first
// of Select, Dismiss, the turn's Cancel and the turn's end.
type PermissionRequest struct {
	Tool    ToolCall // merged with what the agent announced before
	Options []PermissionOption

	turn *Turn
	id   json.RawMessage
}

func (r *PermissionRequest) size() int {
	n := r.Tool.size() + len(r.id)
	for _, o := range r.Options {
		n += overhead + len(o.ID) + len(o.Name)
	}
	return n
}

// Select answers with one of the options. It never blocks. It fails with [ErrNotOffered], which leaves the
// request open, or with [ErrAnswered].
func (r *PermissionRequest) Select(optionID string) error {
	if !slices.ContainsFunc(r.Options, func(o PermissionOption) bool { return o.ID == optionID }) {
		return fmt.Errorf("select %q: %w", optionID, ErrNotOffered)
	}
	if !r.answer(sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(optionID))) {
		return fmt.Errorf("select %q: %w", optionID, ErrAnswered)
	}
	return nil
}

// Dismiss answers as cancelled, which grants nothing, unless the request has its answer. It never blocks.
func (r *PermissionRequest) Dismiss() { r.answer(sdk.NewRequestPermissionOutcomeCancelled()) }

func (r *PermissionRequest) answer(outcome sdk.RequestPermissionOutcome) bool {
	t, s := r.turn, r.turn.session
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(t.questions, r)
	if i < 0 || s.client.Err() != nil {
		return false
	}
	t.questions = slices.Delete(t.questions, i, i+1)
	s.client.conn.post(message{ID: r.id, Result: sdk.RequestPermissionResponse{Outcome: outcome}})
	return true
}

// requestPermission handles the agent's request. s is nil if the session is unknown.
func (c *Client) requestPermission(s *Session, f *frame) {
	req, err := decodeParams[struct {
		ToolCall toolUpdate
		Options  []PermissionOption
	}](f)
	if err != nil || req.ToolCall.ID == "" || len(req.Options) == 0 {
		c.conn.skip(f.raw, "no tool call id or no options")
		c.conn.post(message{ID: f.ID, Error: &Error{Code: CodeInvalidParams, Message: "Invalid params"}})
		return
	}
	var t *Turn
	if s != nil {
		t = s.running()
	}
	if t == nil {
		c.dismiss(f.ID)
		return
	}
	r := &PermissionRequest{Tool: t.tools.merge(req.ToolCall, true), Options: req.Options, turn: t, id: f.ID}
	if t.admit(r) {
		t.emit(r)
	} else {
		c.dismiss(f.ID)
	}
}

func (t *Turn) admit(r *PermissionRequest) bool {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	if t.session.turn != t || t.grace != nil || len(t.questions) >= maxQuestions {
		return false
	}
	t.questions = append(t.questions, r)
	return true
}

// dismissQuestions needs the session's lock held.
func (t *Turn) dismissQuestions() {
	for _, r := range t.questions {
		t.session.client.dismiss(r.id)
	}
	t.questions = nil
}

func (c *Client) dismiss(id json.RawMessage) {
	c.conn.post(message{ID: id, Result: sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}})
}
