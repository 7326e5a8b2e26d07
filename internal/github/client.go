package github

import (
	"cmp"
	"context"
	"net/http"
	"time"

	gh "github.com/google/go-github/v94/github"
)

const (
	callTimeout = 30 * time.Second
	// maxResponse bounds any one answer, and so a diff.
	maxResponse = 16 << 20
	// A rate limit that ends within maxWait is waited out, maxWaits times for one call.
	maxWait  = time.Minute
	maxWaits = 3
	pageSize = 100
	// defaultSettle outlasts the 10 seconds after which GitHub ends a request.
	defaultSettle = 15 * time.Second
)

// Config is how to reach GitHub.
type Config struct {
	// Token is sent to TokenHost and to no other host.
	Token, TokenHost string
	// Transport is nil for the default.
	Transport http.RoundTripper
	// Settle is how long an unanswered write may yet take effect. Zero means 15 seconds.
	Settle time.Duration
}

// Client reaches one repository. Every error of GitHub's is an [*Error]. It is safe
// for concurrent use.
type Client struct {
	Repo
	// HasToken is set if it signs in, as writing needs.
	HasToken bool

	api    *gh.Client
	settle time.Duration
}

// New returns the client of a repository.
func New(repo Repo, cfg Config) (*Client, error) {
	c := &Client{Repo: repo, HasToken: cfg.Token != "" && cfg.TokenHost == repo.Host, settle: cmp.Or(cfg.Settle, defaultSettle)}
	options := []gh.ClientOptionsFunc{
		gh.WithUserAgent("chatbot"), gh.WithURLs(new(repo.api()), new(repo.api())),
		gh.WithTransport(bounded{cmp.Or(cfg.Transport, http.DefaultTransport)}), gh.WithTimeout(callTimeout),
	}
	if c.HasToken {
		options = append(options, gh.WithAuthToken(cfg.Token))
	}
	var err error
	c.api, err = gh.NewClient(options...)
	return c, err
}

// bounded keeps an answer within maxResponse, and within its repository: an issue that was
// transferred redirects into another, and go-github follows any redirect that has an address.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
		response.Header.Del("Location")
	}
	return response, err
}

// call makes one request. It waits out a short rate limit, which refuses a request whole.
func call[T any](ctx context.Context, c *Client, a action, do func() (T, *gh.Response, error)) (T, *gh.Response, error) {
	for waits := 0; ; waits++ {
		value, response, err := do()
		if err == nil {
			return value, response, nil
		}
		failure := c.explain(a, err)
		if failure.Kind != RateLimited || failure.Wait > maxWait || waits == maxWaits || sleep(ctx, failure.Wait) != nil {
			return value, response, failure
		}
	}
}

// each passes on the items of a list, page after page, until take returns false.
func each[T any](ctx context.Context, c *Client, a action, page *gh.ListOptions, list func() ([]T, *gh.Response, error), take func(T) bool) error {
	for page.PerPage = pageSize; ; {
		items, response, err := call(ctx, c, a, list)
		if err != nil {
			return err
		}
		for _, item := range items {
			if !take(item) {
				return nil
			}
		}
		if response.NextPage <= page.Page {
			return nil
		}
		page.Page = response.NextPage
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
