package slacksim_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type args = map[string]any

// client speaks to a simulator with no SDK in between.
type client struct {
	*slacksim.Sim
	t         *testing.T
	transport *http.Transport
	ada       ids.User
	dev       ids.Channel
}

func newClient(t *testing.T, opts slacksim.Options) *client {
	net := simtest.NewNetwork(t)
	sim := slacksim.New(t, net, opts)
	return &client{sim, t, net.Transport(), sim.AddUser("Ada"), sim.AddChannel("dev")}
}

type result struct {
	Status         int
	RetryAfter     string
	Error, TS, URL string
}

func (c *client) send(url, token string, body args) (got result) {
	data, _ := json.Marshal(body)
	req, _ := http.NewRequestWithContext(c.t.Context(), http.MethodPost, url, strings.NewReader(string(data)))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return result{Status: slacksim.Hangup}
	}
	defer resp.Body.Close()
	data, _ = io.ReadAll(resp.Body)
	_ = json.Unmarshal(data, &got) // not every body is JSON
	got.Status, got.RetryAfter = resp.StatusCode, resp.Header.Get("Retry-After")
	return got
}

// call is in the channel dev, unless body names another.
func (c *client) call(method string, body args) result {
	if body["channel"] == nil {
		body["channel"] = bare(c.dev)
	}
	return c.send("https://slack.com/api/"+method, slacksim.BotToken, body)
}

type frame struct {
	Type, Reason string
	ID           string `json:"envelope_id"`
	Attempt      int    `json:"retry_attempt"`
	Payload      struct {
		EventID     string `json:"event_id"`
		TriggerID   string `json:"trigger_id"`
		ResponseURL string `json:"response_url"`
		Event       struct {
			Type, Subtype, TS string
			BotID             string `json:"bot_id"`
		}
	}
}

type socket struct {
	*websocket.Conn
	t *testing.T
}

// dial returns once Slack has said hello.
func (c *client) dial() socket {
	c.t.Helper()
	url := c.send("https://slack.com/api/apps.connections.open", slacksim.AppToken, nil).URL
	conn, resp, err := (&websocket.Dialer{Proxy: c.transport.Proxy, TLSClientConfig: c.transport.TLSClientConfig}).Dial(url, nil)
	if err != nil {
		c.t.Fatal(err)
	}
	resp.Body.Close()
	c.t.Cleanup(func() { conn.Close() })
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	k := socket{conn, c.t}
	equal(c.t, "first frame", k.next().Type, "hello")
	return k
}

func (k socket) next() (f frame) {
	k.t.Helper()
	if err := k.ReadJSON(&f); err != nil {
		k.t.Fatal(err)
	}
	return f
}

func (k socket) ack(f frame) frame {
	k.t.Helper()
	if err := k.WriteJSON(args{"envelope_id": f.ID}); err != nil {
		k.t.Fatal(err)
	}
	return f
}

func (c *client) awaitViolation(text string) {
	c.t.Helper()
	simtest.Await(c.t, c, text, func() bool { return strings.Contains(strings.Join(c.Violations(), "\n"), text) })
}

func bare[ID ~string](id ID) string { return strings.TrimPrefix(string(id), "slack:") }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
