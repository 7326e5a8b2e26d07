package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"chatbot/internal/agents"
	"chatbot/internal/budget"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// maxListed is how many threads the sessions command shows.
const maxListed = 10

func (r *request) status(ctx context.Context, _ string) error {
	t := cmp.Or(r.record, &sessions.Thread{})
	lines := []string{"**" + activity(t) + "**"}
	_, byDefault := r.Policy.ReposIn(r.Channel)
	if repo, agent := cmp.Or(t.Repo, byDefault), r.agent(); agent != nil {
		place := "in a sandbox"
		if !agent.Confined() {
			place = "with no sandbox"
		}
		lines = append(lines, "Repository: "+markdown.Code(repo), fmt.Sprintf("Agent: %s, %s", markdown.Code(agent.Name), place), "Your turns: "+r.mode(agent, t.Settings))
	} else {
		lines = append(lines, "Repository: not chosen. `!repo` lists them.")
	}
	if last, err := r.Store.Exchange(ctx, r.thread, ""); err == nil && last.Prompted && last.Result.Commit == "" {
		lines = append(lines, "Whatever the mode, turns here are read-only, because the folder has no commit.")
	}
	if t.Turns > 0 {
		lines = append(lines, "Session: "+view.Count(t.Turns-t.Session.Since, "turn"))
	}
	if s := t.Session; s.Size > 0 {
		lines = append(lines, fmt.Sprintf("Context: %d of %d tokens (%d%%)", s.Used, s.Size, 100*s.Used/s.Size))
	}
	for _, option := range slices.Sorted(maps.Keys(t.Settings.Options)) {
		lines = append(lines, markdown.Escape(option)+": "+markdown.Code(r.Scrubber.Replace(t.Settings.Options[option])))
	}
	if t.Audience.Crowded {
		lines = append(lines, "Several people write here, so mention me to ask.")
	}
	return reply(strings.Join(lines, "\n"))
}

func (r *request) mode(agent *agents.Agent, settings sessions.Settings) string {
	switch mode, why := agent.ModeFor(r.rights.Approvable, settings); mode {
	case agents.ReadOnly:
		return "read-only, because " + markdown.Escape(why) + "."
	case agents.Ask:
		if agent.ModeOption == "" {
			return "the agent is trusted to ask before it changes anything."
		}
		return "the agent asks before it changes anything."
	default:
		return "in the mode " + markdown.Code(string(mode)) + "."
	}
}

func activity(t *sessions.Thread) string {
	if t.Turn == nil {
		return "Nothing is running here."
	}
	text := fmt.Sprintf("Working on a question of %s's, asked %s ago", markdown.Escape(view.Name(t.Turn.Asker)), view.Duration(time.Since(t.Turn.Started)))
	if slices.ContainsFunc(t.Outbox, func(d sessions.Delivery) bool { return d.Approval != nil && d.Approval.Verdict == nil }) {
		text += ". A card is waiting"
	}
	if len(t.Queue) > 0 {
		text += fmt.Sprintf(". %d more queued", len(t.Queue))
	}
	return text + "."
}

func (r *request) sessions(ctx context.Context, _ string) error {
	var lines []string
	seen := map[ids.Thread]bool{}
	for id, err := range r.Store.ThreadsOf(ctx, r.From.ID) {
		var t *sessions.Thread
		if err == nil {
			t, err = r.Store.Get(ctx, id)
		}
		if errors.Is(err, sessions.ErrNotFound) || err == nil && (t.Title == "" || seen[id]) {
			continue
		}
		if err != nil {
			return err
		}
		seen[id] = true
		if lines = append(lines, r.listing(t)); len(lines) == maxListed {
			break
		}
	}
	if len(lines) == 0 {
		return reply("You have no threads with me.")
	}
	return reply("**Your latest threads**\n" + strings.Join(lines, "\n"))
}

func (r *request) listing(t *sessions.Thread) string {
	// The reply to a typed command is not private on every platform.
	title := "A thread elsewhere"
	if r.slash || r.Direct || t.Channel == r.Channel && !t.Secluded {
		title = t.Title
	}
	state := view.Duration(time.Since(t.Updated).Round(time.Second)) + " ago"
	if t.Turn != nil {
		state = "running"
	}
	return fmt.Sprintf("- %s · %s · %s", r.linked(title, t.ID), view.Count(t.Turns, "turn"), state)
}

func (r *request) usage(ctx context.Context, _ string) error {
	balances, err := r.Caps.Balances(ctx, r.Store, r.From.ID, r.Channel)
	if err != nil {
		return err
	}
	lines := []string{"**Used today**"}
	for _, b := range balances {
		turns, cost := view.Count(b.Used.Turns, "turn"), "cost "+view.Money(b.Used.Cost, "")
		if b.Cap.Turns > 0 {
			turns += fmt.Sprint(" of ", b.Cap.Turns)
		}
		if b.Cap.Cost > 0 {
			cost += " of " + view.Money(b.Cap.Cost, "")
		}
		lines = append(lines, fmt.Sprintf("%s: %s, %s", b.Holder, turns, cost))
	}
	return reply(strings.Join(append(lines, budget.Resets()), "\n"))
}
