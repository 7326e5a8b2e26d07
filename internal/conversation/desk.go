package conversation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"chatbot/acp"
	"chatbot/sessions"
)

const maxOpenCards = 10

// desk holds the requests on which a turn's agent waits. It puts each into the
// record as a card, and answers the agent only with a verdict read back from there.
type desk struct {
	*turn
	requests []request // oldest first
	closed   bool
}

type request struct {
	acp.Question
	id     sessions.ApprovalID
	expiry *time.Timer
}

func (d *desk) waiting() bool { return len(d.requests) > 0 }

// open shows a request as a card, or refuses it if nobody may or can judge it.
func (d *desk) open(ctx context.Context, q acp.Question) error {
	if d.closed {
		return nil // the turn's cancel has answered it
	}
	card, why := d.card(q)
	if len(d.requests) >= maxOpenCards {
		why = "too many were open at once"
	}
	if why != "" {
		refuse(q)
		d.remark("The agent asked for something and was refused, because " + why + ".")
		return d.save(ctx, func(t *sessions.Thread) {
			t.Audit(sessions.Event{Kind: sessions.EventRefusal, User: d.Asker.ID, Turn: d.ID, Detail: why, Content: card.Title})
		})
	}
	card.ID, card.Asker, card.Wait = sessions.ApprovalID(sessions.NewID()), d.Asker, d.Timeouts.Approval
	d.requests = append(d.requests, request{q, card.ID, time.NewTimer(card.Wait)})
	d.draft.setStatus("Waiting for a decision…")
	return d.save(ctx, func(t *sessions.Thread) { t.Open(card) })
}

// relay answers the requests that the record has verdicts for, and reports whether
// there were any.
func (d *desk) relay(record *sessions.Thread) (bool, error) {
	if !d.waiting() {
		return false, nil
	}
	if err := d.claim.Check(); err != nil || record.Turn == nil {
		return false, cmp.Or(err, sessions.ErrReleased)
	}
	before := len(d.requests)
	for _, verdict := range record.Turn.Verdicts {
		if i := slices.IndexFunc(d.requests, func(r request) bool { return r.id == verdict.Approval }); i >= 0 {
			if err := answer(d.requests[i].Question, verdict); err != nil {
				d.log.Warn("a decision did not reach the agent", "error", err)
			}
			d.requests = slices.Delete(d.requests, i, i+1)
		}
	}
	if !d.waiting() {
		d.draft.setStatus("")
	}
	return len(d.requests) < before, nil
}

// expiry fires when the oldest request has waited long enough.
func (d *desk) expiry() <-chan time.Time {
	if !d.waiting() {
		return nil
	}
	return d.requests[0].expiry.C
}

// settle closes the card of a request, unless a click was stored first.
func (d *desk) settle(ctx context.Context, q acp.Question, state sessions.State) error {
	i := slices.IndexFunc(d.requests, func(r request) bool { return r.Question == q })
	if i < 0 {
		return nil
	}
	return d.save(ctx, func(t *sessions.Thread) {
		_ = t.Settle(sessions.Verdict{Approval: d.requests[i].id, State: state})
	})
}

// close settles every card, so that no click can count once the turn is cancelled.
func (d *desk) close(ctx context.Context) error {
	d.closed = true
	if record, _ := d.claim.Watch(); d.waiting() && record.Turn != nil && record.Turn.StoppedBy == nil {
		if err := d.save(ctx, (*sessions.Thread).CloseCards); err != nil {
			return err
		}
	}
	record, _ := d.claim.Watch()
	_, err := d.relay(record)
	return err
}
