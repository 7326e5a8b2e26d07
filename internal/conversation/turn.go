package conversation

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"chatbot/internal/access"
	"chatbot/internal/agents"
	"chatbot/internal/secret"
	"chatbot/sessions"
)

// turn answers one question: prepare gets an agent ready for it, converse sends
// it and follows the agent's events, and finish stores what came of it.
type turn struct {
	*thread
	sessions.Question
	// record is the thread as the turn found it.
	record *sessions.Thread
	log    *slog.Logger
	draft  *draft
	result sessions.Result

	// prepare sets these.
	repo    Repo
	rights  access.Rights
	seat    *agents.Seat
	session sessions.Session
}

func newTurn(th *thread, record *sessions.Thread) *turn {
	q := record.Turn.Question
	return &turn{
		thread: th, Question: q, record: record, session: record.Session,
		log:    th.log.With("turn", q.ID),
		draft:  newDraft(q.ID, &th.feed, record.Verbose),
		result: sessions.Result{Repo: record.Repo},
	}
}

// run returns an error only if the thread can no longer be written to.
func (t *turn) run(ctx context.Context) (err error) {
	t.log.Info("turn started", "user", t.Asker.ID, "repo", t.record.Repo)
	defer func() {
		if t.seat == nil {
			return
		}
		if p := t.seat.Process; p != nil && err != nil {
			p.Kill() // another replica may have the thread by now
		}
		t.seat.Release()
	}()

	// going ends, with the ending as its cause, when the turn is to be cut short.
	going, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	stopped, stop := t.claim.Until(ctx, func(th *sessions.Thread) bool { return th.Turn != nil && th.Turn.StoppedBy != nil })
	defer stop()
	defer context.AfterFunc(stopped, func() { halt(errStopped) })()
	defer context.AfterFunc(t.quit, func() { halt(errShutdown) })()
	defer time.AfterFunc(t.Timeouts.Turn, func() { halt(overran(t.Timeouts.Turn)) }).Stop()

	prompt, err := t.prepare(going)
	if err == nil {
		err = t.converse(ctx, going, halt, prompt)
	} else if going.Err() != nil {
		err = context.Cause(going)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if now, _ := t.claim.Watch(); errors.Is(err, errShutdown) && now.Turn != nil && !now.Turn.Prompted {
		return nil // no agent has seen it, so it can simply run after the restart
	}
	return t.finish(ctx, err)
}

// finish stores the result, which the outbox then posts.
func (t *turn) finish(ctx context.Context, cause error) error {
	now, _ := t.claim.Watch()
	if now.Turn == nil {
		return sessions.ErrReleased
	}
	end := t.explain(cause, now.Turn)
	r := &t.result
	var shown string
	r.Text, shown, r.Tools = t.draft.close()
	r.Outcome, r.Reason = end.outcome, end.reason
	if t.seat != nil && t.seat.Process != nil {
		t.seat.Process.Turns = t.record.Turns + 1
	}
	if end.cause != nil {
		if t.Attended {
			t.remark("Cause: " + t.Scrubber.Replace(end.cause.Error()))
		}
		t.log.Error("turn failed", "outcome", r.Outcome, "error", end.cause)
	} else {
		t.log.Info("turn ended", "outcome", r.Outcome, "tools", len(r.Tools), "took", time.Since(now.Turn.Started).Round(time.Millisecond))
	}
	return t.save(ctx, func(th *sessions.Thread) {
		if th.Turn == nil {
			return
		}
		if th.Turn.Prompted {
			th.Session = t.session
		}
		t.Caps.Charge(th, t.Asker.ID, sessions.Usage{Cost: r.Cost})
		th.Finish(*r, shown)
	})
}

// save applies a transition, and with it audits the tool calls seen since the last.
func (t *turn) save(ctx context.Context, change func(*sessions.Thread)) error {
	events := t.draft.tools.takeEvents()
	for i := range events {
		events[i].Content = strings.TrimSpace(t.Scrubber.Replace(events[i].Content))
	}
	return t.update(ctx, func(th *sessions.Thread) {
		for _, event := range events {
			event.User, event.Name, event.Turn = t.Asker.ID, t.Asker.Name, t.ID
			th.Audit(event)
		}
		change(th)
	})
}

// remark tells the thread, under the answer, something about how it was reached.
func (t *turn) remark(text string) {
	if !slices.Contains(t.result.Remarks, text) {
		t.result.Remarks = append(t.result.Remarks, text)
	}
}

// chatScrubber also writes paths in the checkout as the repository has them.
func (t *turn) chatScrubber() *secret.Scrubber {
	if t.seat == nil || t.seat.Process == nil {
		return t.Scrubber
	}
	checkout := t.seat.Process.Workspace.Checkout
	return t.Scrubber.With(map[string]string{checkout + "/": "", checkout: "."})
}
