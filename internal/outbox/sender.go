package outbox

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v7"

	"chatbot/gateway"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// editPatience is how long a final answer waits for an edit before it goes out as
// a new post instead.
const editPatience = time.Second

// sender keeps the posts of one delivery up to date.
type sender struct {
	*Outbox
	log    *slog.Logger
	id     sessions.DeliveryID
	limits gateway.Limits
	book   book
	stream stream
	// posted is ahead of the record's copy: nobody else changes it.
	posted sessions.Posted
	// replace has the last post made anew where it would have been edited.
	replace bool
	// called is when the last call that succeeded began, and shown is how much of a
	// running turn's text there was then.
	called time.Time
	shown  int
	// failing is when the calls began to fail, if the last one did.
	failing time.Time
	retries backoff.ExponentialBackOff
}

func newSender(o *Outbox, d sessions.Delivery) *sender {
	s := &sender{Outbox: o, log: o.Log, id: d.ID, limits: o.Platform.Limits(), posted: d.Posted}
	if d.Answer != nil {
		s.log = o.Log.With("turn", d.Answer.Turn)
	}
	s.posted.Posts = slices.Clone(d.Posted.Posts)
	s.book.dialect, s.stream = s.limits.Dialect, newStream(s)
	if d.Status != nil { // alone it is edited at once, but in a crowd it waits its turn
		s.called = time.Now().Add(-s.limits.EditGap)
	}
	s.retries = backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: 10 * time.Second}
	s.retries.Reset()
	return s
}

// run shows one revision after another, until the delivery leaves the outbox.
func (s *sender) run(ctx context.Context) error {
	defer s.stream.release()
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
		if d.Answer != nil && d.Growing() {
			err = s.grow(ctx, current, d)
		} else {
			err = s.show(ctx, current, d, never)
		}
		overtaken := ctx.Err() == nil && errors.Is(err, context.Canceled)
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

// show posts one revision, or stops short once the next step is enough. Waiting
// ends with current, when there is a newer one, but a call that has begun is seen through.
func (s *sender) show(ctx, current context.Context, d *sessions.Delivery, enough func(planned) bool) error {
	for current.Err() == nil {
		if t, _ := s.Claim.Watch(); !due(t, d) {
			return context.Canceled
		}
		if !s.posted.Starting.IsZero() {
			if err := s.stream.find(ctx, current, d); err != nil {
				return err
			}
			continue
		}
		wanted, ok := s.plan(d)
		switch {
		case enough(wanted):
			return nil
		case !ok && !d.Growing():
			return s.save(ctx, func(t *sessions.Thread) { t.Delivered(s.id, d.Revision) })
		case !ok:
			select {
			case <-wanted.moved:
			case <-current.Done():
			}
			continue
		}
		if granted, err := s.await(current, d, wanted); err != nil {
			return err
		} else if !granted {
			continue
		}
		// The content is taken now, not when the wait began.
		newest, ok := s.plan(d)
		if t, _ := s.Claim.Watch(); ok && newest.call == wanted.call && due(t, d) {
			if err := s.attempt(ctx, current, d, newest); err != nil {
				return err
			}
		}
	}
	return current.Err()
}

func never(planned) bool { return false }

// planned is a step, and the progress that it shows.
type planned struct {
	step
	// last is set if the step is for the last post of the layout.
	last  bool
	text  string
	moved <-chan struct{}
}

func (s *sender) plan(d *sessions.Delivery) (p planned, ok bool) {
	var progress view.Progress
	if d.Growing() {
		progress, p.moved = s.Feed.watch(d.Follows())
	}
	var l layout
	if !d.Withdrawn {
		v := view.Of(d, progress)
		if l = lay(v, d.Growing(), &s.book, s.limits.MaxPosts, s.posted); d.Growing() {
			p.text = v.Text
		}
	}
	p.step, ok = l.next(s.posted)
	if p.last = ok && p.at == len(l.posts)-1; s.replace && s.editsLast(p.step) && p.at < len(l.posts) {
		p.call = gateway.CallCreate
	}
	return p, ok
}

func (s *sender) editsLast(st step) bool {
	return (st.call == gateway.CallEndStream || st.call == gateway.CallEdit) && st.at == len(s.posted.Posts)-1
}

// await waits for a step's place in the thread and for its budget. It reports
// false if the step is to be planned again.
func (s *sender) await(current context.Context, d *sessions.Delivery, p planned) (bool, error) {
	wait, kind, budgets := current, urgent, s.budgets(p.call)
	if d.Growing() {
		kind = patient
	}
	var err error
	switch {
	case p.call == gateway.CallCreate || p.call == gateway.CallUpload:
		err = s.awaitPlace(current)
	case p.call == gateway.CallEdit && d.Growing():
		var leave func()
		leave, err = s.rest(current, d, budgets)
		defer leave()
	}
	if err != nil {
		return false, err
	}

	if d.Answer != nil && !d.Growing() && s.editsLast(p.step) && !s.replace && s.postsHaveTheirOwnBudget() {
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(current, editPatience)
		defer cancel()
	}
	err = s.Pacer.spend(wait, kind, budgets)
	switch {
	case err == nil || current.Err() != nil:
		return err == nil, current.Err()
	case wait.Err() != nil:
		s.replace = true
		return false, nil
	default:
		s.log.Warn("cannot read the rate budget", "error", err)
		return false, sleep(current, s.retries.NextBackOff())
	}
}

func (s *sender) awaitPlace(current context.Context) error {
	return s.Claim.Await(current, func(t *sessions.Thread) bool { return mayPost(t, s.id) })
}

// rest spaces out the edits of what is growing. An answer's first words do not wait.
func (s *sender) rest(current context.Context, d *sessions.Delivery, budgets []gateway.Budget) (leave func(), err error) {
	resting := current
	if d.Answer != nil && s.shown == 0 {
		var stop func()
		resting, stop = s.Feed.until(current, d.Follows(), spoken)
		defer stop()
	}
	leave, _ = s.Pacer.share(resting, budgets, s.called, s.limits.EditGap)
	return leave, current.Err()
}

func (s *sender) budgets(call gateway.Call) []gateway.Budget {
	t, _ := s.Claim.Watch()
	return s.limits.Budgets(call, t.Channel, t.ID)
}

// postsHaveTheirOwnBudget reports whether a new post can be had when an edit cannot.
func (s *sender) postsHaveTheirOwnBudget() bool {
	return !slices.Equal(s.budgets(gateway.CallEdit), s.budgets(gateway.CallCreate))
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
