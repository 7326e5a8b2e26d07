package intake

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// OnClick implements [gateway.Handler].
func (in *Intake) OnClick(ctx context.Context, c gateway.Click) (gateway.Reply, error) {
	r, err := in.newRequest(ctx, c.Origin, c.Thread)
	if err != nil {
		return "", err
	}
	return r.answer(ctx, r.click(ctx, c.Action, c.Value))
}

func (r *request) click(ctx context.Context, pressed gateway.Action, value string) error {
	const stale reply = "That button belongs to a conversation that is no longer kept."
	action, ok := view.ParseAction(pressed)
	if !ok || r.record == nil {
		return stale
	}
	// An approver need not be allowed to ask.
	if action.Kind == view.Decide {
		return r.decide(ctx, action)
	}
	if action.Kind == view.Propose {
		return r.choose(ctx, action)
	}
	if action.Kind == view.FillForm {
		return r.fill(ctx, action, [][]string{{value}})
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
	case view.Set:
		return setting(action.Ref)(r, ctx, value)
	case view.ChooseRepo:
		if r.record.Repo != "" {
			return reply("The repository has been chosen already.")
		}
		return r.repo(ctx, action.Ref)
	default:
		return stale
	}
}

func (r *request) tools(ctx context.Context, turn sessions.TurnID) error {
	past, err := r.Store.Exchange(ctx, r.thread, turn)
	if err == nil && r.usableRepo(past.Result.Repo) == "" {
		err = sessions.ErrNotFound
	}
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
