package github

import (
	"context"

	gh "github.com/google/go-github/v94/github"

	"chatbot/internal/checkup"
)

// Checkup tries what the commands read. GitHub tells what a token may write only by
// refusing a write, so that is not tried.
func (c *Client) Checkup(ctx context.Context) (found checkup.Findings) {
	if !c.HasToken {
		found.Warn("it is on %s, but nothing can be written there: set GITHUB_TOKEN", c.Host)
		return found
	}
	_, _, err := call(ctx, c, action{"list the issues", "Issues: read"}, func() ([]*gh.Issue, *gh.Response, error) {
		return c.api.Issues.ListByRepo(ctx, c.Owner, c.Name, nil)
	})
	if err == nil {
		_, _, err = call(ctx, c, action{"list the pull requests", "Pull requests: read"}, func() ([]*gh.PullRequest, *gh.Response, error) {
			return c.api.PullRequests.List(ctx, c.Owner, c.Name, nil)
		})
	}
	found.Judge(err, "GITHUB_TOKEN can read its issues and pull requests; whether it may write shows at the first write")
	return found
}
