package slack_test

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"chatbot/gateway"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// world is a simulated Slack with one person, one channel and the adapter. It
// is also the adapter's handler and its log.
type world struct {
	*slacksim.Sim
	t        *testing.T
	config   slack.Config
	platform *slack.Platform
	ada      ids.User
	dev      ids.Channel

	mu          sync.Mutex // guards all below
	answer      func(ctx context.Context, text string) (gateway.Reply, error)
	followed    []ids.Thread
	messages    []gateway.Message
	commands    []gateway.Command
	clicks      []gateway.Click
	form        *gateway.Form
	formClicks  []gateway.Click
	submissions []gateway.Submission
	storeDown   bool
	stops       []gateway.StopReaction
	log         strings.Builder
}

// newWorld fails the test at its end for any violation, or any secret in the log.
func newWorld(t *testing.T, opts slacksim.Options) *world {
	t.Helper()
	if opts.Manifest == "" {
		opts.Manifest = slack.Manifest()
	}
	net := simtest.NewNetwork(t)
	w := &world{Sim: slacksim.New(t, net, opts), t: t}
	w.ada, w.dev = w.AddUser("Ada"), w.AddChannel("dev")
	w.config = slack.Config{
		BotToken: slacksim.BotToken, AppToken: slacksim.AppToken, Transport: net.Transport(),
		Log: slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	t.Cleanup(func() {
		equal(t, "violations", w.Violations(), nil)
		if strings.Contains(w.logged(), "secret") {
			t.Errorf("a secret is in the log:\n%s", w.logged())
		}
	})
	return w
}

func (w *world) signIn() *world {
	w.t.Helper()
	var err error
	w.platform, err = slack.New(w.t.Context(), w.config)
	check(w.t, err)
	return w
}

func (w *world) listen() *world {
	w.t.Helper()
	return w.signIn().run()
}

func (w *world) run() *world {
	w.t.Helper()
	platform, sockets := w.platform, w.Sockets()
	ended := make(chan error, 1)
	go func() { ended <- platform.Run(w.t.Context(), w) }()
	w.t.Cleanup(func() { check(w.t, <-ended) })
	w.await("a socket", func() bool { return w.Sockets() > sockets })
	return w
}

// inBothSlacks runs a test under both settings of all that is unverified.
func inBothSlacks(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for name, leniency := range map[string]slacksim.Leniency{"strict": {}, "lenient": slacksim.Lenient()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, slacksim.Options{Leniency: leniency, NoRateLimits: true}).listen())
		})
	}
}

func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	simtest.Await(w.t, w, what, done)
}

func (w *world) settle() {
	w.t.Helper()
	w.await("every ack", func() bool { return w.Pending() == 0 })
}

func (w *world) awaitLog(text string) {
	w.t.Helper()
	w.await("the log to say "+text, func() bool { return strings.Contains(w.logged(), text) })
}

func (w *world) awaitPrivate(n int) []slacksim.Ephemeral {
	w.t.Helper()
	w.await("a private reply", func() bool { return len(w.Private(w.ada)) >= n })
	return w.Ephemerals(w.ada)
}

func (w *world) count(kind string) int {
	return len(slices.DeleteFunc(w.Calls(), func(c simtest.Call) bool { return c.Kind != kind }))
}

func (w *world) post(in ids.Thread, post gateway.Post) simtest.Post {
	w.t.Helper()
	id, err := w.platform.Create(w.t.Context(), gateway.Destination{Thread: in, Nonce: "n-0"}, post)
	check(w.t, err)
	posts := w.Posts(in)
	equal(w.t, "the new post's id", posts[len(posts)-1].ID, id)
	return posts[len(posts)-1]
}

func (w *world) card(in ids.Thread) simtest.Button {
	w.t.Helper()
	return w.post(in, gateway.Post{Buttons: []gateway.Button{{Label: "Allow", Action: "allow:1"}}}).Buttons[0]
}

func (w *world) Write(line []byte) (int, error) {
	defer w.Notify()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

func (w *world) logged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.String()
}

func (w *world) answerWith(answer func(ctx context.Context, text string) (gateway.Reply, error)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answer = answer
}

func (w *world) replyWith(reply gateway.Reply, err error) {
	w.answerWith(func(context.Context, string) (gateway.Reply, error) { return reply, err })
}

func (w *world) breakStore() {
	w.replyWith("never shown", errStore)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.storeDown = true
}

func (w *world) follow(thread ids.Thread) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.followed = append(w.followed, thread)
}

func (w *world) Follows(_ context.Context, thread ids.Thread) (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.storeDown {
		return false, errStore
	}
	return slices.Contains(w.followed, thread), nil
}

func (w *world) OnMessage(ctx context.Context, m gateway.Message) (gateway.Reply, error) {
	return hear(ctx, w, &w.messages, m, m.Text)
}

func (w *world) OnCommand(ctx context.Context, c gateway.Command) (gateway.Reply, error) {
	return hear(ctx, w, &w.commands, c, c.Text)
}

func (w *world) OnClick(ctx context.Context, c gateway.Click) (gateway.Reply, error) {
	return hear(ctx, w, &w.clicks, c, string(c.Action))
}

func (w *world) OnStop(ctx context.Context, s gateway.StopReaction) (gateway.Reply, error) {
	return hear(ctx, w, &w.stops, s, "")
}

func (w *world) OnFormClick(ctx context.Context, c gateway.Click) (*gateway.Form, gateway.Reply, error) {
	reply, err := hear(ctx, w, &w.formClicks, c, string(c.Action))
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.form, reply, err
}

func (w *world) OnSubmit(ctx context.Context, s gateway.Submission) (gateway.Reply, error) {
	return hear(ctx, w, &w.submissions, s, string(s.Action))
}

func hear[E any](ctx context.Context, w *world, list *[]E, event E, text string) (gateway.Reply, error) {
	w.mu.Lock()
	*list = append(*list, event)
	answer := w.answer
	w.mu.Unlock()
	w.Notify()
	if answer == nil {
		return "", nil
	}
	return answer(ctx, text)
}

func heard[E any](w *world, list *[]E) []E {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(*list)
}

// settled returns what the handler has heard, once every event is acknowledged.
func settled[E any](w *world, list *[]E) []E {
	w.t.Helper()
	w.settle()
	return heard(w, list)
}

// texts lists the messages heard, counting those delivered twice in a row once.
func (w *world) texts() (texts []string) {
	w.t.Helper()
	for _, m := range settled(w, &w.messages) {
		texts = append(texts, m.Text)
	}
	return slices.Compact(texts)
}

func (w *world) origin(in ids.Channel) gateway.Origin {
	return gateway.Origin{From: gateway.Person{ID: w.ada, Name: "Ada"}, Channel: in, Direct: in == w.DMChannel(w.ada)}
}

func bare[ID ~string](id ID) string { return strings.TrimPrefix(string(id), "slack:") }

func tsOf(id ids.Message) string { return string(id[strings.LastIndex(string(id), ":")+1:]) }

func on(method string) slacksim.Match { return slacksim.Match{Method: method} }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// says checks that an error has each of the words, and no secret.
func says(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want an error with %q and no secret", err, word)
		}
	}
}
