package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"chatbot/internal/github"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// maxPushed is the largest diff that is put to people, and so that is pushed. It
// counts the diff as shown, where one invisible byte takes twelve.
const maxPushed = 1 << 20

// proposePull offers the thread's changes as a new pull request, or as a commit for
// the one that it has open.
func (e *errand) proposePull(ctx context.Context) error {
	if why := e.mayPropose(); why != "" {
		return refusal(why+" !diff gives the changes as a patch.", nil)
	}
	e.repo.Agent.LearnSecrets()
	patch, err := e.changes(ctx)
	if err != nil {
		return err
	}
	if patch.Incomplete != "" {
		return refusal("Not all of the changes could be read: "+patch.Incomplete+".", nil)
	}
	p, commit, err := e.planUpdate(ctx, patch)
	if p == nil && err == nil {
		p, commit, err = e.planPull(ctx, patch)
	}
	switch {
	case err != nil:
		return e.pushFailed(err, patch.Branch)
	case commit.Files == 0 && p.Kind == sessions.NewCommit:
		e.notice.Line = fmt.Sprintf("Pull request #%d has all of this thread's changes already.", p.Number)
		return nil
	case commit.Files == 0:
		e.notice.Line = "Nothing has been changed in this thread."
		return nil
	case e.Scrubber.Replace(commit.News) != commit.News:
		// Masking it would push a change that the agent did not make.
		return refusal("The changes hold a secret, so they cannot go to GitHub. Have the agent take it out: !diff shows it masked.", nil)
	}
	shown := exactly("Diff", "diff", e.Scrubber.Replace(commit.Diff))
	if len(shown) > maxPushed {
		return refusal("The changes come to more than 1 MiB, too much to show for approval. !diff gives them as a patch.", nil)
	}
	p.Push.Commit, p.Preview = commit.ID, pushPreview(p, commit)+shown
	e.change = func(t *sessions.Thread) { t.Propose(*p, patch.Data) }
	return e.claim.NoteDeadline(ctx, p)
}

func pushPreview(p *sessions.Proposal, commit workspace.Commit) string {
	size := fmt.Sprintf("%s, +%d −%d", view.Count(commit.Files, "file"), commit.Added, commit.Removed)
	if p.Kind == sessions.NewPull {
		return fmt.Sprintf("A draft, from the new branch %s into %s: %s.\n\n", markdown.Code(p.Push.Branch), markdown.Code(p.Push.Into), size) +
			exactly("Title", "", p.Title) + exactly("Body", "markdown", p.Body)
	}
	if commit.Merges {
		size += ", merged with what others have added there"
	}
	return fmt.Sprintf("One more commit on %s: %s.\n\n", markdown.Code(p.Push.Branch), size) + exactly("Message", "", p.Title)
}

// planUpdate returns no proposal if the thread has no pull request to add to.
func (e *errand) planUpdate(ctx context.Context, patch workspace.Patch) (*sessions.Proposal, workspace.Commit, error) {
	last := e.record.Known(e.record.Repo).Pull
	if last.Target != e.repo.GitHub.FullName() || last.Base != patch.Base {
		return nil, workspace.Commit{}, nil
	}
	p := e.newProposal(sessions.NewCommit, "")
	p.Number, p.Body, p.Title = last.Number, "", e.commitTitle("Update from the chat thread")
	p.Push = &sessions.Push{Branch: last.Branch, Into: last.Into, Base: last.Base, Last: last.Commit}
	var commit workspace.Commit
	pull, err := e.repo.GitHub.Pull(ctx, last.Number)
	if err != nil {
		return nil, commit, err
	}
	if pull.Open() {
		commit, err = e.Workspaces.Rehearse(ctx, asideID(e.id), e.push(&p, patch.Data))
	}
	if !pull.Open() || errors.Is(err, workspace.ErrNotOurs) {
		e.remark(fmt.Sprintf("Pull request #%d is closed, or its branch was rewritten, so all of the thread's changes go into a new one.", last.Number))
		return nil, commit, nil
	}
	return &p, commit, err
}

var notInBranch = regexp.MustCompile(`[^a-z0-9]+`)

func (e *errand) planPull(ctx context.Context, patch workspace.Patch) (*sessions.Proposal, workspace.Commit, error) {
	p := e.newProposal(sessions.NewPull, "A coding agent made these changes in a chat thread.")
	if patch.Files == 0 {
		return &p, workspace.Commit{}, nil
	}
	if patch.Branch == "" {
		return nil, workspace.Commit{}, refusal("This thread started from no branch, so there is none to merge into. The operator can set the repository's branch.", nil)
	}
	p.Title = e.commitTitle(cmp.Or(e.record.Title, "Changes from a chat thread"))
	slug := fmt.Sprintf("%.40s", notInBranch.ReplaceAllString(strings.ToLower(p.Title), "-"))
	p.Push = &sessions.Push{Branch: "chatbot/" + strings.TrimLeft(strings.Trim(slug, "-")+"-"+string(p.ID), "-"), Into: patch.Branch, Base: patch.Base}
	commit, err := e.Workspaces.Rehearse(ctx, asideID(e.id), e.push(&p, patch.Data))
	return &p, commit, err
}

func (e *errand) commitTitle(byDefault string) string {
	return view.Line(github.DefuseCommit(view.Line(e.outward(cmp.Or(e.Text, byDefault)), github.MaxTitle)), github.MaxTitle)
}

func (e *errand) push(p *sessions.Proposal, patch []byte) workspace.Push {
	return workspace.Push{
		Repo: e.record.Repo, URL: e.repo.GitHub.URL(), Branch: p.Push.Branch, Into: p.Push.Into, Base: p.Push.Base, Last: p.Push.Last,
		Patch: patch, Message: p.Title, At: p.Made,
	}
}

var errPullClosed = errors.New("the pull request is closed")

// pushFailed words what went wrong with a commit, its push or its pull request.
func (e *errand) pushFailed(err error, into string) error {
	var (
		known   *ending
		refused *workspace.PushError
	)
	switch err = gitHubFailed(err); {
	case errors.As(err, &known):
		return err
	case errors.Is(err, workspace.ErrUnpublished):
		return refusal(fmt.Sprintf("This thread started from a commit that is not on the branch “%s” on GitHub, so a pull request would publish more than its changes. Push that commit there first, or take a !diff.", into), nil)
	case errors.Is(err, workspace.ErrConflict):
		return refusal("Others have changed the same lines on the pull request's branch, and their work is never overwritten. Take a !diff and merge by hand, or close the pull request and write !pr for a new one.", nil)
	case errors.Is(err, errPullClosed) || errors.Is(err, workspace.ErrNotOurs):
		return refusal("The pull request has been closed, or its branch is no longer the gateway's, so nothing was pushed. Write !pr for a new one.", nil)
	case errors.As(err, &refused):
		return e.failedSaying("GitHub did not take the push, for which GITHUB_TOKEN needs the permission “Contents: write” or the scope “repo”", refused.Error(), err)
	default:
		return refusal("The commit could not be made, or the repository not be fetched from GitHub. Check that GITHUB_TOKEN may read its contents.", err)
	}
}
