package conversation

import (
	"context"
	"errors"
	"strings"
	"time"

	"chatbot/acp"
	"chatbot/internal/agents"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// maxThreads is how many threads of one replica may have turns running or waiting.
const maxThreads = 1000

// turn answers one question: prepare gets an agent ready for it, converse sends
// it and follows the agent's events, and finish stores what came of it.
type turn struct {
	*sitting
	sessions.Question
	result     sessions.Result
	assignment assignment
	// title is the agent's name for the thread, if it is to be renamed.
	title string
}

func newTurn(th *thread, record *sessions.Thread) *turn {
	q := record.Turn.Question
	t := &turn{sitting: newSitting(th, record, q, &th.feed), Question: q, result: sessions.Result{Repo: record.Repo}}
	t.assign()
	return t
}

// run returns an error only if the thread can no longer be written to.
func (t *turn) run(ctx context.Context) (err error) {
	t.log.Info("turn started", "user", t.Asker.ID, "repo", t.record.Repo)
	defer func() { t.leave(err != nil) }()
	t.draft.heard = func(length int) { t.Stopwatch.Heard(t.record.Turn, length) }

	// going ends, with the ending as its cause, when the turn is to be cut short.
	going, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	stopped, stop := t.claim.Until(ctx, func(th *sessions.Thread) bool { return th.Turn != nil && th.Turn.StoppedBy != nil })
	defer stop()
	defer context.AfterFunc(stopped, func() { halt(errStopped) })()
	defer context.AfterFunc(t.overdue, func() { halt(errShutdown) })()
	preparing, giveUp := context.WithCancelCause(going)
	defer giveUp(nil)
	defer context.AfterFunc(t.quit, func() { giveUp(errShutdown) })()

	release, err := t.wait(preparing)
	defer release()
	var prompt []acp.Content
	if err == nil {
		defer time.AfterFunc(t.Timeouts.Turn, func() { halt(overran(t.Timeouts.Turn)) }).Stop()
		prompt, err = t.prepare(preparing)
	}
	if err == nil {
		err = t.converse(ctx, going, halt, prompt)
	} else if preparing.Err() != nil {
		err = context.Cause(preparing)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if now, _ := t.claim.Watch(); errors.Is(err, errShutdown) && now.Turn != nil && !now.Turn.Prompted {
		return nil // no agent has seen it, so the next owner can simply run it
	}
	return t.finish(ctx, err)
}

// wait takes one of the asker's slots and then a seat. The wait may be as long as
// a turn, and takes nothing from the turn's own time.
func (t *turn) wait(ctx context.Context) (release func(), err error) {
	release = func() {}
	if t.owned.Load() > maxThreads {
		return release, errSwamped
	}
	if err := t.admit(ctx); err != nil {
		return release, err
	}
	ctx, cancel := context.WithTimeout(ctx, t.Timeouts.Turn)
	defer cancel()
	slot, err := t.slot(ctx, t.Asker.ID, func() { t.draft.setStatus("Waiting for your other turns to end…") })
	if err == nil {
		release, err = slot, t.sit(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errSwamped
	}
	return release, err
}

// prepare gets an agent ready, and returns the prompt once the record says that
// it is being sent.
func (t *turn) prepare(ctx context.Context) ([]acp.Content, error) {
	now, _ := t.claim.Watch() // the mode may have been tightened during the wait
	t.settings.Mode, t.settings.ModeByAdmin = now.Settings.Mode, now.Settings.ModeByAdmin
	// The budget comes after the waits, in which other turns have spent something.
	for _, step := range []func(context.Context) error{t.withinBudget, t.gather, t.ready, t.refill, t.word} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	p := t.process()
	t.result.Commit, t.result.ReadOnly = p.Workspace.Commit, p.Mode == agents.ReadOnly
	if t.Command {
		if !p.Agent.Allows(t.Text) {
			return nil, refusal("That command of the agent's is not allowed here.", nil)
		}
		return []acp.Content{acp.Text(t.Text)}, t.commit(ctx, nil)
	}
	earlier := t.earlierMessages(ctx)
	listing, attached := t.attachments(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return append([]acp.Content{acp.Text(t.prompt(earlier) + listing)}, attached...), t.commit(ctx, earlier)
}

func (t *turn) withinBudget(ctx context.Context) error {
	var reached string
	err := t.claim.Persist(ctx, func() (err error) {
		reached, err = t.Caps.Check(ctx, t.Store, t.Asker.ID, t.record.Channel)
		return err
	})
	if reached != "" {
		return &ending{outcome: sessions.Capped, reason: reached}
	}
	return err
}

// commit records that the prompt is about to be sent, and counts the turn. It is
// seen through even if the turn is halted meanwhile, so that the record is known.
func (t *turn) commit(ctx context.Context, earlier []sessions.Quote) error {
	err := t.claim.Update(context.WithoutCancel(ctx), func(th *sessions.Thread) error {
		if th.Turn != nil && th.Turn.Prompted {
			return nil
		}
		if !th.Prompt(t.threadSession(), earlier) {
			return errStopped
		}
		th.Turn.Task.Base = t.Task.Base
		t.Caps.Charge(th, t.Asker.ID, sessions.Usage{Turns: 1})
		return nil
	})
	if errors.Is(err, sessions.ErrOverLimit) {
		return errors.Join(t.withinBudget(ctx), err)
	}
	if err != nil {
		return err
	}
	return t.claim.Check()
}

// finish stores the result, which the outbox then posts.
func (t *turn) finish(ctx context.Context, cause error) error {
	now, _ := t.claim.Watch()
	if now.Turn == nil {
		return sessions.ErrReleased
	}
	end := t.explain(cause, now.Turn.Prompted, now.Turn.StoppedBy)
	r := &t.result
	var shown string
	r.Text, shown, r.Tools = t.draft.close()
	r.Outcome, r.Reason = end.outcome, end.reason
	proposal := t.propose()
	if proposal != nil {
		if err := t.claim.NoteDeadline(ctx, proposal); err != nil {
			return err
		}
	}
	r.Remarks = t.remarks
	if end.cause != nil {
		t.log.Error("turn failed", "outcome", r.Outcome, "error", end.cause)
	} else {
		t.log.Info("turn ended", "outcome", r.Outcome, "tools", len(r.Tools), "took", time.Since(now.Turn.Started).Round(time.Millisecond))
	}
	err := t.save(ctx, func(th *sessions.Thread) {
		if th.Turn == nil {
			return
		}
		if th.Turn.Task = t.Task; th.Turn.Prompted && t.aside == "" {
			th.Session, th.Settings.Options = t.session, t.settings.Options
			files := th.FilesOf(th.Repo)
			wrote := len(r.Tools) > 0 && !r.ReadOnly
			files.Due, files.Changed, files.Loose = t.Shared, files.Changed || wrote, files.Loose || wrote || len(t.Attachments) > 0
		}
		if t.title != "" {
			th.Title, th.Named = t.title, true
		}
		t.Caps.Charge(th, t.Asker.ID, sessions.Usage{Cost: r.Cost})
		if th.Finish(*r, shown); proposal != nil {
			th.Propose(*proposal, nil)
		}
	})
	if err == nil && t.title != "" {
		t.rename(ctx)
	}
	return err
}

// noteTitle takes the agent's first title for the thread, unless it merely repeats
// the start of a prompt, which is our own wording.
func (t *turn) noteTitle() {
	title := view.Line(t.Scrubber.Replace(t.process().Session.Title()), 100)
	if !t.record.Named && !t.session.Refill && !strings.HasPrefix(title, opening[:20]) {
		t.title = title
	}
}

// rename is tried once: a thread loses nothing by keeping its first name.
func (t *turn) rename(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if err := t.platform.Rename(ctx, t.id, t.title); err != nil {
		t.log.Warn("cannot rename the thread", "error", err)
	}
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
