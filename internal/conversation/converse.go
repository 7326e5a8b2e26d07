package conversation

import (
	"context"
	"errors"
	"time"

	"chatbot/acp"
	"chatbot/internal/agents"
	"chatbot/sessions"
)

// auditEvery is how long a tool call may go unaudited, so that many share a write.
const auditEvery = 500 * time.Millisecond

// converse sends the prompt and follows the agent until it ends the turn. When
// going ends, the agent is cancelled and still heard out.
func (t *turn) converse(ctx, going context.Context, halt context.CancelCauseFunc, prompt []acp.Content) error {
	session := t.process().Session
	send, before := session.Prompt, session.Options()
	if t.Command { // pending history would stand before its slash
		send = session.PromptAlone
	}
	run, err := send(going, prompt...)
	if err != nil {
		if !errors.Is(err, acp.ErrNotSent) {
			t.seat.Vacate() // it may be busy with half a prompt
		}
		return errors.Join(context.Cause(going), err)
	}
	desk, files := &desk{turn: t}, &sent{}
	silence := time.NewTimer(t.Timeouts.Silence)
	defer silence.Stop()
	var audit <-chan time.Time
	halted := going.Done()

	for {
		record, changed := t.claim.Watch()
		if relayed, err := desk.relay(record); err != nil {
			return t.abandon(err)
		} else if relayed {
			silence.Reset(t.Timeouts.Silence)
		}
		select {
		case event, open := <-run.Events():
			if !open {
				t.track(before)
				return t.conclude(going, run, halted == nil)
			}
			silence.Reset(t.Timeouts.Silence)
			switch event := event.(type) {
			case acp.Question:
				err = desk.open(ctx, event)
			case acp.Withdrawn:
				err = desk.settle(ctx, event.Question, sessions.Retracted)
			case acp.File:
				err = t.pass(ctx, event, files)
			default:
				if !t.draft.add(event) {
					halt(errTooLong)
				}
			}
			if audit == nil && len(t.draft.tools.events) > 0 {
				audit = time.After(auditEvery)
			}
		case <-changed:
		case <-desk.expiry():
			err = desk.settle(ctx, desk.requests[0].Question, sessions.Expired)
		case <-audit:
			audit, err = nil, t.save(ctx, func(*sessions.Thread) {})
		case <-silence.C:
			if !desk.waiting() { // if it is, the agent waits for us
				halt(fellSilent(t.Timeouts.Silence))
			}
		case <-halted:
			halted = nil
			err = t.cancel(ctx, run, desk)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return t.abandon(err)
		}
	}
}

// cancel sends session/cancel. A decision that was stored before the stop still
// goes to the agent first, as its card says.
func (t *turn) cancel(ctx context.Context, run *acp.Turn, desk *desk) error {
	err := desk.close(ctx)
	run.Cancel()
	t.draft.cancelled()
	return err
}

// abandon ends an agent whose turn can no longer be recorded.
func (t *turn) abandon(cause error) error {
	t.process().Kill()
	return cause
}

// conclude reads how the agent ended the turn.
func (t *turn) conclude(going context.Context, run *acp.Turn, cancelled bool) error {
	reason, err := run.Result()
	p := t.process()
	t.result.Cost, t.result.Currency, t.session.Spent = t.draft.cost, t.draft.currency, p.Spent
	if usage := t.draft.usage; usage.Used > 0 {
		t.session.Used, t.session.Size = usage.Used, usage.Size
	}
	failure := t.draft.failure()
	if err == nil && failure == "" && !t.Command && (!cancelled || t.draft.modelSpoke()) {
		t.noteTitle()
		t.session.Refill = false // pending history counts as told only once a model has had it
	}
	if p.Agent.RestartAfterUpset && (err != nil || cancelled || reason == acp.StopCancelled) {
		defer t.seat.Vacate()
	}
	switch {
	case cancelled:
		if errors.Is(err, acp.ErrCancelIgnored) {
			t.log.Warn("killed an agent that ignored a cancel")
			t.remark("The agent did not stop when asked, so it was ended.")
		}
		return context.Cause(going)
	case err != nil:
		return p.Explain(err)
	case failure != "":
		return t.failedSaying("The agent could not answer", failure, agents.WordsError(failure))
	default:
		return stoppedFor(reason)
	}
}
