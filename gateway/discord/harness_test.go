package discord

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	errStoreDown = errors.New("the store is down")
	fast         = discordsim.Options{Unlimited: true}
	// lenient takes the other side of every point that Discord leaves open.
	lenient = discordsim.Options{
		Unlimited: true, SeparateEditLimit: true, QuietEdits: true, KeepWhitespace: true, NamesInCodePoints: true,
		FlagStopsFetch: true, BlocksEndAtLine: true, BareStopEmoji: true, LoserGetsUnknown: true, OneSessionHears: true,
	}
	specs = []gateway.CommandSpec{
		{Name: "ask", Summary: "Ask a question", Argument: "Your Question"},
		{Name: "status", Summary: strings.Repeat("long ", 40)},
		{Name: "repo", Summary: "Pick a repository", Argument: "name", Optional: true},
	}
)

// world is a simulated Discord, with the ledger, handler and log of the adapters on it.
type world struct {
	*discordsim.Sim
	t       *testing.T
	net     *simtest.Network
	core    *core
	ann     ids.User
	general ids.Channel
	groups  []ids.Group
}

func newWorld(t *testing.T, opts discordsim.Options) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, net: simtest.NewNetwork(t), core: &core{values: map[string]string{}, follows: map[ids.Thread]bool{}}}
	w.Sim = discordsim.New(t, w.net, opts)
	w.ann, w.general = w.AddUser("Ann"), w.AddChannel("general")
	t.Cleanup(func() {
		if found := w.Violations(); len(found) > 0 {
			t.Errorf("violations: %q", found)
		}
		if log := w.core.logged(); strings.Contains(log, w.Token()) || strings.Contains(log, "interaction-token") {
			t.Errorf("a token is in the log:\n%s", log)
		} else if t.Failed() {
			t.Log(log)
		}
	})
	return w
}

// eitherWay runs a test under both readings of Discord's documentation.
func eitherWay(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for name, opts := range map[string]discordsim.Options{"strict": fast, "lenient": lenient} {
		t.Run(name, func(t *testing.T) { test(t, newWorld(t, opts)) })
	}
}

