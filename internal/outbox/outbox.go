// Package outbox brings a thread's posts up to date with its record.
//
// It sends no queue of messages. For each delivery it compares the posts that the
// newest state calls for with those that exist, and makes the first call that
// would close the gap. So stale progress is never sent, and after a crash the
// same comparison neither loses nor doubles anything.
//
// Edited posts (sender.go) can show anything, and always work. A running turn's
// text may take a faster way (answer.go): a stream, or else instalments. Both leave
// posts that the same comparison takes over at any point.
package outbox

import (
	"context"
	"log/slog"
	"maps"

	"golang.org/x/sync/errgroup"

	"chatbot/gateway"
	"chatbot/sessions"
)

// Outbox posts for one claimed thread.
type Outbox struct {
	Claim    *sessions.Claim
	Platform gateway.Platform
	Pacer    *Pacer
	Feed     *Feed
	Log      *slog.Logger
	// Stopwatch may be nil.
	Stopwatch *Stopwatch
}

// Run posts until ctx ends or the claim fails. Each delivery has a goroutine, so
// that a card never waits behind an edit.
func (o *Outbox) Run(ctx context.Context) error {
	senders, ctx := errgroup.WithContext(ctx)
	started := map[sessions.DeliveryID]bool{}
	for {
		t, changed := o.Claim.Watch()
		maps.DeleteFunc(started, func(id sessions.DeliveryID, _ bool) bool { return t.Delivery(id) == nil })
		for _, d := range t.Outbox {
			if !started[d.ID] {
				started[d.ID] = true
				senders.Go(func() error { return newSender(o, d).run(ctx) })
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return senders.Wait()
		}
	}
}

// mayPost reports whether a delivery's new posts would land in order: after the
// answers and notices that came before it.
func mayPost(t *sessions.Thread, id sessions.DeliveryID) bool {
	for _, d := range t.Outbox {
		edited := (d.Approval != nil || d.Proposal != nil || d.Panel != nil) && len(d.Posted.Posts) > 0
		if d.ID < id && d.Due() && !d.Growing() && !d.Withdrawn && !edited && !d.Posted.Stalled {
			return false
		}
	}
	return true
}
