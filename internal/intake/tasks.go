package intake

import (
	"context"
	"fmt"
	"strings"

	"chatbot/internal/github"
	"chatbot/internal/tasks"
	"chatbot/sessions"
)

// taskCommand is the row of a task, which is queued as a question.
func taskCommand(task *tasks.Task) command {
	c := command{
		Name: task.Name, Summary: task.Summary, Argument: task.Argument, Optional: true,
		takes: anything,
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