func (w *world) config() Config {
	return Config{
		Token: w.Token(), Commands: specs, Groups: w.groups, Ledger: w.core, Transport: w.net.Transport(),
		Log: slog.New(slog.NewTextHandler(w.core, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
}

func (w *world) platform() *Platform {
	w.t.Helper()
	p, err := New(w.t.Context(), w.config())
	w.check(err)
	return p
}

// replica is an adapter whose Run is under way.
type replica struct {
	*Platform
	// wait returns what Run did, and stop ends it first.
	wait, stop func() error
}

func (w *world) launch() replica {
	w.t.Helper()
	return w.launchWith(w.core)
}

func (w *world) launchWith(h gateway.Handler) replica {
	w.t.Helper()
	p, ended := w.platform(), make(chan error, 1)
	ctx, cancel := context.WithCancel(w.t.Context())
	go func() { ended <- p.Run(ctx, h) }()
	wait := sync.OnceValue(func() error { return <-ended })
	w.t.Cleanup(func() { _ = wait() })
	return replica{p, wait, func() error { cancel(); return wait() }}
}

// start launches a replica and waits until it is connected.
func (w *world) start() replica {
	w.t.Helper()
	const line = "msg=\"connected to Discord"
	before := strings.Count(w.core.logged(), line)
	r := w.launch()
	simtest.Await(w.t, w.core, "a connection", func() bool { return strings.Count(w.core.logged(), line) > before })
	return r
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	simtest.Await(w.t, w, what, done)
}

func (w *world) awaitLog(text string) {
	w.t.Helper()
	simtest.Await(w.t, w.core, "the log to say "+text, func() bool { return strings.Contains(w.core.logged(), text) })
}

func (w *world) awaitPrivate(to ids.User, want ...gateway.Reply) {
	w.t.Helper()
	w.await("private replies", func() bool { return len(w.Private(to)) >= len(want) })
	if got := w.Private(to); !slices.EqualFunc(got, want, func(g string, w gateway.Reply) bool { return g == string(w) }) {
		w.t.Errorf("private replies = %q, want %q", got, want)
	}
}

func (w *world) count(kind string) (n int) {
	for _, call := range w.Calls() {
		if call.Kind == kind {
			n++
		}
	}
	return n
}

// question is a thread that its first post has yet to start.
func (w *world) question() ids.Thread { return w.Mention(w.ann, w.general, "why?").Thread }

func to(thread ids.Thread) gateway.Destination {
	return gateway.Destination{Thread: thread, Title: "title", Nonce: rand.Text()[:25]}
}

func (w *world) post(p gateway.Poster, in ids.Thread, post gateway.Post) ids.Message {
	w.t.Helper()
	id, err := p.Create(w.t.Context(), to(in), post)
	w.check(err)
	return id
}

// heard waits for n events of a type, and returns all there are.
func heard[Event any](w *world, n int) (events []Event) {
	w.t.Helper()
	simtest.Await(w.t, w.core, "events", func() bool {
		w.core.mu.Lock()
		defer w.core.mu.Unlock()
		events = nil
		for _, e := range w.core.events {
			if e, ok := e.(Event); ok {
				events = append(events, e)
			}
		}
		return len(events) >= n
	})
	return events
}

// message waits for the handler to be given a message.
func (w *world) message(sent simtest.Sent) gateway.Message {
	w.t.Helper()
	for n := 1; ; n++ {
		if m := heard[gateway.Message](w, n)[n-1]; m.ID == sent.ID {
			return m
		}
	}
}

// texts lists the messages passed so far, in one thread or, with "", in all.
func (w *world) texts(in ids.Thread) (texts []string) {
	for _, m := range heard[gateway.Message](w, 0) {
		if in == "" || m.Thread == in {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// core stands in for the rest of the program. It follows the threads that it has had a message in.
type core struct {
	simtest.Signal
	mu      sync.Mutex // guards all below
	events  []any
	follows map[ids.Thread]bool
	react   func(ctx context.Context, event any) (gateway.Reply, error)
	form    *gateway.Form
	// down fails the handler and the ledger alike.
	down   error
	values map[string]string
	spent  []gateway.Budget
	log    strings.Builder
}

func (c *core) locked(do func()) {
	defer c.Notify()
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *core) on(react func(context.Context, any) (gateway.Reply, error)) {
	c.locked(func() { c.react = react })
}

func (c *core) always(reply gateway.Reply, err error) {
	c.on(func(context.Context, any) (gateway.Reply, error) { return reply, err })
}

func (c *core) take(ctx context.Context, event any) (reply gateway.Reply, err error) {
	var react func(context.Context, any) (gateway.Reply, error)
	c.locked(func() { react, err = c.react, c.down })
	if react != nil && err == nil {
		reply, err = react(ctx, event)
	}
	if err == nil {
		c.locked(func() {
			c.events = append(c.events, event)
			if m, ok := event.(gateway.Message); ok {
				c.follows[m.Thread] = true
			}
		})
	}
	return reply, err
}

func (c *core) Follows(_ context.Context, thread ids.Thread) (follows bool, err error) {
	c.locked(func() { follows, err = c.follows[thread] && c.down == nil, c.down })
	return follows, err
}

func (c *core) OnMessage(ctx context.Context, e gateway.Message) (gateway.Reply, error) {
	return c.take(ctx, e)
}

func (c *core) OnCommand(ctx context.Context, e gateway.Command) (gateway.Reply, error) {
	return c.take(ctx, e)
}

func (c *core) OnClick(ctx context.Context, e gateway.Click) (gateway.Reply, error) {
	return c.take(ctx, e)
}

func (c *core) OnStop(ctx context.Context, e gateway.StopReaction) (gateway.Reply, error) {
	return c.take(ctx, e)
}

// formClick tells the calls of OnFormClick from those of OnClick.
type formClick gateway.Click

func (c *core) OnFormClick(ctx context.Context, e gateway.Click) (form *gateway.Form, _ gateway.Reply, _ error) {
	c.locked(func() { form = c.form })
	reply, err := c.take(ctx, formClick(e))
	return form, reply, err
}

func (c *core) OnSubmit(ctx context.Context, e gateway.Submission) (gateway.Reply, error) {
	return c.take(ctx, e)
}

func (c *core) Recall(_ context.Context, key string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down != nil {
		return "", c.down
	}
	return c.values[key], nil
}

func (c *core) Remember(_ context.Context, key, value string, _ time.Duration) (err error) {
	c.locked(func() {
		if err = c.down; err == nil {
			c.values[key] = value
		}
	})
	return err
}

func (c *core) Spend(_ context.Context, budgets ...gateway.Budget) (err error) {
	c.locked(func() { c.spent, err = append(c.spent, budgets...), c.down })
	return err
}

func (c *core) Write(line []byte) (int, error) {
	c.locked(func() { c.log.Write(line) })
	return len(line), nil
}

func (c *core) logged() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.String()
}
