package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"chatbot/internal/agents"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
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

// fork opens the new thread, and links the two. The copying is a chore of the new
// one's, for the replica that has the old one's files.
func (r *request) fork(ctx context.Context, argument string) error {
	source := r.record
	turns := source.Turns - source.Session.Since
	keep, _ := strconv.Atoi(cmp.Or(argument, strconv.Itoa(turns)))
	if source.Repo == "" || keep > turns {
		return reply(fmt.Sprintf("This session has %s, so there is no turn %d to fork at.", view.Count(turns, "turn"), max(keep, 1)))
	}
	if r.Secluded {
		return reply("This thread is private, and its fork would not be.")
	}
	fork := *r
	fork.thread, fork.message, fork.latecomer = "", r.message+"/fork", false
	root, err := fork.open(ctx, view.Name(r.person())+" forked a thread", "Fork: "+source.Title, r.linked(source.Title, source.ID))
	if err != nil {
		return err
	}
	job := sessions.NewChore(sessions.ChoreFork, r.person())
	job.From, job.Through = source.ID, source.Session.Since+keep
	err = fork.update(ctx, func(t *sessions.Thread) error {
		t.Link(root)
		t.Join(r.person(), r.sent)
		t.Owner.Replica, t.Repo, t.Verbose = source.Owner.Replica, source.Repo, source.Verbose
		t.Settings = source.Settings.Ordinary()
		t.Title = view.Line("Fork: "+source.Title, maxTitle)
		return t.Request(job)
	})
	if err != nil {
		return err
	}
	return r.update(ctx, func(t *sessions.Thread) error {
		t.Notify(sessions.Notice{Line: view.Name(r.person()) + " forked this thread.", Text: r.linked("The new thread", fork.thread)})
		return nil
	})
}

// linked is Markdown for a thread's title, which leads there if the platform has links.
func (r *request) linked(title string, thread ids.Thread) string {
	title = markdown.Escape(view.Line(cmp.Or(title, "A thread"), 40))
	if link := r.Platform.Link(thread); link != "" {
		return fmt.Sprintf("[%s](%s)", title, link)
	}
	return title
}
