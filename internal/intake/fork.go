package intake

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"chatbot/internal/ids"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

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
