package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"chatbot/internal/outbox"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// errand is one chore being done. Each can safely be done twice.
type errand struct {
	*sitting
	sessions.Job
	// notice is for the thread, and change is stored with it, or else failed is.
	notice         sessions.Notice
	change, failed func(*sessions.Thread)
}

// chore returns an error only if the thread can no longer be written to.
func (th *thread) chore(ctx context.Context, t *sessions.Thread, job sessions.Job) (err error) {
	e := &errand{sitting: newSitting(th, t, job.Question, new(outbox.Feed)), Job: job}
	defer func() { e.leave(err != nil) }()
	doing, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(th.quit, cancel)()

	failure := e.do(doing)
	if ctx.Err() != nil || failure != nil && th.quit.Err() != nil {
		return ctx.Err() // the next owner does it
	}
	if failure != nil {
		end := e.explain(failure, false, nil)
		e.notice, e.change = sessions.Notice{Line: "⚠️ " + end.reason}, e.failed
		if job.Chore == sessions.ChoreFork {
			e.notice.Line += " This thread has nothing of the other one: fork again from there."
		}
		if end.cause != nil {
			e.log.Error("a command failed", "command", job.Chore, "error", end.cause)
			e.notice.Line += fmt.Sprintf(" (ref %s)", job.ID)
		}
	}
	e.notice.Line = strings.TrimSpace(e.notice.Line + " " + strings.Join(e.remarks, " "))
	return th.update(ctx, func(t *sessions.Thread) {
		if !t.Done(job.ID) {
			return
		}
		if e.change != nil {
			e.change(t)
		}
		if e.notice.Line != "" && job.Asker.ID != "" { // the operator's deletions are silent
			t.Notify(e.notice)
		}
	})
}

func (e *errand) do(ctx context.Context) error {
	if e.Chore.EndsSession() {
		return e.endSession(ctx)
	}
	if e.Chore == sessions.ChorePublish { // an approver need not be allowed to ask
		return e.publish(ctx)
	}
	if err := e.admit(ctx); err != nil {
		return err
	}
	switch e.Chore {
	case sessions.ChoreDiff:
		return e.diff(ctx)
	case sessions.ChoreFile:
		return e.file(ctx)
	case sessions.ChorePull:
		return e.proposePull(ctx)
	case sessions.ChoreFork:
		return e.fork(ctx)
	case sessions.ChoreSettings:
		return e.configure(ctx)
	default:
		return refusal("This gateway does not know that command.", errors.New(string(e.Chore)))
	}
}

func (e *errand) endSession(ctx context.Context) error {
	e.Pool.End(e.id)
	by := view.Name(e.Asker)
	if e.Chore == sessions.ChoreForget {
		e.notice.Line = by + " had this thread forgotten: its transcript, files and agent session are erased. The posts above remain."
		if err := RemoveWorkspaces(ctx, e.Workspaces, e.record); err != nil {
			return filesFailed(err)
		}
		return nil
	}
	e.notice.Line = by + " started a fresh session: the agent no longer knows what was said above."
	if e.Chore == sessions.ChoreClose {
		e.notice.Line = by + " closed this conversation. The next question to me starts another."
	}
	if repo := e.record.Repo; e.unchanged(ctx, repo) {
		// A long-lived thread, such as a DM, would otherwise stay on its first commit.
		e.change = func(t *sessions.Thread) { t.DropFiles(repo) }
		if e.record.Known(repo).Loose {
			e.remark("It starts from the latest commit, without " + looseFiles + ".")
		}
	} else {
		e.remark("Its changed files are kept, and so is the commit that they are based on. To move on to the latest, take a !diff and then !forget.")
	}
	return nil
}

// unchanged reports whether it is certain that the thread has no changes to lose.
func (e *errand) unchanged(ctx context.Context, repo string) bool {
	if files := e.record.Known(repo); !e.isCurrent(e.record, repo) {
		return !files.Changed && files.ChangesSaved.IsZero()
	}
	patch, err := e.Workspaces.Diff(ctx, e.workspaceID(repo))
	return err == nil && patch.Files == 0 && patch.Incomplete == ""
}

func filesFailed(err error) error {
	return &ending{outcome: sessions.Failed, reason: "That failed on the thread's files. Tell the operator.", cause: err}
}
