package terminal

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience is waited out only by a test that fails.
const patience = 30 * time.Second

// core stands in for the rest of the program. A message makes it busy, and the
// test makes its posts.
type core struct {
	gateway.Handler
	t          *testing.T
	platform   *Platform
	events     chan string
	interrupts chan os.Signal
	busy       atomic.Bool
	made       int
	cancel     context.CancelFunc
	done       chan struct{}
	err        error // of Run, once done
}

func start(t *testing.T, in io.Reader, out io.Writer) *core {
	c := &core{t: t, events: make(chan string, 16), interrupts: make(chan os.Signal, 1), done: make(chan struct{})}
	c.platform = New(Config{
		In: in, Out: out, Interrupts: c.interrupts, Name: "Ann",
		Busy: func(context.Context, ids.Thread) (bool, error) { return c.busy.Load(), nil },
	})
	ctx, cancel := context.WithCancel(t.Context())
	c.cancel = cancel
	go func() {
		defer close(c.done)
		c.err = c.platform.Run(ctx, c)
	}()
	t.Cleanup(func() { <-c.done })
	return c
}

func (c *core) note(from gateway.Origin, thread ids.Thread, event string) {
	if from.From.ID != Operator || from.From.Name != "Ann" || !from.Direct || thread != c.platform.thread {
		c.t.Errorf("%s came from %+v in %s", event, from, thread)
	}
	c.events <- event
}

func (c *core) OnMessage(_ context.Context, m gateway.Message) (gateway.Reply, error) {
	if m.Text == "break" {
		return "", io.ErrClosedPipe
	}
	if c.busy.Swap(true) {
		m.Text += " (queued)"
	}
	c.note(m.Origin, m.Thread, "message "+m.Text)
	return "", nil
}

func (c *core) OnCommand(_ context.Context, m gateway.Command) (gateway.Reply, error) {
	c.note(m.Origin, m.Thread, "command "+m.Text)
	if m.Text == "stop" {
		return "", nil
	}
	return gateway.Reply("reply to " + m.Text), nil
}

func (c *core) OnClick(_ context.Context, m gateway.Click) (gateway.Reply, error) {
	c.note(m.Origin, m.Thread, strings.TrimSpace("click "+string(m.Action)+" "+m.Value))
	return "", nil
}

func (c *core) OnFormClick(_ context.Context, m gateway.Click) (*gateway.Form, gateway.Reply, error) {
	colours := []gateway.Choice{{Label: "Red", Value: "r"}, {Label: "Green", Value: "g"}, {Label: "Blue", Value: "b"}}
	return &gateway.Form{Title: "The agent asks", Action: m.Action, Fields: []gateway.Field{
		{Label: "Name", Hint: "Of the branch.", Required: true},
		{Label: "Main colour", Choices: colours, Default: []string{"g"}},
		{Label: "Others", Choices: colours, Many: true},
	}}, "", nil
}

func (c *core) OnSubmit(_ context.Context, m gateway.Submission) (gateway.Reply, error) {
	c.note(m.Origin, m.Thread, fmt.Sprint("submit ", m.Action, " ", m.Values))
	if m.Values[0][0] == "bad" {
		return "That is no name.", nil
	}
	return "", nil
}

func (c *core) expect(want string) {
	c.t.Helper()
	select {
	case got := <-c.events:
		if got != want {
			c.t.Fatalf("got the event %.200q, want %.200q", got, want)
		}
	case <-time.After(patience):
		c.t.Fatalf("no event %q", want)
	}
}

func (c *core) result() error {
	c.t.Helper()
	select {
	case <-c.done:
	case <-time.After(patience):
		c.t.Fatal("Run did not return")
	}
	if len(c.events) > 0 {
		c.t.Errorf("unexpected event %q", <-c.events)
	}
	return c.err
}

func (c *core) left() {
	c.t.Helper()
	c.check(c.result())
}

func (c *core) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *core) to() gateway.Destination {
	c.made++
	return gateway.Destination{Thread: c.platform.thread, Nonce: fmt.Sprint(c.made)}
}

func (c *core) create(p gateway.Post) ids.Message {
	c.t.Helper()
	id, err := c.platform.Create(c.t.Context(), c.to(), p)
	c.check(err)
	return id
}

func (c *core) edit(id ids.Message, p gateway.Post) {
	c.t.Helper()
	c.check(c.platform.Edit(c.t.Context(), id, p))
}

func (c *core) upload(name, content string) {
	c.t.Helper()
	c.check(c.platform.Upload(c.t.Context(), c.to(), gateway.File{Name: name, Content: content}))
}

func (c *core) finish(id ids.Message, body string) {
	c.t.Helper()
	c.edit(id, gateway.Post{Body: body, Notes: []string{"footer"}, Buttons: []gateway.Button{{Label: "Details", Action: "tools:t:0"}}})
	c.busy.Store(false)
}

func growing(body string) gateway.Post {
	return gateway.Post{
		Body: body, Notes: []string{"🔧 a tool", "⏳ Working…"}, Growing: true,
		Buttons: []gateway.Button{{Label: "Stop", Action: "stop:t:0"}},
	}
}

func request(ref string, labels ...string) gateway.Post {
	p := gateway.Post{Heading: "Permission " + ref, Body: "```diff\n-old\n+new\n```", Notes: []string{"Decide soon."}}
	for i, label := range labels {
		p.Buttons = append(p.Buttons, gateway.Button{Label: label, Action: gateway.Action(fmt.Sprintf("decide:%s:%d", ref, i)), Need: gateway.Awaited})
	}
	return p
}

func settled(ref string) gateway.Post {
	p := request(ref)
	p.Notes = []string{"Settled " + ref}
	return p
}

func numbered(lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "<%d> 漢字のとても長い行 and some words that make it wrap\n", i)
	}
	return strings.TrimSuffix(b.String(), "\n")
}
