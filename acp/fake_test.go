package acp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"chatbot/acp/acptest"
)

const (
	allCapabilities = `{"protocolVersion":1,"agentCapabilities":{"loadSession":true,"mcpCapabilities":{"http":true,"sse":true},` +
		`"promptCapabilities":{"image":true,"audio":true,"embeddedContext":true},` +
		`"sessionCapabilities":{"resume":{},"close":{},"fork":{},"list":{},"delete":{}}}}`
	noCapabilities = `{"protocolVersion":1,"agentCapabilities":{"sessionCapabilities":{"resume":null}}}`
	endTurn        = `{"stopReason":"end_turn"}`
	dismissed      = `{"outcome":{"outcome":"cancelled"}}`
)

var workspace = SessionConfig{Dir: "/work space"}

// fake is the agent's end of a connection, driven line by line from the test. It reads only when told to, and
// all that it reads is checked against the schema.
type fake struct {
	t      testing.TB
	conn   net.Conn
	in     *bufio.Reader
	client *Client
	frames []acptest.Frame
}

type received struct {
	ID, Params, Result json.RawMessage
	Method             string
	Error              *Error
}

// scenario runs body in a synctest bubble, so that grace periods take no time and a hang is a failure.
func scenario(t *testing.T, body func(t *testing.T, a *fake)) {
	t.Helper()
	scenarioWith(t, Options{}, allCapabilities, body)
}

func scenarioWith(t *testing.T, opts Options, initialized string, body func(t *testing.T, a *fake)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { body(t, connect(t, opts, initialized)) })
}

func dial(t testing.TB, opts Options) (*fake, func() (*Client, error)) {
	ours, theirs := net.Pipe()
	a := &fake{t: t, conn: theirs, in: bufio.NewReader(theirs)}
	t.Cleanup(func() {
		if err := acptest.Validator(t).Check(a.frames); err != nil {
			t.Error(err)
		}
	})
	return a, async(func() (*Client, error) { return Connect(t.Context(), ours, opts) })
}

func connect(t testing.TB, opts Options, initialized string) *fake {
	a, connected := dial(t, opts)
	a.reply(a.expect("initialize"), initialized)
	a.client = must(connected())
	t.Cleanup(a.client.Kill)
	return a
}

// async starts a call that needs the fake to play its part, and returns a way to wait for it.
func async[T any](f func() (T, error)) func() (T, error) {
	var (
		wg    sync.WaitGroup
		value T
		err   error
	)
	wg.Go(func() { value, err = f() })
	return func() (T, error) {
		wg.Wait()
		return value, err
	}
}

func asyncErr(f func() error) func() error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	return func() error { return <-result }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (a *fake) read() received {
	a.t.Helper()
	line := must(a.in.ReadBytes('\n'))
	a.frames = append(a.frames, acptest.Frame{Direction: acptest.ToAgent, Message: line})
	var m received
	is(a.t, json.Unmarshal(line, &m), nil)
	return m
}

func (a *fake) expect(method string) received {
	a.t.Helper()
	m := a.read()
	equal(a.t, m.Method, method)
	return m
}

func (a *fake) expectResult(id, result string) {
	a.t.Helper()
	m := a.read()
	equal(a.t, string(m.ID)+" "+string(m.Result), id+" "+result)
}

func (a *fake) expectError(id string, code int) {
	a.t.Helper()
	m := a.read()
	equal(a.t, fmt.Sprint(string(m.ID), " ", orZero(m.Error).Code), fmt.Sprint(id, " ", code))
}

// expectSilence proves that nothing else was sent, by the answer to a request coming next.
func (a *fake) expectSilence() {
	a.t.Helper()
	a.request(`"probe"`, "_test/probe", `{}`)
	equal(a.t, string(a.read().ID), `"probe"`)
}

func (a *fake) write(text string) { must(io.WriteString(a.conn, text)) }

func (a *fake) request(id, method, params string) {
	line := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, oneLine(params))
	a.frames = append(a.frames, acptest.Frame{Direction: acptest.ToClient, Message: []byte(line)})
	a.write(line + "\n")
}

func (a *fake) withdraw(id string) {
	a.write(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":` + id + "}}\n")
}

func (a *fake) reply(to received, result string) { a.write(resultLine(to.ID, result)) }

func (a *fake) refuse(to received, failure string) {
	a.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", to.ID, failure))
}

func (a *fake) update(update string) { a.write(updateLine("s", update)) }

func (a *fake) ask(id, toolCall string) {
	a.request(id, "session/request_permission", `{"sessionId":"s","toolCall":`+toolCall+`,"options":[`+
		`{"optionId":"k1","name":"Here","kind":"allow_once"},{"optionId":"k2","name":"Outside","kind":"allow_once"},`+
		`{"optionId":"k3","name":"No","kind":"reject_once"}]}`)
}

func (a *fake) open(result string) *Session {
	opened := async(func() (*Session, error) { return a.client.NewSession(a.t.Context(), workspace) })
	a.reply(a.expect("session/new"), result)
	return must(opened())
}

func (a *fake) session() *Session { return a.open(`{"sessionId":"s"}`) }

func (a *fake) prompt(s *Session) (*Turn, received) {
	started := async(func() (*Turn, error) { return s.Prompt(a.t.Context(), Text("go")) })
	prompt := a.expect("session/prompt")
	return must(started()), prompt
}

func resultLine(id json.RawMessage, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, result)
}

var oneLine = strings.NewReplacer("\n", "", "\t", "").Replace

func updateLine(session, update string) string {
	update = oneLine(update)
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"` + session + `","update":` + update + "}}\n"
}

func chunk(text string) string {
	return `{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}}`
}

func drain(turn *Turn) (events []Event) {
	for e := range turn.Events() {
		events = append(events, e)
	}
	return events
}

// finish reads the rest of a turn, which must end for the given reason.
func finish(t testing.TB, turn *Turn, want StopReason) []Event {
	t.Helper()
	events := drain(turn)
	reason, err := turn.Result()
	is(t, err, nil)
	equal(t, reason, want)
	return events
}

func failure(turn *Turn) error {
	drain(turn)
	return errOf(turn.Result())
}

func errOf[T any](_ T, err error) error { return err }

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(PermissionRequest{}, Elicitation{})); diff != "" {
		t.Fatalf("-want +got:\n%.3000s", diff)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func as[E error](t testing.TB, err error) E {
	t.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got error %v, want a %T", err, typed)
	}
	return typed
}
