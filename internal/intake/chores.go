package intake

import (
	"context"
	"fmt"
	"strings"

	"chatbot/internal/github"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// chore returns the command that queues one with no argument.
func chore(kind sessions.Chore) func(*request, context.Context, string) error {
	return func(r *request, ctx context.Context, _ string) error {
		return r.queue(ctx, sessions.NewChore(kind, r.person()))
	}
}

// queue leaves a chore for the thread's owner. Those that end a conversation do not
// wait for its turns.
func (r *request) queue(ctx context.Context, job sessions.Job) error {
	if usable, _ := r.Policy.ReposIn(r.Channel); len(usable) == 0 && !job.Chore.EndsSession() {
		return errNoRepoHere
	}
	job.Sent = r.sent
	return r.update(ctx, func(t *sessions.Thread) error {
		if job.Chore == sessions.ChoreClose || job.Chore == sessions.ChoreForget {
			r.stop(t, sessions.Aim{})
		} else if t.Turn != nil {
			t.Notify(sessions.Notice{Line: fmt.Sprintf("“%s” follows once the running turn has ended.", job.Chore)})
		}
		if job.Chore == sessions.ChoreSettings {
			t.Join(r.person(), r.sent)
		}
		if !job.Chore.EndsSession() {
			r.findRepo(t)
		}
		return t.Request(job)
	})
}

func (r *request) forget(ctx context.Context, _ string) error {
	if askers := r.record.Audience.Askers; !r.rights.Admin && (len(askers) == 0 || askers[0] != r.From.ID) {
		return r.deny(ctx, "may not forget", sessions.Event{}, "Only the person who started this thread, or an admin, can have it forgotten.")
	}
	return r.queue(ctx, sessions.NewChore(sessions.ChoreForget, r.person()))
}

func (r *request) file(ctx context.Context, path string) error {
	job := sessions.NewChore(sessions.ChoreFile, r.person())
	if job.Text = strings.Trim(path, "`\"'“”‘’"); job.Text == "" {
		return reply("Say which file, as in `!file docs/plan.md`.")
	}
	return r.queue(ctx, job)
}

func (r *request) pullRequest(ctx context.Context, title string) error {
	job := sessions.NewChore(sessions.ChorePull, r.person())
	job.Text = view.Line(title, github.MaxTitle)
	return r.queue(ctx, job)
}
