package github

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v94/github"
)

// maxComments is how many of an issue's comments are read.
const maxComments = 1000

// Item is an issue or a pull request. All of its text is a stranger's.
type Item struct {
	Number                     int
	Title, Body, Author, State string
	URL                        string
}

// Open reports whether it is neither closed nor merged.
func (i Item) Open() bool { return i.State == "open" }

// Comment is one comment on an item.
type Comment struct{ Author, Body string }

// Issue is an item with its comments, oldest first.
type Issue struct {
	Item
	Labels   []string
	Comments []Comment
	// Unread counts the comments that are past the bound.
	Unread int
}

// Pull is a pull request.
type Pull struct {
	Item
	// Base is a commit of the branch that it is to be merged into.
	Base, BaseBranch, Head string
	Files                  int
}

// Issue reads an issue with its comments.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	a := action{fmt.Sprint("read issue #", number), "Issues: read"}
	got, _, err := call(ctx, c, a, func() (*gh.Issue, *gh.Response, error) { return c.api.Issues.Get(ctx, c.Owner, c.Name, number) })
	if err != nil {
		return Issue{}, err
	}
	if got.IsPullRequest() {
		return Issue{}, &Error{Kind: Rejected, Text: fmt.Sprintf("#%d is a pull request, not an issue. Write !review %[1]d.", number)}
	}
	issue := Issue{Item: Item{number, got.GetTitle(), got.GetBody(), got.GetUser().GetLogin(), got.GetState(), got.GetHTMLURL()}}
	for _, label := range got.Labels {
		issue.Labels = append(issue.Labels, label.GetName())
	}
	size := 0
	err = c.comments(ctx, a, number, &gh.IssueListCommentsOptions{}, func(comment *gh.IssueComment) bool {
		issue.Comments = append(issue.Comments, Comment{comment.GetUser().GetLogin(), comment.GetBody()})
		size += len(comment.GetBody())
		return len(issue.Comments) < maxComments && size < maxResponse
	})
	issue.Unread = max(got.GetComments()-len(issue.Comments), 0)
	return issue, err
}

func (c *Client) comments(ctx context.Context, a action, number int, opts *gh.IssueListCommentsOptions, take func(*gh.IssueComment) bool) error {
	return each(ctx, c, a, &opts.ListOptions, func() ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.Owner, c.Name, number, opts)
	}, take)
}

func readPull(number int) action {
	return action{fmt.Sprint("read pull request #", number), "Pull requests: read"}
}

// Pull reads a pull request, less its diff.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	got, _, err := call(ctx, c, readPull(number), func() (*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.Get(ctx, c.Owner, c.Name, number)
	})
	return Pull{
		Item: Item{number, got.GetTitle(), got.GetBody(), got.GetUser().GetLogin(), got.GetState(), got.GetHTMLURL()},
		Base: got.GetBase().GetSHA(), BaseBranch: got.GetBase().GetRef(), Head: got.GetHead().GetSHA(), Files: got.GetChangedFiles(),
	}, err
}

// HasCommit reports whether a commit is among a pull request's first 250, which GitHub
// lists even when it has been merged and its branch is gone.
func (c *Client) HasCommit(ctx context.Context, number int, id string) (has bool, err error) {
	var page gh.ListOptions
	err = each(ctx, c, readPull(number), &page, func() ([]*gh.RepositoryCommit, *gh.Response, error) {
		return c.api.PullRequests.ListCommits(ctx, c.Owner, c.Name, number, &page)
	}, func(commit *gh.RepositoryCommit) bool {
		has = commit.GetSHA() == id
		return !has
	})
	return has, err
}

// Diff is what a pull request changes.
type Diff struct {
	Text string
	// Pieced is set if it was too large to be served whole, and was put together
	// file by file. Missing then counts the files whose changes it lacks.
	Pieced  bool
	Missing int
}

// Diff reads a pull request's diff.
func (c *Client) Diff(ctx context.Context, pull Pull) (Diff, error) {
	a := action{fmt.Sprint("read the diff of #", pull.Number), "Contents: read"}
	text, _, err := call(ctx, c, a, func() (string, *gh.Response, error) {
		return c.api.PullRequests.GetRaw(ctx, c.Owner, c.Name, pull.Number, gh.RawOptions{Type: gh.Diff})
	})
	if !is(err, TooLarge) {
		return Diff{Text: text}, err
	}
	var (
		b    strings.Builder
		page gh.ListOptions
		diff = Diff{Pieced: true, Missing: pull.Files}
	)
	err = each(ctx, c, a, &page, func() ([]*gh.CommitFile, *gh.Response, error) {
		return c.api.PullRequests.ListFiles(ctx, c.Owner, c.Name, pull.Number, &page)
	}, func(file *gh.CommitFile) bool {
		patch := file.GetPatch()
		if patch != "" || file.GetChanges() == 0 && file.GetStatus() == "renamed" {
			diff.Missing--
		} else {
			patch = "(GitHub does not serve this file's changes.)"
		}
		name := file.GetFilename()
		fmt.Fprintf(&b, "diff --git %q %q\nstatus: %s\n%s\n", "a/"+cmp.Or(file.GetPreviousFilename(), name), "b/"+name, file.GetStatus(), patch)
		return b.Len() < maxResponse
	})
	if err == nil && diff.Missing == pull.Files {
		err = &Error{Kind: TooLarge, Text: fmt.Sprintf("The diff of #%d is too large for GitHub to serve, even file by file. Attach the part to review.", pull.Number)}
	}
	diff.Text = b.String()
	return diff, err
}
