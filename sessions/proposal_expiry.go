package sessions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"chatbot/internal/ids"
)

const (
	// deadlinesLog says when each proposal expires. It is part of the stored format.
	deadlinesLog = "deadlines"
	maxDeadlines = 10_000
)

type deadline struct {
	Thread ids.Thread `json:"thread"`
	At     time.Time  `json:"at"`
}

// NoteDeadline lets every [Expirer] know of a proposal. Call it before [Thread.Propose]:
// a deadline with no proposal does no harm.
func (c *Claim) NoteDeadline(ctx context.Context, p *Proposal) error {
	store := c.lease.store
	entry := Entry{Log: deadlinesLog, Data: encode(deadline{c.id, p.Expires}), Keep: store.keep.Transcript, Max: maxDeadlines}
	return c.Persist(ctx, func() error { return store.backend.Write(ctx, Write{Entries: []Entry{entry}}) })
}

// Expirer keeps time for proposals, since an idle thread has no owner to. Each replica
// may have one. It is not safe for concurrent use.
type Expirer struct {
	Store *Store

	read    Position
	pending []deadline // soonest first
}

// Sweep closes the proposals whose time is up. While none is, it costs one read.
func (e *Expirer) Sweep(ctx context.Context) error {
	page, err := e.Store.backend.Read(ctx, Range{Log: deadlinesLog, Past: e.read, Limit: 256})
	if err != nil {
		return err
	}
	for _, logged := range page {
		e.read = logged.At
		var d deadline
		if err := json.Unmarshal(logged.Data, &d); err != nil {
			return fmt.Errorf("read %s: %w", deadlinesLog, err)
		}
		e.pending = append(e.pending, d)
	}
	slices.SortFunc(e.pending, func(a, b deadline) int { return a.At.Compare(b.At) })
	for len(e.pending) > 0 && time.Now().After(e.pending[0].At) {
		err := e.Store.Update(ctx, e.pending[0].Thread, func(t *Thread) error {
			open := len(t.OpenProposals())
			if t.expireProposals(); len(t.OpenProposals()) == open {
				return ErrSettled
			}
			return nil
		})
		if err != nil && !errors.Is(err, ErrSettled) {
			return err
		}
		e.pending = e.pending[1:]
	}
	return nil
}

func (t *Thread) expireProposals() {
	t.closeProposals(TooLate, func(p *Proposal) bool { return t.Updated.After(p.Expires) })
}
