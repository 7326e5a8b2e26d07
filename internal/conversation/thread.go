package conversation

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"golang.org/x/sync/errgroup"

	"chatbot/gateway"
	"chatbot/internal/ids"
	"chatbot/internal/outbox"
	"chatbot/sessions"
)

// thread is a claimed thread, with what its turns and chores share.
type thread struct {
	*tenure
	id       ids.Thread
	claim    *sessions.Claim
	platform gateway.Platform
	feed     outbox.Feed
	log      *slog.Logger
}

// own works on a thread for as long as it has work. Three goroutines share its
// record: one reads it anew when woken, one runs its jobs, and one posts.
func (t *tenure) own(ctx context.Context, id ids.Thread, woken chan struct{}) error {
	claim, err := t.lease.Claim(ctx, id, t.reluctance())
	if err != nil {
		return err
	}
	t.owned.Add(1)
	defer t.owned.Add(-1)
	th := &thread{tenure: t, id: id, claim: claim, platform: t.Platforms[ids.PlatformOf(id)], log: t.Log.With("thread", id)}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return th.listen(ctx, woken) })
	group.Go(func() error { return th.work(ctx) })
	group.Go(func() error {
		return (&outbox.Outbox{Claim: claim, Platform: th.platform, Pacer: t.Pacer, Feed: &th.feed, Stopwatch: t.Stopwatch, Log: th.log}).Run(ctx)
	})
	if err := group.Wait(); !errors.Is(err, sessions.ErrReleased) {
		return err
	}
	return nil
}

// listen keeps the record fresh, and ends the claim's other goroutines with it.
func (th *thread) listen(ctx context.Context, woken chan struct{}) error {
	over, stop := th.claim.Until(ctx, th.claim.Over)
	defer stop()
	for {
		select {
		case <-woken:
		case <-over.Done():
			return sessions.ErrReleased
		}
		err := th.claim.Refresh(ctx)
		if t, _ := th.claim.Watch(); th.claim.Over(t) {
			// The wake-up may have been for new work, which needs a new claim.
			th.wake(ctx, th.id)
			return sessions.ErrReleased
		}
		if err != nil {
			return err
		}
	}
}

// work runs the thread's jobs in order, until the claim ends or the replica leaves.
func (th *thread) work(ctx context.Context) error {
	for {
		t, changed := th.claim.Watch()
		var err error
		switch job := t.Next(); {
		case th.claim.Over(t):
			return sessions.ErrReleased
		case t.Unsaved() != nil:
			err = th.checkpoint(ctx, t, *t.Unsaved())
		case th.quit.Err() != nil:
			return th.handOver(ctx)
		case t.Turn != nil:
			err = newTurn(th, t).run(ctx)
		case job != nil && job.Chore != "":
			err = th.chore(ctx, t, *job)
		case job != nil:
			err = th.update(ctx, (*sessions.Thread).Start)
		default:
			select {
			case <-changed:
			case <-th.quit.Done():
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		if err != nil {
			return err
		}
	}
}

// handOver gives the last results a moment to be posted, and leaves the rest of
// the thread's work to another replica, or to the next start.
func (th *thread) handOver(ctx context.Context) error {
	posting, cancel := context.WithTimeout(ctx, windDown/2)
	defer cancel()
	_ = th.claim.Await(posting, func(t *sessions.Thread) bool {
		return !slices.ContainsFunc(t.Outbox, func(d sessions.Delivery) bool { return d.Due() && !d.Growing() })
	})
	return cmp.Or(th.update(ctx, (*sessions.Thread).HandOver), sessions.ErrReleased)
}

// update applies a transition that cannot be refused.
func (th *thread) update(ctx context.Context, change func(*sessions.Thread)) error {
	return th.claim.Update(ctx, func(t *sessions.Thread) error {
		change(t)
		return nil
	})
}
