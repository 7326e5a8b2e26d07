package acp

import (
	"errors"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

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

// PermissionRequest is a [Question]: the agent asks whether it may make a tool call.
type PermissionRequest struct {
	Tool    ToolCall // merged with what the agent announced before
	Options []PermissionOption

	request request
}

func (r *PermissionRequest) size() int {
	n := r.Tool.size() + len(r.request.id)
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
	outcome := sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(optionID))
	if err := r.request.answer(message{Result: sdk.RequestPermissionResponse{Outcome: outcome}}); err != nil {
		return fmt.Errorf("select %q: %w", optionID, err)
	}
	return nil
}

// Dismiss answers as cancelled, which grants nothing, unless the request has its answer. It never blocks.
func (r *PermissionRequest) Dismiss() { r.request.dismiss() }

// requestPermission handles the agent's request. t is nil outside a turn.
func (c *Client) requestPermission(t *Turn, f *frame) error {
	req, err := decodeParams[struct {
		ToolCall toolUpdate
		Options  []PermissionOption
	}](f)
	if err != nil || req.ToolCall.ID == "" || len(req.Options) == 0 {
		return errors.New("no tool call id or no options")
	}
	dismissal := sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
	r := &PermissionRequest{Options: req.Options, request: request{id: f.ID, dismissal: dismissal}}
	if t != nil {
		r.Tool = t.tools.merge(req.ToolCall, true)
	}
	c.pose(t, r, &r.request)
	return nil
}
