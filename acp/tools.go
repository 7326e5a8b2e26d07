package acp

import (
	"cmp"
	"encoding/json"
	"strings"
)

// ToolCallID names a tool call within its turn.
type ToolCallID string

// ToolKind is the sort of thing that a tool does.
type ToolKind string

// The kinds of tool. One that is missing or unknown is ToolOther.
const (
	ToolRead       ToolKind = "read"
	ToolEdit       ToolKind = "edit"
	ToolDelete     ToolKind = "delete"
	ToolMove       ToolKind = "move"
	ToolSearch     ToolKind = "search"
	ToolExecute    ToolKind = "execute"
	ToolThink      ToolKind = "think"
	ToolFetch      ToolKind = "fetch"
	ToolSwitchMode ToolKind = "switch_mode"
	ToolOther      ToolKind = "other"
)

// ToolStatus is how far a tool call has come. A turn can end with calls that never finished.
type ToolStatus string

// The states of a tool call.
const (
	ToolPending    ToolStatus = "pending"
	ToolInProgress ToolStatus = "in_progress"
	ToolCompleted  ToolStatus = "completed"
	ToolFailed     ToolStatus = "failed"
)

// Finished reports whether the call has completed or failed.
func (s ToolStatus) Finished() bool { return s == ToolCompleted || s == ToolFailed }

// ToolCall is the whole state of a tool call so far, sent each time it changes. To bound memory, a call that
// changes long after it finished may have lost its RawInput, Diffs and Output.
type ToolCall struct {
	ID       ToolCallID
	Title    string
	Kind     ToolKind
	Status   ToolStatus
	RawInput json.RawMessage // any JSON value, or nil
	Diffs    []Diff
	Output   string // its content other than diffs, with a stand-in for each [File]
	Paths    []string
}

// Diff is a change to a file. Old is empty for a new file.
type Diff struct{ Path, Old, New string }

func (c ToolCall) size() int {
	n := 4*overhead + len(c.ID) + len(c.Title) + len(c.RawInput) + len(c.Output)
	for _, d := range c.Diffs {
		n += overhead + len(d.Path) + len(d.Old) + len(d.New)
	}
	for _, path := range c.Paths {
		n += overhead + len(path)
	}
	return n
}

// toolUpdate is a tool call, or a change to one, on the wire. Diffs hold whole files, and the SDK's type for this
// takes several times as long over them.
type toolUpdate struct {
	ID        ToolCallID `json:"toolCallId"`
	Title     string
	Kind      ToolKind
	Status    ToolStatus
	RawInput  json.RawMessage
	Locations []struct{ Path string }
	Content   []toolContent
}

type toolContent struct {
	Type, Path, OldText, NewText string
	Content                      block
}

// apply takes the fields that the update has. It replaces slices, since earlier events hold the old ones.
func (c *ToolCall) apply(u toolUpdate) {
	c.Title = cmp.Or(u.Title, c.Title)
	switch u.Kind {
	case "":
	case ToolRead, ToolEdit, ToolDelete, ToolMove, ToolSearch, ToolExecute, ToolThink, ToolFetch, ToolSwitchMode:
		c.Kind = u.Kind
	default:
		c.Kind = ToolOther
	}
	if u.Status == ToolPending || u.Status == ToolInProgress || u.Status.Finished() {
		c.Status = u.Status
	}
	if present(u.RawInput) {
		c.RawInput = u.RawInput
	}
	if u.Locations != nil {
		c.Paths = nil
		for _, l := range u.Locations {
			c.Paths = append(c.Paths, l.Path)
		}
	}
	if u.Content != nil {
		c.Diffs, c.Output = splitToolContent(u.Content)
	}
}

func splitToolContent(content []toolContent) (diffs []Diff, output string) {
	var texts []string
	for _, item := range content {
		switch item.Type {
		case "diff":
			diffs = append(diffs, Diff{Path: item.Path, Old: item.OldText, New: item.NewText})
		case "content":
			texts = append(texts, item.Content.asText())
		}
	}
	return diffs, strings.Join(texts, "\n")
}

const (
	// toolSlack is how much a toolTable grows before it drops the bulk of finished calls.
	toolSlack = 8 << 20
	// maxToolBytes is where it starts afresh, if dropping that was not enough.
	maxToolBytes = 64 << 20
)

// toolTable holds a turn's tool calls, so that partial updates can be merged. Only the reader uses it.
type toolTable struct {
	calls map[ToolCallID]ToolCall
	grown int // bytes since the last trim
}

// merge returns the call with u applied. starts says that u announces a call or asks to run one: models reuse
// ids, and the new call must not inherit what a finished one did.
func (t *toolTable) merge(u toolUpdate, starts bool) ToolCall {
	id := u.ID
	call, known := t.calls[id]
	if known {
		t.grown -= call.size()
	}
	if !known || starts && call.Status.Finished() {
		call = ToolCall{ID: id, Kind: ToolOther, Status: ToolPending}
	}
	call.apply(u)
	if t.grown += call.size(); t.grown > toolSlack {
		t.trim()
	}
	if t.calls == nil {
		t.calls = map[ToolCallID]ToolCall{}
	}
	t.calls[id] = call
	return call
}

func (t *toolTable) trim() {
	held := 0
	for id, call := range t.calls {
		if call.Status.Finished() {
			call.RawInput, call.Diffs, call.Output = nil, nil, ""
			t.calls[id] = call
		}
		held += call.size()
	}
	if held > maxToolBytes {
		t.calls = nil
	}
	t.grown = 0
}
