package intake

import (
	"context"
	"fmt"
	"strings"

	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// namesRepo reports whether text is one word, or a repo's name and then a question.
func (r *request) namesRepo(text string) bool {
	name, question := cutWord(text)
	return question == "" || r.usableRepo(name) != ""
}

// usableRepo returns the repo of this name, in any letter case, if it may be used here.
func (r *request) usableRepo(name string) string {
	usable, _ := r.Policy.ReposIn(r.Channel)
	for _, repo := range usable {
		if strings.EqualFold(repo, strings.Trim(name, "`\"'“”‘’:,")) {
			return repo
		}
	}
	return ""
}

func (r *request) repo(ctx context.Context, argument string) error {
	name, question := cutWord(argument)
	repo := r.usableRepo(name)
	if name == "" {
		return r.listRepos("")
	}
	if repo == "" {
		// The same words whether or not it exists elsewhere.
		return r.deny(ctx, "no such repository here", sessions.Event{}, r.listRepos("There is no repository "+markdown.Code(view.Line(name, 64))+" here. "))
	}
	if question != "" {
		return r.submit(ctx, repo, sessions.Question{Text: question})
	}
	root, err := r.open(ctx, view.Name(r.person())+" started a thread", "A thread about "+repo, "About "+markdown.Escape(repo))
	if err != nil {
		return err
	}
	return r.update(ctx, func(t *sessions.Thread) error {
		if root != "" {
			t.Link(root)
		}
		if err := turnTo(t, repo); err != nil {
			return err
		}
		if len(t.Queue) == 0 {
			t.Join(r.person(), r.sent)
			t.Notify(sessions.Notice{Line: fmt.Sprintf("This thread is about %s. Reply with your question.", repo)})
		}
		return nil
	})
}

func (r *request) listRepos(lead string) reply {
	usable, _ := r.Policy.ReposIn(r.Channel)
	if len(usable) == 0 {
		return errNoRepoHere
	}
	return reply(lead + "You can ask here about `" + strings.Join(usable, "`, `") + "`. Start a thread with `!repo <name>` and your question.")
}

// turnTo sets a thread's repo, which it can only be before its session has begun.
func turnTo(t *sessions.Thread, repo string) error {
	if begun := t.Turn != nil || t.Session.ID != "" || t.Session.Refill || t.Repo != "" && len(t.Queue) > 0; begun && t.Repo != repo {
		return reply(fmt.Sprintf("This conversation is about `%s`. Start another thread for `%s`, or write `!new` here first.", t.Repo, repo))
	}
	if t.Repo != "" && t.Repo != repo { // they were another agent's
		t.Settings = t.Settings.Tightening()
	}
	t.ChooseRepo(repo)
	return nil
}
