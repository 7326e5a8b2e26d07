package intake

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"chatbot/internal/agents"
	"chatbot/internal/view"
	"chatbot/sessions"
)

func (r *request) settings(ctx context.Context, change string) error {
	option, value := cutWord(strings.Replace(change, "=", " ", 1))
	return setting(option)(r, ctx, value)
}

// setting returns the command that changes one, or with no value shows them all.
func setting(option string) func(*request, context.Context, string) error {
	return func(r *request, ctx context.Context, value string) error {
		if r.thread == "" {
			return needsThread("settings")
		}
		if agent := r.agent(); agent != nil && value != "" && (strings.EqualFold(option, "mode") || strings.EqualFold(option, agent.ModeID())) {
			if mode := agent.ParseMode(value); mode == agents.ReadOnly || mode == agents.Ask {
				return r.setMode(ctx, agent, mode)
			}
		}
		job := sessions.NewChore(sessions.ChoreSettings, r.person())
		job.Option, job.Text = option, value
		return r.queue(ctx, job)
	}
}

// setMode needs no agent, so it does not wait: it holds for the questions that are
// queued already.
func (r *request) setMode(ctx context.Context, agent *agents.Agent, mode agents.Mode) error {
	err := r.update(ctx, func(t *sessions.Thread) error {
		t.Join(r.person(), r.sent)
		line := fmt.Sprintf("%s set the mode to %s.", view.Name(r.person()), mode)
		if t.Turn != nil {
			line += " The running turn keeps its own, unless you stop it."
		}
		t.ShowPanel(nil)
		t.Notify(sessions.Notice{Line: line})
		t.Audit(sessions.Event{Kind: sessions.EventSetting, User: r.From.ID, Name: r.From.Name, Option: agent.ModeID(), Detail: string(mode)})
		return agent.Choose(&t.Settings, mode, r.rights)
	})
	if errors.Is(err, agents.ErrLooser) || errors.Is(err, agents.ErrNotReadOnly) {
		return r.deny(ctx, "may not loosen the mode", sessions.Event{}, reply("The mode is unchanged: "+err.Error()+"."))
	}
	return err
}

func (r *request) verbose(ctx context.Context, setting string) error {
	if r.thread == "" {
		return needsThread("verbose")
	}
	return r.update(ctx, func(t *sessions.Thread) error {
		t.Join(r.person(), r.sent)
		t.Verbose = strings.EqualFold(setting, "on") || setting == "" && !t.Verbose
		line := " turned verbose off."
		if t.Verbose {
			line = " turned verbose on: from the next turn, answers show every tool and thought."
		}
		t.Notify(sessions.Notice{Line: view.Name(r.person()) + line})
		return nil
	})
}
