package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v94/github"
)

// Kind is the cause of a failure.
type Kind int

// The kinds. After any but Unclear, it is certain that the call changed nothing.
const (
	Unclear Kind = iota
	OtherRepo
	BadToken
	Forbidden
	NotFound
	RateLimited
	TooLarge
	Rejected
)

// Error is a failure, worded for people in chat.
type Error struct {
	Kind Kind
	Text string
	// Wait is how long a rate limit has still to run.
	Wait time.Duration
	// Cause is for the log.
	Cause error
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return e.Text
	}
	return e.Text + " (" + e.Cause.Error() + ")"
}

func (e *Error) Unwrap() error { return e.Cause }

func is(err error, kind Kind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == kind
}

// action says what a call is for, and what a fine-grained token needs for it.
type action struct{ verb, permission string }

// explain words the failure of a call.
func (c *Client) explain(a action, err error) *Error {
	fail := func(kind Kind, format string, args ...any) *Error {
		return &Error{Kind: kind, Cause: err, Text: fmt.Sprintf("Could not %s in %s: ", a.verb, c.Repo) + fmt.Sprintf(format, args...)}
	}
	limited := func(which string, wait time.Duration) *Error {
		wait = max(wait, time.Second)
		e := fail(RateLimited, "GitHub's %s is reached. Try again in %s.", which, (wait + time.Second/2).Round(time.Second))
		if e.Wait = wait; !c.HasToken {
			e.Text += " With a GITHUB_TOKEN the limit is higher."
		}
		return e
	}
	var (
		primary   *gh.RateLimitError
		secondary *gh.AbuseRateLimitError
		moved     *gh.RedirectionError
		huge      *http.MaxBytesError
		refusal   *gh.ErrorResponse
	)
	switch {
	case errors.As(err, &primary):
		return limited("hourly rate limit", time.Until(primary.Rate.Reset.Time))
	case errors.As(err, &secondary):
		return limited("secondary rate limit", cmp.Or(secondary.GetRetryAfter(), time.Minute))
	case errors.As(err, &moved):
		return fail(OtherRepo, "it has moved to another repository, or the repository has a new name that the operator must configure.")
	case errors.As(err, &huge):
		return fail(TooLarge, "GitHub's answer is over %d MiB.", huge.Limit>>20)
	case !errors.As(err, &refusal):
		return fail(Unclear, "GitHub could not be reached, or did not answer.")
	}

	header, said := refusal.Response.Header, words(refusal)
	switch status := refusal.Response.StatusCode; {
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout:
		return fail(Unclear, "GitHub failed with status %d.", status)
	case status == http.StatusTooManyRequests || status == http.StatusForbidden && strings.Contains(said, "secondary rate limit"):
		seconds, _ := strconv.Atoi(header.Get("Retry-After"))
		return limited("secondary rate limit", cmp.Or(time.Duration(seconds)*time.Second, time.Minute))
	case status == http.StatusUnauthorized && c.HasToken:
		return fail(BadToken, "GitHub does not accept GITHUB_TOKEN, which may have expired. Tell the operator.")
	case status == http.StatusUnauthorized:
		return fail(BadToken, "%s needs a GITHUB_TOKEN, and the gateway has none for it.", c.Host)
	case status == http.StatusNotAcceptable:
		return fail(TooLarge, "it is too large for GitHub to serve.")
	case status != http.StatusForbidden && status != http.StatusNotFound:
		return fail(Rejected, "GitHub said “%s”.", said)
	case status == http.StatusForbidden && strings.Contains(said, "not accessible by"):
		return fail(Forbidden, "GITHUB_TOKEN lacks the permission “%s”. Tell the operator.", a.permission)
	case status == http.StatusForbidden:
		return fail(Forbidden, "GitHub said “%s”.", said)
	case lacksScope(header):
		// GitHub hides from a classic token all that its scopes do not cover.
		return fail(Forbidden, "GitHub finds no such thing, and GITHUB_TOKEN lacks the scope “repo”, which writing and private repositories need. Tell the operator.")
	case c.HasToken:
		return fail(NotFound, "GitHub finds no such thing (404). Check the number, and that GITHUB_TOKEN covers this repository.")
	default:
		return fail(NotFound, "GitHub finds no such thing (404). If the repository is private, the gateway needs a GITHUB_TOKEN for %s.", c.Host)
	}
}

// lacksScope reports whether the token is a classic one without the scope "repo".
func lacksScope(header http.Header) bool {
	scopes := header.Values("X-OAuth-Scopes")
	return len(scopes) > 0 && !strings.Contains(", "+scopes[0]+",", " repo,")
}

func words(refusal *gh.ErrorResponse) string {
	var said strings.Builder
	said.WriteString(cmp.Or(refusal.Message, refusal.Response.Status))
	for _, detail := range refusal.Errors {
		said.WriteString(": " + cmp.Or(detail.Message, detail.Field+" is "+detail.Code))
	}
	return fmt.Sprintf("%.200s", strings.TrimSuffix(said.String(), "."))
}
