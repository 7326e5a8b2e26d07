package intake

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

const errSettled reply = "That request is no longer open, so your click changed nothing."

// OnClick implements [gateway.Handler].
func (in *Intake) OnClick(ctx context.Context, c gateway.Click) (gateway.Reply, error) {
	r, err := in.newRequest(ctx, c.Origin, c.Thread)
	if err != nil {
		return "", err
	}
	return r.answer(ctx, r.click(ctx, c.Action))
}

func (r *request) click(ctx context.Context, pressed gateway.Action) error {
	const stale reply = "That button belongs to a conversation that is no longer kept."
	action, ok := view.ParseAction(pressed)
	if !ok || r.record == nil {
		return stale
	}
	if action.Kind == view.Decide { // an approver need not be allowed to ask
		return r.decide(ctx, sessions.ApprovalID(action.Ref), action.Option)
	}
	if err := r.admit(ctx); err != nil {
		return err
	}
	switch action.Kind {
	case view.StopTurn:
		return r.stopOr(ctx, sessions.Aim{Turn: sessions.TurnID(action.Ref)}, "That turn has ended already.")
	case view.RetryTurn:
		return r.retry(ctx, action.Ref)
	case view.ShowTools:
		return r.tools(ctx, sessions.TurnID(action.Ref))
	case view.ChooseRepo:
		return r.repo(ctx, action.Ref)
	default:
		return stale
	}
}

func (r *request) decide(ctx context.Context, id sessions.ApprovalID, index int) error {
	approval := r.record.Pending(id)
	if approval == nil || index >= len(approval.Options) {
		return errSettled
	}
	option := approval.Options[index]
	attempt := sessions.Event{Approval: id, Option: option.ID}
	switch r.lookUp(ctx); {
	case r.rights.Refusal == access.LookupFailed:
		return r.deny(ctx, string(access.LookupFailed), attempt, r.refusal())
	case !r.rights.MaySettle(approval.Asker.ID):
		return r.deny(ctx, "may not approve", attempt, "This request is not yours to decide. It is still waiting for someone who may.")
	case option.Reach == sessions.ReachBeyond && !r.rights.Admin:
		return r.deny(ctx, "reaches beyond the thread", attempt, "That choice may hold beyond this thread, so only an admin can make it. The request is still waiting.")
	}
	by := r.person()
	err := r.update(ctx, func(t *sessions.Thread) error {
		return t.Settle(sessions.Verdict{Approval: id, State: sessions.Decided, Option: option, By: &by})
	})
	if errors.Is(err, sessions.ErrSettled) {
		return errSettled
	}
	return err
}

func (r *request) tools(ctx context.Context, turn sessions.TurnID) error {
	past, err := r.Store.Exchange(ctx, r.thread, turn)
	if errors.Is(err, sessions.ErrNotFound) {
		return reply("That turn is no longer kept.")
	}
	if err != nil {
		return err
	}
	const shown = 20 // what fits one post on every platform
	tools := past.Result.Tools
	lines := []string{"**" + view.Count(len(tools), "tool call") + "**"}
	for _, tool := range tools[:min(len(tools), shown)] {
		lines = append(lines, markdown.Escape(view.ToolLine(tool, 70)))
	}
	if len(tools) > shown {
		lines = append(lines, fmt.Sprintf("…and %d more. With `!verbose`, later answers show them all.", len(tools)-shown))
	}
	return reply(strings.Join(lines, "\n"))
}
