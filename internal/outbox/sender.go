package outbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"chatbot/gateway"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// editPatience is how long a final answer waits for an edit before it goes out as
// a new post instead.
const editPatience = time.Second

// sender keeps the posts of one delivery up to date.
type sender struct {
	*Outbox
	id     sessions.DeliveryID
	limits gateway.Limits
	pager  *markdown.Pager
	// posted is ahead of the record's copy: nobody else changes it.
	posted sessions.Posted
	// replace has the last post made anew where it would have been edited.
	replace bool
	// nextProgress is the earliest time for another edit of a growing answer.
	nextProgress time.Time
	hasText      bool
	// failing is when the calls began to fail, if the last one did.
	failing time.Time
	retries backoff.ExponentialBackOff
}

func newSender(o *Outbox, d sessions.Delivery) *sender {
	s := &sender{Outbox: o, id: d.ID, limits: o.Platform.Limits(), posted: d.Posted}
	s.posted.Posts = slices.Clone(d.Posted.Posts)
	s.pager = markdown.NewPager(s.limits.Dialect)
	s.retries = backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: 10 * time.Second}
	s.retries.Reset()
	return s
}

// run shows one revision after another, until the delivery leaves the outbox.
func (s *sender) run(ctx context.Context) error {
	for {
		var d *sessions.Delivery
		err := s.Claim.Await(ctx, func(t *sessions.Thread) bool {
			d = t.Delivery(s.id)
			return d == nil || d.Due()
		})
		if err != nil || d == nil {
			return err
		}
		if d, err = s.Claim.WithFile(ctx, *d); err != nil {
			return err
		}
		current, stop := s.Claim.Until(ctx, func(t *sessions.Thread) bool { return !due(t, d) })
		err = s.show(ctx, current, d)
		overtaken := current.Err() != nil && ctx.Err() == nil && errors.Is(err, context.Canceled)
		stop()
		if err != nil && !overtaken {
			return err
		}
	}
}

// due reports whether this revision of a delivery has still to be posted.
func due(t *sessions.Thread, d *sessions.Delivery) bool {
	newest := t.Delivery(d.ID)
	return newest != nil && newest.Revision == d.Revision && newest.Due()
}

// show posts one revision. Waiting ends with current, when there is a newer one,
// but a call that has begun is seen through.
func (s *sender) show(ctx, current context.Context, d *sessions.Delivery) error {
	for current.Err() == nil {
		if t, _ := s.Claim.Watch(); !due(t, d) {
			return nil
		}
		wanted, ok := s.plan(d)
		if !ok && !d.Growing() {
			return s.save(ctx, func(t *sessions.Thread) { t.Delivered(s.id, d.Revision) })
		}
		if !ok {
			select {
			case <-wanted.moved:
				_ = s.rest(current, d)
			case <-current.Done():
			}
			continue
		}
		if granted, err := s.await(current, d, wanted.step); err != nil {
			return err
		} else if !granted {
			continue
		}
		// The content is taken now, not when the wait began.
		if newest, ok := s.plan(d); ok && newest.call == wanted.call {
			if err := s.attempt(ctx, current, d, newest); err != nil {
				return err
			}
		}
	}
	return current.Err()
}

// planned is a step, and the progress that it shows.
type planned struct {
	step
	text  string
	moved <-chan struct{}
}

func (s *sender) plan(d *sessions.Delivery) (p planned, ok bool) {
	var progress view.Progress
	if d.Growing() {
		progress, p.moved = s.Feed.watch(d.Answer.Turn)
	}
	var l layout
	if !d.Withdrawn {
		l = lay(view.Of(d, progress), d.Growing(), s.pager, s.limits.MaxPosts, s.posted)
	}
	p.step, ok = l.next(s.posted)
	if p.text = progress.Text; s.replace && s.editsLast(p.step) {
		p.call = gateway.CallCreate
	}
	return p, ok
}

func (s *sender) editsLast(st step) bool {
	return st.call == gateway.CallEdit && st.at == len(s.posted.Posts)-1
}

// await waits for a step's place in the thread and for its budget. It reports
// false if the step is to be planned again.
func (s *sender) await(current context.Context, d *sessions.Delivery, st step) (bool, error) {
	var err error
	if st.call == gateway.CallCreate || st.call == gateway.CallUpload {
		err = s.Claim.Await(current, func(t *sessions.Thread) bool { return mayPost(t, s.id) })
	} else if d.Growing() {
		err = s.rest(current, d)
	}
	if err != nil {
		return false, err
	}

	wait, budgets := current, s.budgets(st.call)
	if d.Answer != nil && !d.Growing() && s.editsLast(st) && !slices.Equal(budgets, s.budgets(gateway.CallCreate)) {
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(current, editPatience)
		defer cancel()
	}
	err = s.Pacer.spend(wait, !d.Growing(), budgets)
	switch {
	case err == nil || current.Err() != nil:
		return err == nil, current.Err()
	case wait.Err() != nil:
		s.replace = true
		return false, nil
	default:
		s.Log.Warn("cannot read the rate budget", "error", err)
		return false, sleep(current, s.retries.NextBackOff())
	}
}

// rest spaces out the edits of a growing answer. Its first words do not wait.
func (s *sender) rest(current context.Context, d *sessions.Delivery) error {
	for !s.hasText && time.Now().Before(s.nextProgress) {
		progress, moved := s.Feed.watch(d.Answer.Turn)
		if s.hasText = progress.Text != ""; s.hasText {
			s.nextProgress = time.Time{}
			break
		}
		select {
		case <-moved:
		case <-time.After(time.Until(s.nextProgress)):
		case <-current.Done():
			return current.Err()
		}
	}
	return sleep(current, time.Until(s.nextProgress))
}

func (s *sender) budgets(call gateway.Call) []gateway.Budget {
	t, _ := s.Claim.Watch()
	return s.limits.Budgets(call, t.Channel, t.ID)
}

// save stores what has been posted, together with a further change.
func (s *sender) save(ctx context.Context, also func(*sessions.Thread)) error {
	return s.Claim.Update(ctx, func(t *sessions.Thread) error {
		posted := s.posted
		posted.Posts = slices.Clone(posted.Posts)
		t.Record(s.id, posted)
		also(t)
		return nil
	})
}
