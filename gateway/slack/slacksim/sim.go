// Package slacksim is a strict Slack for tests, at the wire: Socket Mode and the
// Web API under their real host names. It shares no code or types with the
// adapter, nor with slack-go.
package slacksim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"chatbot/gateway/simtest"
)

// What the gateway signs in with, and who it then is.
const (
	BotToken = "xoxb-simulated-bot-secret"
	AppToken = "xapp-1-A0APP-simulated-app-secret"
	BotUser  = "U0BOT"

	botID  = "B0BOT"
	appID  = "A0APP"
	teamID = "T0HOME"
)

// Options shape a simulator. The zero value is the strictest Slack that is
// realistic, with its real rate limits.
type Options struct {
	// Manifest, in JSON, gives the app's scopes, events and commands. With none it has them all.
	Manifest string
	// RateScale multiplies every rate, but no burst, and NoRateLimits lifts the limits.
	RateScale    float64
	NoRateLimits bool
	// MaxBurst, if set, is the most calls that any chat method lets a client save up.
	MaxBurst int
	// NoStreams, if set, is the error with which the streaming methods fail.
	NoStreams string
	// A stream dies when it is StreamLife old, or has had nothing for StreamIdle: 5 min and 30 s.
	StreamLife, StreamIdle time.Duration
	// Latency delays every HTTP request.
	Latency time.Duration
	// AckTimeout is how long an envelope waits for its ack: 3 s.
	AckTimeout time.Duration
	// RetryDelays precede each retry of an event: 0, 200 ms and 1 s, where Slack
	// takes 0, 1 min and 5 min. So that this shortening loses no event, a retry
	// waits for a socket to open.
	RetryDelays []time.Duration
	// PingEvery is the time between WebSocket pings: 5 s.
	PingEvery time.Duration

	Leniency
}

// Leniency has a switch for each thing that Slack may or may not do. Off is the
// harder case for a client.
type Leniency struct {
	TextInRunes         bool // the limit on an edit's text counts characters, and not beside blocks
	InertPlainText      bool // mentions in plain_text notify nobody
	InertBareMentions   bool // nor does a bare @here in a markdown block
	InertCode           bool // nor do mentions in a markdown block's code
	EditsNeverUnfurl    bool // not even a link in an edit's text
	MarkdownInResponses bool // response URLs and acks take markdown blocks
	MarkdownStaysWhole  bool // a markdown block counts as one, and reads back as it was sent
	AcksOnAnySocket     bool // an ack counts on a socket other than its envelope's
	RefusesOrphans      bool // a reply to a deleted message fails, and does not land in the channel
	FastConnects        bool // apps.connections.open allows 50 calls a minute, not 1
	UsualEmojiNames     bool // 🛑 is octagonal_sign, not its alias stop_sign
	MixedStreams        bool // a stream takes text and chunks by turns
	DeletesLiveStreams  bool // a stream need not end before it is deleted
}

// Lenient has every switch on.
func Lenient() Leniency {
	return Leniency{true, true, true, true, true, true, true, true, true, true, true, true, true}
}

// object is JSON on its way out.
type object = map[string]any

// Sim is one workspace with our app installed.
type Sim struct {
	simtest.Signal
	opts    Options
	app     app
	done    chan struct{}
	serving sync.WaitGroup // sockets

	mu        sync.Mutex // guards all below, and all that they point to
	closed    bool
	serial    int
	lastTS    int64
	revoked   map[string]bool
	users     map[string]*user
	channels  map[string]*channel
	groups    map[string][]string
	uploads   map[string]*upload
	responses map[string]*responseURL
	triggers  map[string]*trigger

	files      map[string]file
	fileServer FileServer
	visits     []Visit

	tickets   map[string]bool
	sockets   []*socket
	pongs     int
	crowded   bool
	turn      int                  // picks the socket for the next envelope
	envelopes map[string]*envelope // sent and not acknowledged
	parked    []*delivery          // retries that wait for a socket
	pending   int
	lost      int

	budgets   map[string]*rate.Limiter
	penalties map[string]penalty
	down      bool
	faults    []*Fault
	holds     []*Hold
	latency   map[string]time.Duration

	calls      []simtest.Call
	sightings  []simtest.Sighting
	private    map[string][]Ephemeral
	pings      []string
	violations []string
}

var _ simtest.Chat = (*Sim)(nil)

