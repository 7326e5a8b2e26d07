package conversation

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"chatbot/acp"
	"chatbot/gateway"
	"chatbot/internal/agents"
	"chatbot/sessions"
)

const (
	maxOpenCards = 10
	// maxPreview is the largest command or change that is put to people.
	maxPreview = 2 << 20
)

// desk holds a turn's open permission requests. It puts each into the record as a
// card, and answers the agent only with a verdict that it reads back from there.
type desk struct {
	*turn
	requests []request // oldest first
	closed   bool
}

type request struct {
	*acp.PermissionRequest
	id     sessions.ApprovalID
	expiry *time.Timer
}

func newDesk(t *turn) *desk { return &desk{turn: t} }

func (d *desk) waiting() bool { return len(d.requests) > 0 }

// open shows a request as a card, or refuses it if nobody may or can judge it.
func (d *desk) open(ctx context.Context, r *acp.PermissionRequest) error {
	if d.closed {
		return nil // the turn's cancel has answered it
	}
	d.draft.add(r.Tool)
	p := d.seat.Process
	text := preview(r.Tool, p.Agent.Profile, d.draft.scrubber, d.Scrubber)
	var why string
	switch {
	case p.Mode == agents.ReadOnly:
		why = "this turn is read-only (!status says why)"
	case len(text) > maxPreview || len(r.Options) == 0 || len(r.Options) > gateway.MaxButtons:
		why = "it could not be shown in full"
	case len(d.requests) >= maxOpenCards:
		why = "too many were open at once"
	}
	if why != "" {
		refuse(r)
		d.remark("The agent asked for permission and was refused, because " + why + ".")
		return d.save(ctx, func(t *sessions.Thread) {
			t.Audit(sessions.Event{Kind: sessions.EventRefusal, User: d.Asker.ID, Turn: d.ID, Detail: why, Content: d.draft.title(r.Tool)})
		})
	}

	approval := sessions.Approval{
		ID: sessions.ApprovalID(sessions.NewID()), Asker: d.Asker, Title: d.draft.title(r.Tool), Preview: text,
		Ping: d.rights.Ping, Wait: d.Timeouts.Approval,
	}
	for _, option := range r.Options {
		approval.Options = append(approval.Options, d.option(option))
	}
	d.requests = append(d.requests, request{r, approval.ID, time.NewTimer(approval.Wait)})
	d.draft.setStatus("Waiting for approval…")
	return d.save(ctx, func(t *sessions.Thread) { t.Open(approval) })
}

// option takes a kind that it does not know for the most that it could be.
func (d *desk) option(o acp.PermissionOption) sessions.Option {
	option := sessions.Option{
		ID: o.ID, Name: cmp.Or(strings.TrimSpace(d.Scrubber.Replace(o.Name)), o.ID, string(o.Kind)),
		Allows: o.Kind != acp.RejectOnce && o.Kind != acp.RejectAlways,
	}
	if o.Kind != acp.AllowOnce && o.Kind != acp.RejectOnce {
		option.Reach = cmp.Or(d.seat.Process.Agent.Always, sessions.ReachBeyond)
	}
	return option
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
		i := slices.IndexFunc(d.requests, func(r request) bool { return r.id == verdict.Approval })
		if i < 0 {
			continue
		}
		switch r := d.requests[i]; verdict.State {
		case sessions.Decided:
			if err := r.Select(verdict.Option.ID); err != nil {
				d.log.Warn("a decision came too late for the agent", "error", err)
			}
		case sessions.Expired, sessions.Unshown:
			refuse(r.PermissionRequest)
		case sessions.Lapsed: // the cancel that follows answers it
		}
		d.requests = slices.Delete(d.requests, i, i+1)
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

func (d *desk) expire(ctx context.Context) error {
	return d.save(ctx, func(t *sessions.Thread) {
		// A click that was stored first stands.
		_ = t.Settle(sessions.Verdict{Approval: d.requests[0].id, State: sessions.Expired})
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

// refuse rejects this one call, in the agent's own terms if it has any.
func refuse(r *acp.PermissionRequest) {
	for _, option := range r.Options {
		if option.Kind == acp.RejectOnce && r.Select(option.ID) == nil {
			return
		}
	}
	r.Dismiss()
}
