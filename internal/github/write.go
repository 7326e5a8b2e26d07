package github

import (
	"context"
	"fmt"
	"strings"
	"time"

	gh "github.com/google/go-github/v94/github"
)

// The most characters that GitHub takes.
const (
	MaxTitle = 256
	MaxBody  = 65536
)

const (
	maxSends = 3
	// skew allows for GitHub's clock being behind ours.
	skew = time.Hour
)

// Marker is the line by which a write is found again. GitHub does not display it.
func Marker(id string) string { return "<!-- chatbot:" + id + " -->" }

// Write is something to be written exactly once.
type Write struct {
	// Body holds the Marker of ID.
	ID, Title, Body string
	// Since is no later than the first attempt.
	Since time.Time
	// Again says that an earlier call may have written it.
	Again bool
	// Before runs ahead of each attempt, and an error of its own ends them. It is
	// where the caller stores that the next call must say Again.
	Before func() error
}

// Written is where a write ended up.
type Written struct {
	Number int
	URL    string
}

// once sends a write unless an earlier attempt is found. Not finding one counts only
// when it has had time to take effect. If the error is Unclear, the write may exist.
func (c *Client) once(ctx context.Context, w Write, find, send func() (Written, error)) (Written, error) {
	var failure error
	for sends := 0; ; sends++ {
		if w.Again || sends > 0 {
			found, err := find()
			if err == nil && found.URL == "" {
				if err = sleep(ctx, c.settle); err == nil {
					found, err = find()
				}
			}
			if err != nil {
				return found, unsure(err)
			}
			if found.URL != "" {
				return found, nil
			}
		}
		if sends == maxSends {
			return Written{}, failure
		}
		if err := w.Before(); err != nil {
			return Written{}, err
		}
		var sent Written
		if sent, failure = send(); !is(failure, Unclear) {
			return sent, failure
		}
	}
}

func unsure(err error) error {
	text := "It may or may not have been written, and GitHub could not be asked which."
	if e, ok := err.(*Error); ok { //nolint:errorlint // this package does not wrap its own
		text += " " + e.Text
	}
	return &Error{Kind: Unclear, Text: text, Cause: err}
}

// Comment adds a comment to an issue or a pull request.
func (c *Client) Comment(ctx context.Context, number int, w Write) (Written, error) {
	a := action{fmt.Sprint("comment on #", number), "Issues and Pull requests: write"}
	return c.once(ctx, w, func() (found Written, err error) {
		err = c.comments(ctx, a, number, &gh.IssueListCommentsOptions{Since: new(w.Since.Add(-skew))}, func(comment *gh.IssueComment) bool {
			if strings.Contains(comment.GetBody(), Marker(w.ID)) {
				found = Written{number, comment.GetHTMLURL()}
			}
			return found.URL == ""
		})
		return found, err
	}, func() (Written, error) {
		comment, _, err := call(ctx, c, a, func() (*gh.IssueComment, *gh.Response, error) {
			return c.api.Issues.CreateComment(ctx, c.Owner, c.Name, number, gh.IssueCommentRequest{Body: w.Body})
		})
		return Written{number, comment.GetHTMLURL()}, err
	})
}

// CreateIssue opens an issue.
func (c *Client) CreateIssue(ctx context.Context, w Write) (Written, error) {
	a := action{"create an issue", "Issues: write"}
	return c.once(ctx, w, func() (found Written, err error) {
		// Not the search API: its index lags.
		since := w.Since.Add(-skew)
		opts := &gh.IssueListByRepoOptions{State: "all", Sort: "created", Direction: "desc", Since: since}
		err = each(ctx, c, a, &opts.ListOptions, func() ([]*gh.Issue, *gh.Response, error) {
			return c.api.Issues.ListByRepo(ctx, c.Owner, c.Name, opts)
		}, func(issue *gh.Issue) bool {
			if strings.Contains(issue.GetBody(), Marker(w.ID)) {
				found = Written{issue.GetNumber(), issue.GetHTMLURL()}
			}
			return found.URL == "" && issue.GetCreatedAt().After(since)
		})
		return found, err
	}, func() (Written, error) {
		issue, _, err := call(ctx, c, a, func() (*gh.Issue, *gh.Response, error) {
			return c.api.Issues.Create(ctx, c.Owner, c.Name, gh.CreateIssueRequest{Title: w.Title, Body: &w.Body})
		})
		return Written{issue.GetNumber(), issue.GetHTMLURL()}, err
	})
}

// OpenPull opens a draft pull request from a branch that was made for it, and is all
// the marker that it needs.
func (c *Client) OpenPull(ctx context.Context, branch, into string, w Write) (Written, error) {
	a := action{"open a draft pull request", "Pull requests: write"}
	return c.once(ctx, w, func() (Written, error) {
		pulls, _, err := call(ctx, c, a, func() ([]*gh.PullRequest, *gh.Response, error) {
			return c.api.PullRequests.List(ctx, c.Owner, c.Name, &gh.PullRequestListOptions{State: "all", Head: c.Owner + ":" + branch})
		})
		for _, pull := range pulls {
			if pull.GetHead().GetRef() == branch {
				return Written{pull.GetNumber(), pull.GetHTMLURL()}, nil
			}
		}
		return Written{}, err
	}, func() (Written, error) {
		pull, _, err := call(ctx, c, a, func() (*gh.PullRequest, *gh.Response, error) {
			return c.api.PullRequests.Create(ctx, c.Owner, c.Name, gh.CreatePullRequest{Title: &w.Title, Body: &w.Body, Head: branch, Base: into, Draft: new(true)})
		})
		return Written{pull.GetNumber(), pull.GetHTMLURL()}, err
	})
}
