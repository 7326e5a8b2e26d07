package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"chatbot/gateway"
)

const (
	callTimeout = 30 * time.Second
	maxResponse = 32 << 20
	// defaultWait applies when Slack says to slow down but not for how long.
	defaultWait = 5 * time.Second

	connectMethod = "apps.connections.open"
	connectBurst  = 5
	connectEvery  = 10 * time.Second
)

// webClient carries every HTTP request, and makes up for what slack-go leaves
// out: a time-out, a check of "ok", errors free of secret addresses, a brake on
// reconnecting, and a memory of rate limits.
type webClient struct {
	http     *http.Client
	token    string
	log      *slog.Logger
	connects *rate.Limiter
	// waits holds when a limited method may next be called.
	waits *gateway.Cache[string, time.Time]
	// refusedToken signals that a call was refused for its token.
	refusedToken chan struct{}
}

func newWebClient(transport *http.Transport, token string, log *slog.Logger) *webClient {
	return &webClient{
		http: &http.Client{
			Transport: transport,
			Timeout:   callTimeout,
			// The token travels in the body, which a redirect would carry to any host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		token:    token,
		log:      log,
		connects: rate.NewLimiter(rate.Every(connectEvery), connectBurst),
		waits:    gateway.NewCache[string, time.Time](64, time.Hour),

		refusedToken: make(chan struct{}, 1),
	}
}

// Do returns a response only if the request succeeded.
func (c *webClient) Do(req *http.Request) (*http.Response, error) {
	method, isAPI := strings.CutPrefix(req.URL.String(), slackapi.APIURL)
	method, _, _ = strings.Cut(method, "?")
	if isAPI {
		if err := c.admit(req.Context(), method); err != nil {
			return nil, err
		}
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponse))
	if err = errors.Join(err, resp.Body.Close()); err != nil {
		return nil, err
	}
	if err := verdict(resp, body, isAPI); err != nil {
		if isAPI {
			c.learn(method, err)
		}
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// learn notes what a method's failure means for other calls.
func (c *webClient) learn(method string, err error) {
	if limit, ok := errors.AsType[*slackapi.RateLimitedError](err); ok && !pacedByCaller(method) {
		c.waits.Put(method, time.Now().Add(limit.RetryAfter))
	}
	if botToken.blame(err) != nil {
		select {
		case c.refusedToken <- struct{}{}:
		default:
		}
	}
}

// withoutURL is for errors that may be logged: response, upload and download URLs are credentials.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// pacedByCaller picks out the writes that have a [gateway.Budget].
func pacedByCaller(method string) bool {
	return method != "chat.postEphemeral" && strings.HasPrefix(method, "chat.") || strings.Contains(method, "Upload")
}

func (c *webClient) admit(ctx context.Context, method string) error {
	if until, _ := c.waits.Get(method); time.Now().Before(until) {
		return &slackapi.RateLimitedError{RetryAfter: time.Until(until)}
	}
	if method != connectMethod || c.connects.Allow() {
		return nil
	}
	// slack-go redials at once when Slack accepts a socket and then closes it.
	c.log.WarnContext(ctx, "Slack keeps closing the socket, or refusing one: unless it is down, check that Socket Mode is on, and that the app has at most 10 connections")
	return c.connects.Wait(ctx)
}

func verdict(resp *http.Response, body []byte, isAPI bool) error {
	var result struct {
		OK    bool   `json:"ok"`
		Error string `json:"error"`
	}
	malformed := json.Unmarshal(body, &result)
	switch {
	case resp.StatusCode == http.StatusTooManyRequests, result.Error == "ratelimited", result.Error == "rate_limited":
		wait := defaultWait
		if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil && seconds > 0 {
			wait = time.Duration(seconds) * time.Second
		}
		return &slackapi.RateLimitedError{RetryAfter: wait}
	case resp.StatusCode != http.StatusOK:
		// Not a StatusCodeError: slack-go stops reconnecting for good after one 404.
		return fmt.Errorf("HTTP status %d", resp.StatusCode)
	case result.Error != "":
		return slackapi.SlackErrorResponse{Err: result.Error}
	case isAPI && malformed != nil:
		return fmt.Errorf("unreadable response: %w", malformed)
	case isAPI && !result.OK:
		return errors.New("failed with no reason given")
	}
	return nil
}

// page is one response of conversations.replies or conversations.history.
type page struct {
	Messages []message `json:"messages"`
	Metadata struct {
		NextCursor string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// read bypasses slack-go's types, which reject a whole page for one element
// that they do not know in another app's post.
func read[T any](ctx context.Context, c *webClient, method string, args url.Values) (T, error) {
	var got T
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, slackapi.APIURL+method+"?"+args.Encode(), nil)
	if err != nil {
		return got, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	resp, err := c.Do(req)
	if err != nil {
		return got, err
	}
	body, err := io.ReadAll(resp.Body)
	if err = errors.Join(err, resp.Body.Close()); err != nil {
		return got, err
	}
	return got, decodeLoosely(body, &got)
}

// respond posts to a response URL. slack-go's own call would put the URL in its errors.
func (c *webClient) respond(ctx context.Context, responseURL string, response *slackapi.WebhookMessage) error {
	body, err := json.Marshal(response)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, responseURL, bytes.NewReader(body))
	if err != nil {
		return errors.New("malformed response URL")
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.Do(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}
