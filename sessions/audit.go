package sessions

import (
	"context"
	"iter"
	"strings"
	"time"

	"chatbot/internal/ids"
)

const (
	// maxEvents bounds the audit log, and maxContents one thread's share of content.
	maxEvents   = 2_000_000
	maxContents = 20_000
	// maxContent bounds, in bytes, the content of one event.
	maxContent = 64 << 10
)

// Event is one line of the audit log. All that people and agents wrote is in
// Content, which is stored apart so that it can be erased while the event stays.
type Event struct {
	ID       string      `json:"id"`
	At       time.Time   `json:"at"`
	Kind     EventKind   `json:"kind"`
	Channel  ids.Channel `json:"channel,omitempty"`
	Thread   ids.Thread  `json:"thread,omitempty"`
	Repo     string      `json:"repo,omitempty"`
	User     ids.User    `json:"user,omitempty"`
	Name     string      `json:"name,omitempty"`
	Turn     TurnID      `json:"turn,omitempty"`
	Approval ApprovalID  `json:"approval,omitempty"`
	Option   string      `json:"option,omitempty"`
	// Detail is one of a few fixed phrases, such as an outcome or why it was refused.
	Detail  string  `json:"detail,omitempty"`
	Link    string  `json:"link,omitempty"`
	Cost    float64 `json:"cost,omitempty"`
	Content string  `json:"content,omitempty"`
}

// EventKind says what happened. Each [Chore] is a kind too.
type EventKind string

// The kinds of event.
const (
	EventAsk      EventKind = "ask"
	EventTool     EventKind = "tool"
	EventRequest  EventKind = "request"
	EventVerdict  EventKind = "verdict"
	EventStop     EventKind = "stop"
	EventOutcome  EventKind = "outcome"
	EventSetting  EventKind = "setting"
	EventRefusal  EventKind = "refusal"
	EventProposal EventKind = "proposal"
	EventGitHub             = EventKind(ChorePublish)
)

// Audit adds an event of this thread's to the write.
func (t *Thread) Audit(e Event) {
	e.At, e.Channel, e.Thread, e.Repo = t.Updated, t.Channel, t.ID, t.Repo
	t.with.events = append(t.with.events, e)
}

// Audit records an event that changes no thread.
func (s *Store) Audit(ctx context.Context, e Event) error {
	e.At = time.Now().UTC()
	return s.backend.Write(ctx, Write{Entries: e.entries(s.keep)})
}

type content struct {
	Event string `json:"event"`
	Text  string `json:"text"`
}

func (e Event) entries(keep Retention) []Entry {
	text := e.Content
	if len(text) > maxContent {
		text = strings.ToValidUTF8(text[:maxContent], "") + "…"
	}
	e.ID, e.Content = NewID(), ""
	entries := []Entry{{Log: auditLog, Data: encode(e), Keep: keep.Audit, Max: maxEvents}}
	if text != "" {
		entries = append(entries, Entry{Log: contentLog(e.Thread), Data: encode(content{e.ID, text}), Keep: keep.Transcript, Max: maxContents})
	}
	return entries
}

// Filter selects events. Each zero field selects all.
type Filter struct {
	Thread       ids.Thread
	User         ids.User
	Since, Until time.Time
}

func (f Filter) selects(e Event) bool {
	return (f.Thread == "" || e.Thread == f.Thread) && (f.User == "" || e.User == f.User) &&
		!e.At.Before(f.Since) && (f.Until.IsZero() || e.At.Before(f.Until))
}

// Events yields the audit log, oldest first, with whatever content is still kept.
func (s *Store) Events(ctx context.Context, f Filter) iter.Seq2[Event, error] {
	r := Range{Log: auditLog, Limit: 512}
	if !f.Since.IsZero() {
		const skew = time.Hour // between a replica's clock and the backend's
		r.Past.Millis = uint64(max(f.Since.Add(-skew).UnixMilli(), 0))
	}
	return func(yield func(Event, error) bool) {
		kept := contents{}
		for e, err := range scan[Event](ctx, s.backend, r) {
			if err == nil && !f.selects(e) {
				continue
			}
			if err == nil {
				e.Content, err = kept.of(ctx, s.backend, e)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// contents holds, by event id, the content of the threads most recently read.
type contents map[ids.Thread]map[string]string

func (c contents) of(ctx context.Context, backend Reader, e Event) (string, error) {
	if c[e.Thread] == nil {
		if len(c) >= 256 {
			clear(c)
		}
		c[e.Thread] = map[string]string{}
		for entry, err := range scan[content](ctx, backend, Range{Log: contentLog(e.Thread), Limit: 512}) {
			if err != nil {
				return "", err
			}
			c[e.Thread][entry.Event] = entry.Text
		}
	}
	return c[e.Thread][e.ID], nil
}
