package intake

import (
	"context"
	"fmt"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/github"
	"chatbot/internal/tasks"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// taskCommand is the row of a task, which is queued as a question.
func taskCommand(task *tasks.Task) command {
	c := command{
		CommandSpec: gateway.CommandSpec{Name: task.Name, Summary: task.Summary, Argument: task.Argument, Optional: true},
		takes:       anything,
	}
	switch task.Name {
	case tasks.Triage:
		c.Optional = false
	case tasks.Review:
		c.Optional, c.takes = false, namesChange
	case tasks.Issue:
		c.takes = noQuestion
	}
	c.run = func(r *request, ctx context.Context, argument string) error {
		if !c.Optional && argument == "" && len(r.attachments) == 0 {
			return reply(fmt.Sprintf("Say what to %[1]s: a number as in `!%[1]s 12`, a URL, or pasted or attached text.", task.Name))
		}
		if task.Name == tasks.Issue && argument == "" && len(r.attachments) == 0 && r.record == nil && !r.latecomer {
			return reply("There is no conversation here to draft from. Describe the issue, as in `!issue the export drops the last row`.")
		}
		return r.submit(ctx, "", sessions.Question{Text: strings.TrimSpace(task.Name + " " + argument), Task: sessions.Task{Name: task.Name}})
	}
	return c
}

// namesChange leaves "review the login code" a question.
func namesChange(r *request, text string) bool {
	_, _, isRef := github.ParseRef(text)
	return isRef || len(r.attachments) > 0 || tasks.HoldsDiff(text) || tasks.IsAddress(text)
}

// noQuestion leaves "/anvil issue with the login?" a question.
func noQuestion(r *request, text string) bool { return !r.slash || !strings.HasSuffix(text, "?") }

func (r *request) pullRequest(ctx context.Context, title string) error {
	job := sessions.NewChore(sessions.ChorePull, r.person())
	job.Text = view.Line(title, github.MaxTitle)
	return r.queue(ctx, job)
}

// choose presses a button of a proposal. Whoever asked for it may discard it, but
// only someone who may approve for them can have it written.
func (r *request) choose(ctx context.Context, action view.Action) error {
	p := r.record.Proposal(sessions.ApprovalID(action.Ref), sessions.Proposed)
	if p == nil {
		return errSettled
	}
	r.lookUp(ctx)
	own := action.Chosen() == sessions.Discarded && p.Asker.ID == r.From.ID && r.rights.Refusal == ""
	if err := r.mayDecide(ctx, p.ID, p.Asker, own); err != nil {
		return err
	}
	var state sessions.ProposalState
	err := r.settle(ctx, func(t *sessions.Thread) (err error) {
		state, err = t.Choose(p.ID, action.Chosen(), r.person())
		return err
	})
	if err == nil && state == sessions.TooLate {
		return reply("That has expired, so nothing was sent. Use the command again for a new one.")
	}
	return err
}

// mayDecide refuses an author, already looked up, who may not settle a card of this
// asker's. Own says that this choice is theirs without being an approver.
func (r *request) mayDecide(ctx context.Context, card sessions.ApprovalID, asker sessions.Person, own bool) error {
	switch attempt := (sessions.Event{Approval: card}); {
	case r.rights.Refusal == access.LookupFailed:
		return r.deny(ctx, string(access.LookupFailed), attempt, r.refusal())
	case !own && !r.rights.MaySettle(asker.ID):
		return r.deny(ctx, "may not approve", attempt, "This request is not yours to decide. It is still waiting for someone who may.")
	}
	return nil
}
