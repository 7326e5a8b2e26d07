package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"chatbot/acp"
	"chatbot/gateway"
	"chatbot/internal/agents"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

const (
	// startTimeout allows for a first clone, or an agent that downloads its tools.
	startTimeout = 10 * time.Minute
	// slowStep is how long a step may take before the thread is told which it is.
	slowStep = 3 * time.Second
)

var holds = map[agents.Hold]string{
	agents.AllBusy:  "Waiting for a free agent…",
	agents.UserBusy: "Waiting for your other turns to end…",
}

// prepare gets an agent ready, and returns the prompt once the record says that
// it is being sent.
func (t *turn) prepare(ctx context.Context) (string, error) {
	if err := t.admit(ctx); err != nil {
		return "", err
	}
	var err error
	if t.seat, err = t.Pool.Take(ctx, t.id, t.Asker.ID, func(h agents.Hold) { t.draft.setStatus(holds[h]) }); err != nil {
		return "", err
	}
	t.draft.setStatus("")
	// After the wait, in which this person's other turns have spent something.
	if err := t.withinBudget(ctx); err != nil {
		return "", err
	}
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := t.ready(starting); err != nil {
		t.seat.Vacate() // whatever state it is in, the next turn starts afresh
		return "", err
	}
	if err := t.refill(ctx); err != nil {
		return "", err
	}
	earlier := t.earlierMessages(ctx)
	if err := t.commit(ctx, earlier); err != nil {
		return "", err
	}
	return t.prompt(earlier), nil
}

// admit checks access again: the rules, or the asker's standing, may have changed
// while the question waited.
func (t *turn) admit(ctx context.Context) error {
	origin := gateway.Origin{From: gateway.Person(t.Asker), Channel: t.record.Channel, Direct: t.record.Direct}
	standing, err := t.platform.Standing(ctx, origin)
	if err != nil {
		return refusal("Nothing was run, because the asker's access could not be checked. Try again in a moment.", err)
	}
	if t.rights = t.Policy.Rights(origin, standing); t.rights.Refusal != "" {
		return refusal("Nothing was run, because the asker no longer has access here.", nil)
	}
	if usable, _ := t.Policy.ReposIn(t.record.Channel); !slices.Contains(usable, t.record.Repo) {
		return refusal(fmt.Sprintf("The repository %s can no longer be used here. Write !new and then !repo to choose another.", t.record.Repo), nil)
	}
	t.repo = t.Repos[t.record.Repo]
	return nil
}

func (t *turn) withinBudget(ctx context.Context) error {
	reached, err := t.Caps.Check(ctx, t.Store, t.Asker.ID, t.record.Channel)
	if reached != "" {
		return refusal(reached, nil)
	}
	return err
}

// ready leaves the seat with a process that has the thread's session open, in
// this asker's mode.
func (t *turn) ready(ctx context.Context) error {
	mode, _ := t.repo.Agent.ModeFor(t.rights.Approvable)
	if p := t.seat.Process; p != nil && !t.fits(p, mode) {
		t.seat.Vacate()
	}
	if t.seat.Process == nil {
		if err := t.start(ctx, mode); err != nil {
			return err
		}
	}
	p := t.seat.Process
	t.result.Commit, t.result.ReadOnly = p.Workspace.Commit, p.Mode == agents.ReadOnly
	t.draft.begin(p, t.chatScrubber())
	return p.Enforce(ctx)
}

// fits reports whether an idle process is still the right one for the thread.
func (t *turn) fits(p *agents.Process, mode agents.Mode) bool {
	return p.Alive() && p.Turns == t.record.Turns && string(p.Session.ID()) == t.session.ID &&
		(p.Mode == mode || p.Workspace.ReadOnly)
}

func (t *turn) start(ctx context.Context, mode agents.Mode) error {
	done := t.draft.ifSlow("Getting the repository ready…")
	ws, err := t.workspace(ctx)
	done()
	if err != nil {
		return err
	}
	if ws.ReadOnly {
		mode = agents.ReadOnly
	}
	defer t.draft.ifSlow("Starting the agent…")()
	p, err := t.repo.Agent.Start(ctx, ws, mode, t.thread.log)
	if err != nil {
		return err
	}
	t.seat.Process = p
	known := acp.SessionID(t.session.ID)
	if t.session.Agent != p.Agent.Name {
		known = ""
	}
	if err := p.Open(ctx, known); err != nil {
		return err
	}
	if p.Session.ID() != known {
		t.session = sessions.Session{ID: string(p.Session.ID()), Agent: p.Agent.Name, Since: t.session.Since, Refill: t.session.ID != ""}
	} else if p.Agent.CostSurvives {
		p.Spent = t.session.Spent
	}
	return nil
}

func (t *turn) workspace(ctx context.Context) (*workspace.Workspace, error) {
	ws, err := t.Workspaces.Acquire(ctx, workspaceID(t.id, t.record.Repo), t.record.Repo)
	if errors.Is(err, workspace.ErrDiskFull) {
		return nil, err
	}
	if err != nil {
		return nil, &ending{outcome: sessions.Failed, reason: "The repository could not be checked out. Retry, or tell the operator.", cause: err}
	}
	if ws.Stale != nil {
		t.log.Warn("answering from the last known commit", "error", ws.Stale)
		t.remark("⚠️ The repository could not be fetched, so this is from the last known commit.")
	}
	if ws.Lost != nil {
		t.log.Warn("rebuilt a workspace without its changes", "error", ws.Lost)
		t.remark("⚠️ This thread's workspace had been cleared away, and not all of its changes could be restored.")
	}
	return ws, nil
}

// commit records that the prompt is about to be sent, and counts the turn. It is
// seen through even if the turn is halted meanwhile, so that the record is known.
func (t *turn) commit(ctx context.Context, earlier []sessions.Quote) error {
	err := t.claim.Update(context.WithoutCancel(ctx), func(th *sessions.Thread) error {
		if th.Turn != nil && th.Turn.Prompted {
			return nil
		}
		if !th.Prompt(t.session, earlier) {
			return errStopped
		}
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
