package acp

import "encoding/json"

// Event is something that happened in a turn: a [MessageChunk], [ThoughtChunk], [File], [ToolCall], [Plan], [Usage],
// [*PermissionRequest], [*Elicitation] or [Withdrawn]. Events may share slices, so treat them as read-only.
type Event interface {
	// size estimates the memory that the event holds, in bytes.
	size() int
}

// overhead is charged for each event and list item, so that empty ones count too.
const overhead = 64

// MessageChunk is a piece of the answer, cut as the agent sent it; it may be empty. Content that is neither text
// nor a [File] shows as a short stand-in, such as "[Guide: https://example.com/guide]". A changed MessageID starts
// a new message.
type MessageChunk struct{ Text, MessageID string }

func (c MessageChunk) size() int { return overhead + len(c.Text) + len(c.MessageID) }

// ThoughtChunk is a piece of the agent's reasoning.
type ThoughtChunk struct{ Text string }

func (c ThoughtChunk) size() int { return overhead + len(c.Text) }

// Plan is the agent's whole plan. It replaces the one before.
type Plan struct{ Entries []PlanEntry }

// PlanEntry is one step of a Plan.
type PlanEntry struct {
	Text   string
	Status PlanStatus
}

// PlanStatus is how far a step has come.
type PlanStatus string

// The states of a step.
const (
	PlanPending    PlanStatus = "pending"
	PlanInProgress PlanStatus = "in_progress"
	PlanCompleted  PlanStatus = "completed"
)

func (p Plan) size() int {
	n := overhead
	for _, e := range p.Entries {
		n += overhead + len(e.Text) + len(e.Status)
	}
	return n
}

// Usage reports the state of the session's context. Used and Size are in tokens, and zero if not given.
type Usage struct {
	Used int             `json:"used"`
	Size int             `json:"size"`
	Cost *Cost           `json:"cost"`
	Meta json.RawMessage `json:"_meta"` // the agent's own additions
}

// Cost is what the session has cost so far.
type Cost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

func (u Usage) size() int { return overhead + len(u.Meta) + len(orZero(u.Cost).Currency) }
