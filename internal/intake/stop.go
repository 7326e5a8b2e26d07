package intake

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"chatbot/gateway"
	"chatbot/internal/view"
	"chatbot/sessions"
)

const (
	// copiesWithin is how far apart the copies of a reaction with no time may come.
	copiesWithin = 5 * time.Second
	// linkDelay is how long a post of ours may be visible before it is in the store.
	linkDelay = time.Second
)

// OnStop implements [gateway.Handler].
func (in *Intake) OnStop(ctx context.Context, s gateway.StopReaction) (gateway.Reply, error) {
	if s.From.Bot {
		return "", nil
	}
	r, err := in.reactedTo(ctx, s)
	if err != nil || r.record == nil {
		return "", err
	}
	r.heardByAll = s.ID
	if r.lookUp(ctx); r.rights.Refusal != "" {
		if r.record.Turn == nil {
			return "", nil
		}
		return r.answer(ctx, r.deny(ctx, string(r.rights.Refusal), sessions.Event{}, r.refusal()))
	}
	var window time.Duration
	if s.At.IsZero() {
		window = copiesWithin
	}
	return r.answer(ctx, r.update(ctx, func(t *sessions.Thread) error {
		t.Once("stop/"+s.ID, window)
		r.stop(t, sessions.Aim{Sent: s.At})
		return nil
	}))
}

// reactedTo finds the thread that a reaction is about. Its record is nil if the
// message is none of ours.
func (in *Intake) reactedTo(ctx context.Context, s gateway.StopReaction) (*request, error) {
	patience := time.After(linkDelay)
	for {
		thread, err := in.Store.ThreadOf(ctx, s.On)
		if err != nil {
			return nil, err
		}
		r, err := in.newRequest(ctx, s.Origin, cmp.Or(thread, s.Starts))
		if err != nil || r.record != nil {
			return r, err
		}
		select {
		case <-time.After(linkDelay / 20):
		case <-patience:
			return r, nil
		case <-ctx.Done():
			return r, nil
		}
	}
}

func (r *request) stopCommand(ctx context.Context, _ string) error {
	return r.stopOr(ctx, sessions.Aim{Sent: r.sent}, "Nothing is running here.")
}

func (r *request) stopOr(ctx context.Context, aim sessions.Aim, missed reply) error {
	return r.update(ctx, func(t *sessions.Thread) error {
		if !r.stop(t, aim) {
			return missed
		}
		return nil
	})
}

// stop reports whether it hit anything. A running turn says for itself that it was
// stopped; queued questions have no post to say it in.
func (r *request) stop(t *sessions.Thread, aim sessions.Aim) bool {
	running, dropped := t.Stop(r.person(), aim)
	if dropped > 0 {
		t.Notify(sessions.Notice{Line: fmt.Sprintf("🛑 %s stopped this thread, which dropped %s.", view.Name(r.person()), view.Count(dropped, "queued message"))})
	}
	return running || dropped > 0
}
