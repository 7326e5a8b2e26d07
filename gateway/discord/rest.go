package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/bwmarrin/discordgo"
	"github.com/cenkalti/backoff/v7"

	"chatbot/gateway"
)

const (
	apiURL      = "https://discord.com/api/v10"
	callTimeout = 30 * time.Second
	userAgent   = "DiscordBot (https://github.com/bwmarrin/discordgo, v" + discordgo.VERSION + ")"
)

// request is one call to Discord.
type request struct {
	method, path string
	// route is the method and the path without its ids and tokens. It names the
	// call in errors and, with major, in rate limits.
	route string
	major snowflake
	body  any
	file  *gateway.File
	// exempt marks the answer to an interaction, which no shared limit covers.
	exempt bool
}

// newRequest fills each %v of path. The first id is the one that Discord limits by.
func newRequest(method string, body any, path string, args ...any) request {
	route, _, _ := strings.Cut(strings.ReplaceAll(path, "%v", "*"), "?")
	r := request{method: method, path: fmt.Sprintf(path, args...), route: method + " " + route, body: body}
	if len(args) > 0 {
		r.major, _ = args[0].(snowflake)
	}
	return r
}

func get(path string, args ...any) request { return newRequest(http.MethodGet, nil, path, args...) }

func (r request) encode() (contentType string, body []byte, err error) {
	switch {
	case r.file != nil:
		// The library puts the name into a header as it is.
		name := strings.Join(strings.FieldsFunc(r.file.Name, unicode.IsControl), "_")
		return discordgo.MultipartBodyWithJSON(r.body, []*discordgo.File{
			{Name: label(name, 1024, "file"), ContentType: "application/octet-stream", Reader: strings.NewReader(r.file.Content)},
		})
	case r.body != nil:
		body, err = json.Marshal(r.body)
	}
	return "application/json", body, err
}

// rest makes calls through discordgo with its sleeping, retrying and logging off.
type rest struct {
	session   *discordgo.Session
	transport http.RoundTripper
	gate      *gate
	// revoked is closed once Discord has rejected the token, which is then never sent again.
	revoked chan struct{}
	revoke  func()
}

func newREST(token string, transport http.RoundTripper) *rest {
	revoked := make(chan struct{})
	return &rest{transport: transport, gate: newGate(), revoked: revoked, revoke: sync.OnceFunc(func() { close(revoked) }), session: &discordgo.Session{
		Token:     "Bot " + token,
		UserAgent: userAgent,
		LogLevel:  discordgo.LogError - 1,
	}}
}

// do makes one attempt, and decodes the answer into result unless that is nil.
func (c *rest) do(ctx context.Context, r request, result any) error {
	if err := c.attempt(ctx, r, result); err != nil {
		return fmt.Errorf("discord %s: %w", r.route, err)
	}
	return nil
}

func (c *rest) attempt(ctx context.Context, r request, result any) error {
	contentType, body, err := r.encode()
	if err == nil && !r.exempt {
		err = c.admit(r)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A bucket that lives for one call is never waited on and never piles up.
	seen := &witness{next: c.transport}
	answer, err := c.session.RequestWithLockedBucket(r.method, apiURL+r.path, contentType, body,
		discordgo.NewRatelimiter().LockBucket(""), 0, discordgo.WithContext(ctx), discordgo.WithClient(seen.client()))
	if seen.status >= http.StatusMultipleChoices {
		err = refusal(seen.status, seen.header, answer)
	}
	if !r.exempt {
		c.gate.observe(r, seen.header, limitOf(err))
		if seen.status == http.StatusUnauthorized {
			c.revoke()
			return errBadToken
		}
	}
	if err != nil || result == nil {
		return withoutURL(err)
	}
	return json.Unmarshal(answer, result)
}

func (c *rest) admit(r request) error {
	select {
	case <-c.revoked:
		return errBadToken
	default:
		return c.gate.admit(r)
	}
}

// patiently is do, but waits out a short rate limit.
func (c *rest) patiently(ctx context.Context, r request, result any) error {
	for patience := 6 * time.Second; ; {
		err := c.do(ctx, r, result)
		limit := limitOf(err)
		if limit == nil {
			return err
		}
		if patience -= limit.RetryAfter; patience < 0 || !sleep(ctx, limit.RetryAfter) {
			return err
		}
	}
}

// witness keeps the status and headers, which the library's results leave out.
type witness struct {
	next   http.RoundTripper
	status int
	header http.Header
}

func (w *witness) client() *http.Client {
	return &http.Client{Transport: w, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (w *witness) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := w.next.RoundTrip(r)
	if err == nil {
		w.status, w.header = answer.StatusCode, answer.Header
	}
	return answer, err
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// persist rides out a blip of about a second: it makes four attempts, and no more
// after one that Discord refused.
func persist[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	return persistUpTo(ctx, backoff.WithMaxTries(4), attempt)
}

func persistUpTo[T any](ctx context.Context, limit backoff.RetryOption, attempt func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = 100*time.Millisecond, 2.5, 10*time.Second
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := attempt()
		if refused(err) || errors.Is(err, errBadToken) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(pauses), limit)
	return result, backoff.LastError(err)
}
