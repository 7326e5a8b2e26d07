package conversation

import (
	"context"
	"errors"
	"strings"

	"chatbot/internal/github"
	"chatbot/internal/view"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// publish writes an accepted proposal to GitHub. However often it is begun, that
// happens once: the record says that it has been tried before it is, and from then on
// an earlier write is looked for first.
func (e *errand) publish(ctx context.Context) error {
	p := e.record.Proposal(sessions.ApprovalID(e.Text), sessions.Accepted)
	if p == nil { // it has been erased
		return nil
	}
	written, err := e.write(ctx, p)
	if err == nil {
		e.log.Info("wrote to GitHub", "kind", p.Kind, "url", written.URL, "user", e.Asker.ID)
		e.notice = sessions.Notice{Line: view.Published(p), Text: written.URL}
		e.change = func(t *sessions.Thread) { t.Publish(*p, written.Number, written.URL) }
		return nil
	}
	next := sessions.Proposed
	if errors.Is(err, errPullClosed) || errors.Is(err, workspace.ErrNotOurs) || errors.Is(err, workspace.ErrConflict) {
		next = sessions.Outdated
	}
	failure, fromGitHub := errors.AsType[*github.Error](err)
	if p.Push != nil {
		err = e.pushFailed(err, p.Push.Into)
	} else if err = gitHubFailed(err); !errors.As(err, new(*ending)) {
		err = refusal("That could not be sent to GitHub.", err)
	}
	e.failed = func(t *sessions.Thread) {
		// A commit goes by git, so the API's refusal says nothing of it.
		if fromGitHub && failure.Kind != github.Unclear && p.Kind != sessions.NewCommit {
			t.Try(p.ID, false)
		}
		t.Falter(p.ID, next, strings.Join(append([]string{err.Error()}, e.remarks...), " "))
	}
	return err
}

func (e *errand) write(ctx context.Context, p *sessions.Proposal) (github.Written, error) {
	e.repo = e.Repos[e.record.Repo]
	hub := e.repo.GitHub
	if hub == nil || !hub.HasToken || hub.FullName() != p.Target {
		return github.Written{}, refusal("This thread can no longer write to "+p.Target+".", nil)
	}
	w := github.Write{
		ID: string(p.ID), Title: p.Title, Body: p.Body, Since: p.Made, Again: p.Tried || p.Failures > 0,
		Before: func() error { return e.try(ctx, p) },
	}
	switch p.Kind {
	case sessions.NewComment:
		return hub.Comment(ctx, p.Number, w)
	case sessions.NewIssue:
		return hub.CreateIssue(ctx, w)
	case sessions.NewPull:
		return e.writePull(ctx, p, w)
	default:
		return e.writeCommit(ctx, p)
	}
}

func (e *errand) writePull(ctx context.Context, p *sessions.Proposal, w github.Write) (github.Written, error) {
	if !p.Tried { // or else it was pushed, and may have been merged and deleted since
		if err := e.send(ctx, p, func() error { return e.stillAllowed(ctx, p) }); err != nil {
			return github.Written{}, err
		}
	}
	written, err := e.repo.GitHub.OpenPull(ctx, p.Push.Branch, p.Push.Into, w)
	if err != nil {
		e.remark("The branch " + p.Push.Branch + " has been pushed.")
	}
	return written, err
}

// writeCommit allows for a pull request that was closed, or merged and its branch
// deleted, only after an earlier attempt had pushed.
func (e *errand) writeCommit(ctx context.Context, p *sessions.Proposal) (github.Written, error) {
	pull, err := e.repo.GitHub.Pull(ctx, p.Number)
	written, pushed := github.Written{Number: p.Number, URL: pull.URL}, false
	if err == nil && p.Tried {
		pushed, err = e.repo.GitHub.HasCommit(ctx, p.Number, p.Push.Commit)
	}
	if err != nil || pushed {
		return written, err
	}
	return written, e.send(ctx, p, func() error {
		if !pull.Open() {
			return errPullClosed
		}
		return e.try(ctx, p)
	})
}

// send pushes a proposal's commit, unless its branch has it. An error of before stops it.
func (e *errand) send(ctx context.Context, p *sessions.Proposal, before func() error) error {
	patch, err := e.Store.Patch(ctx, e.record, p.ID)
	if err != nil {
		return err
	}
	return e.Workspaces.Send(ctx, asideID(e.id), e.push(p, patch), p.Push.Commit, before)
}

// try stores that a proposal may be about to exist, and fails unless it may.
func (e *errand) try(ctx context.Context, p *sessions.Proposal) error {
	if err := e.update(ctx, func(t *sessions.Thread) { t.Try(p.ID, true) }); err != nil {
		return err
	}
	return e.stillAllowed(ctx, p)
}

// stillAllowed is asked just before each write: the rules may have changed since the
// click, and another replica may have the thread by now.
func (e *errand) stillAllowed(ctx context.Context, p *sessions.Proposal) error {
	rights, err := e.lookUp(ctx)
	if err != nil {
		return refusal("Nothing was sent, because the approver's access could not be checked.", err)
	}
	now, _ := e.claim.Watch()
	if !rights.MaySettle(p.Asker.ID) || !e.Policy.Usable(e.record.Repo, e.record.Channel) || now.Proposal(p.ID, sessions.Accepted) == nil {
		return refusal("Nothing was sent, because that approval no longer holds here.", nil)
	}
	return e.claim.Check()
}
