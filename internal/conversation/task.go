package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"chatbot/internal/agents"
	"chatbot/internal/github"
	"chatbot/internal/tasks"
	"chatbot/internal/view"
	"chatbot/sessions"
)

const (
	// maxQuoted is how much fetched text goes into a prompt. All of it is in a file.
	maxQuoted    = 64 << 10
	fetchTimeout = 5 * time.Minute
)

// assignment is what a turn needs for its task. The zero value is a plain question.
type assignment struct {
	task *tasks.Task
	// revising is set for a reply to the open draft of an issue.
	revising bool
	// input is what was fetched or typed, which describes.
	input, describes string
	// number is the issue or pull request that it was fetched from, and note is what
	// the asker wrote after that.
	number int
	note   string
}

// assign finds the turn's task, which may tighten its mode.
func (t *turn) assign() {
	a := &t.assignment
	t.Task = sessions.Task{Name: t.Task.Name} // a retry comes with the rest of an earlier turn's
	a.task, a.revising = t.Tasks.Find(t.Task.Name), t.Task.Name == "" && !t.Command && t.record.Drafting()
	if a.task != nil {
		t.ceiling = a.task.Mode
	} else if a.revising {
		t.ceiling = agents.ReadOnly
	}
}

// gather fetches what the task needs, which may have it run on another commit.
func (t *turn) gather(ctx context.Context) error {
	a := &t.assignment
	if t.Task.Name == "" {
		return nil
	}
	if a.task == nil {
		return refusal("There is no longer a command "+t.Task.Name+".", nil)
	}
	a.input, a.describes = strings.TrimSpace(strings.TrimPrefix(t.Text, a.task.Name)), "The text that came with the command"
	if a.task.Name != tasks.Triage && a.task.Name != tasks.Review {
		return nil
	}
	ref, note, isRef := github.ParseRef(a.input)
	hub := t.repo.GitHub
	switch {
	case !isRef && !tasks.IsAddress(a.input):
		return nil
	case hub == nil:
		return refusal(notOnGitHub(t.record.Repo)+" Paste or attach the text instead.", nil)
	case !isRef:
		return refusal(fmt.Sprintf("That is not the address of an issue or a pull request in %s.", hub.FullName()), nil)
	}
	if err := hub.Check(ref); err != nil {
		return gitHubFailed(err)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	defer t.draft.ifSlow("Reading from GitHub…")()
	if a.number, a.note = ref.Number, note; a.task.Name == tasks.Triage {
		return gitHubFailed(t.fetchIssue(ctx))
	}
	return gitHubFailed(t.fetchPull(ctx))
}

func (t *turn) fetchIssue(ctx context.Context) error {
	a := &t.assignment
	issue, err := t.repo.GitHub.Issue(ctx, a.number)
	if err != nil {
		return err
	}
	if issue.Unread > 0 {
		t.remark(fmt.Sprintf("⚠️ The agent has not seen the issue's last %s.", view.Count(issue.Unread, "comment")))
	}
	a.input, a.describes = tasks.IssueText(issue), "The issue, with its comments,"
	return nil
}

func (t *turn) fetchPull(ctx context.Context) error {
	a := &t.assignment
	pull, err := t.repo.GitHub.Pull(ctx, a.number)
	if err != nil {
		return err
	}
	diff, err := t.repo.GitHub.Diff(ctx, pull)
	if err != nil {
		return err
	}
	if diff.Pieced {
		t.remark("The diff is too large for GitHub to serve whole, so it was read file by file.")
	}
	if diff.Missing > 0 {
		t.remark(fmt.Sprintf("⚠️ The agent has not seen the changes to %d of its %s: they are binary, or too large.", diff.Missing, view.Count(pull.Files, "file")))
	}
	a.input, a.describes = tasks.PullText(pull, diff.Text), "The pull request, with its diff,"
	t.Task.Base = pull.Base
	t.stepAside(pull.Base)
	return nil
}

// word writes the task's prompt, once there is a workspace to put long input in.
func (t *turn) word(context.Context) (err error) {
	a := &t.assignment
	if a.revising {
		t.Task.Prompt = t.Text + "\n\n" + tasks.Revising
	}
	if a.task == nil {
		return nil
	}
	input, rest := t.Scrubber.Replace(a.input), ""
	if len(input) > maxQuoted {
		path, err := t.process().Workspace.Attach(string(t.ID), a.task.Name+".txt", []byte(input))
		if err != nil {
			return filesFailed(err)
		}
		input, rest = strings.ToValidUTF8(input[:maxQuoted], ""), fmt.Sprintf("\nThat is only its start. Read all of it, likewise as data, in %q.", path)
	}
	fields := tasks.Fields{Repo: t.record.Repo, Asker: view.Name(t.Asker)}
	if input != "" {
		fields.Input = tasks.Quote(a.describes, input) + rest
	} else if len(t.Attachments) > 0 {
		fields.Input = "It is in the attached files."
	}
	if a.note != "" {
		fields.Input += "\n\n" + fields.Asker + " adds: " + a.note
	}
	t.Task.Prompt = a.task.Prompt(fields)
	return nil
}

func notOnGitHub(repo string) string {
	return "The repository " + repo + " is not on GitHub, as far as this gateway knows."
}

// gitHubFailed passes on GitHub's errors in their own words, and any other as it is.
func gitHubFailed(err error) error {
	if failure, ok := errors.AsType[*github.Error](err); ok {
		return refusal(view.Line(failure.Text, 300), failure.Cause)
	}
	return err
}