// New serves Slack on net until the test ends.
func New(t testing.TB, net *simtest.Network, opts Options) *Sim {
	t.Helper()
	opts.RateScale = cmp.Or(opts.RateScale, 1)
	opts.AckTimeout = cmp.Or(opts.AckTimeout, ackWindow)
	opts.StreamLife, opts.StreamIdle = cmp.Or(opts.StreamLife, 5*time.Minute), cmp.Or(opts.StreamIdle, 30*time.Second)
	opts.PingEvery = cmp.Or(opts.PingEvery, 5*time.Second)
	if opts.RetryDelays == nil {
		opts.RetryDelays = []time.Duration{0, 200 * time.Millisecond, time.Second}
	}
	s := &Sim{
		opts: opts, app: install(t, opts.Manifest), done: make(chan struct{}),
		revoked: map[string]bool{}, users: map[string]*user{BotUser: {id: BotUser, name: "anvil", team: teamID, botID: botID}},
		channels: map[string]*channel{}, groups: map[string][]string{}, uploads: map[string]*upload{},
		responses: map[string]*responseURL{}, tickets: map[string]bool{}, envelopes: map[string]*envelope{},
		budgets: map[string]*rate.Limiter{}, penalties: map[string]penalty{},
		latency: map[string]time.Duration{}, private: map[string][]Ephemeral{},
		triggers: map[string]*trigger{}, files: map[string]file{},
	}
	net.Serve("slack.com", s.endpoint(s.apiRoute))
	net.Serve(fileHost, s.endpoint(s.fileRoute))
	for _, host := range []string{mirrorHost, foreignHost, signInHost} {
		net.Serve(host, s.endpoint(s.visitRoute))
	}
	net.Serve("hooks.slack.com", s.endpoint(s.responseRoute))
	net.Serve(socketHost, http.HandlerFunc(s.serveSocket))
	t.Cleanup(s.close)
	return s
}

func (s *Sim) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	close(s.done)
	s.DropSockets()
	s.serving.Wait()
}

// change locks the simulator. What it returns unlocks it and wakes those who wait.
func (s *Sim) change() (done func()) {
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.Notify()
	}
}

// after makes a change later, unless the test has ended by then.
func (s *Sim) after(delay time.Duration, change func()) *time.Timer {
	return time.AfterFunc(delay, func() {
		defer s.change()()
		if !s.closed {
			change()
		}
	})
}

func (s *Sim) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%05d", prefix, s.serial)
}

func (s *Sim) violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

// app is what the manifest grants.
type app struct {
	scopes, events, commands []string
	interactive              bool
}

// eventScopes gives the scope that each event needs.
var eventScopes = map[string]string{
	"app_mention": "app_mentions:read", "reaction_added": "reactions:read", "message.channels": "channels:history",
	"message.groups": "groups:history", "message.im": "im:history", "message.mpim": "mpim:history",
}

func install(t testing.TB, manifest string) app {
	t.Helper()
	if manifest == "" {
		all := app{commands: []string{"/anvil"}, interactive: true, scopes: []string{
			"chat:write", "commands", "files:read", "files:write", "users:read",
			"usergroups:read", "channels:read", "groups:read", "im:read", "mpim:read",
		}}
		for event, scope := range eventScopes {
			all.events, all.scopes = append(all.events, event), append(all.scopes, scope)
		}
		return all
	}
	var m struct {
		Features struct {
			Commands []struct{ Command string } `json:"slash_commands"`
		}
		OAuth struct {
			Scopes struct{ Bot []string }
		} `json:"oauth_config"`
		Settings struct {
			Subscriptions struct {
				Events []string `json:"bot_events"`
			} `json:"event_subscriptions"`
			Interactivity struct {
				Enabled bool `json:"is_enabled"`
			}
			SocketMode bool `json:"socket_mode_enabled"`
		}
	}
	if err := json.Unmarshal([]byte(manifest), &m); err != nil || !m.Settings.SocketMode {
		t.Fatalf("slacksim: the manifest must be JSON that enables Socket Mode (%v)", err)
	}
	a := app{scopes: m.OAuth.Scopes.Bot, interactive: m.Settings.Interactivity.Enabled}
	for _, event := range m.Settings.Subscriptions.Events {
		if a.may(eventScopes[event]) {
			a.events = append(a.events, event)
		}
	}
	for _, c := range m.Features.Commands {
		if a.may("commands") {
			a.commands = append(a.commands, c.Command)
		}
	}
	return a
}

func (a *app) may(scope string) bool { return slices.Contains(a.scopes, scope) }
