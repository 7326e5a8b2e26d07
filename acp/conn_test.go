package acp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestInitializeAdvertisesNothingUnserved(t *testing.T) {
	a, connected := dial(t, Options{Name: "bot", Version: "1.2"})
	req := a.expect("initialize")
	a.reply(req, noCapabilities)
	defer must(connected()).Kill()
	params := string(req.Params)
	if strings.Contains(params, "true") || strings.Contains(params, "elicitation") ||
		!strings.Contains(params, `"clientInfo":{"name":"bot","version":"1.2"}`) {
		t.Errorf("params are %s", params)
	}
}

func TestInitializeAdvertisesWhatIsServed(t *testing.T) {
	forms := Options{Handlers: Handlers{ReadFile: readLines}}
	forms.Elicitation.Form = true
	links := Options{Handlers: Handlers{WriteFile: func(context.Context, SessionID, string, string) error { return nil }, Terminal: runUntilKilled}}
	links.Elicitation.URL = true
	for want, opts := range map[string]Options{
		`"elicitation":{"form":{}},"fs":{"readTextFile":true}}`:                 forms,
		`"elicitation":{"url":{}},"fs":{"writeTextFile":true},"terminal":true}`: links,
	} {
		a, connected := dial(t, opts)
		req := a.expect("initialize")
		a.reply(req, noCapabilities)
		must(connected()).Kill()
		if !strings.Contains(string(req.Params), want) {
			t.Errorf("no %s in %s", want, req.Params)
		}
	}
}

func TestAuthenticateNeverUsesATerminalMethod(t *testing.T) {
	const initialized = `{"protocolVersion":1,"authMethods":[{"id":"tui","name":"Log in","type":"terminal"},` +
		`{"id":"web","name":"Browser","description":null},{"id":"key","name":"Key","description":"Set KEY.","type":"env_var","vars":[]}]}`
	scenarioWith(t, Options{}, initialized, func(t *testing.T, a *fake) {
		equal(t, a.client.AuthMethods(), []AuthMethod{{"web", "Browser", ""}, {"key", "Key", "Set KEY."}})
		is(t, a.client.Authenticate(t.Context(), "tui"), ErrUnsupported)
		done := asyncErr(func() error { return a.client.Authenticate(t.Context(), "web") })
		req := a.expect("authenticate")
		equal(t, string(req.Params), `{"methodId":"web"}`)
		a.reply(req, `{}`)
		is(t, done(), nil)
		a.expectSilence()
	})
}

func TestOnlyARequestThatWasSentIsCancelled(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		for range 2 { // the first is stuck in the pipe, and the second behind it
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			is(t, errOf(a.client.NewSession(ctx, workspace)), context.DeadlineExceeded)
			cancel()
		}
		req := a.expect("session/new")
		equal(t, string(a.expect("$/cancel_request").Params), `{"requestId":`+string(req.ID)+"}")
		a.refuse(req, `{"code":-32800,"message":"Request cancelled"}`)
		a.expectSilence()
	})
}

func TestOtherProtocolVersionIsRefused(t *testing.T) {
	a, connected := dial(t, Options{})
	a.reply(a.expect("initialize"), `{"protocolVersion":2}`)
	equal(t, as[*VersionError](t, errOf(connected())).Agent, 2)
	is(t, errOf(a.in.ReadByte()), io.EOF)
}

func TestUnreadBurstArrivesWholeAndStallsNobody(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		const chunks = 100_000
		slow, slowPrompt := a.prompt(a.session())
		quick, quickPrompt := a.prompt(a.open(`{"sessionId":"other"}`))
		before, after, _ := strings.Cut(updateLine("s", chunk("#")), "#")
		var burst strings.Builder
		for i := range chunks {
			burst.WriteString(before + strconv.Itoa(i) + after)
		}
		a.write(burst.String())
		a.reply(slowPrompt, endTurn)
		a.write(updateLine("other", chunk("mine")))
		a.reply(quickPrompt, endTurn)

		equal(t, finish(t, quick, StopEndTurn), []Event{MessageChunk{Text: "mine"}})
		events := finish(t, slow, StopEndTurn)
		equal(t, len(events), chunks)
		for i, e := range events {
			if e != (MessageChunk{Text: strconv.Itoa(i)}) {
				t.Fatalf("event %d is %v", i, e)
			}
		}
	})
}

func TestFullMailboxMakesTheProducerWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, quit := newMailbox(), make(chan struct{})
		third := MessageChunk{Text: strings.Repeat("x", mailboxBytes/3)}
		put := make(chan struct{}, 4)
		go func() {
			for range cap(put) {
				m.put(third, quit)
				put <- struct{}{}
			}
		}()
		synctest.Wait()
		equal(t, len(put), 2)
		m.take()
		synctest.Wait()
		equal(t, len(put), 3)
		close(quit)
		synctest.Wait()
		equal(t, len(put), 4)
	})
}

func TestLongLineIsSurvived(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		text := strings.Repeat("x", 50<<20)
		turn, prompt := a.prompt(a.session())
		before, after, _ := strings.Cut(updateLine("s", chunk("#")), "#")
		a.write(before + text + after)
		a.reply(prompt, endTurn)
		if events := finish(t, turn, StopEndTurn); len(events) != 1 || events[0] != (MessageChunk{Text: text}) {
			t.Errorf("the text did not arrive whole, in %d events", len(events))
		}
	})
}

func TestLineOverTheLimitEndsTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 2 * readBuffer
		a := connect(t, Options{MaxLine: limit}, allCapabilities)
		turn, _ := a.prompt(a.session())
		a.write(strings.Repeat("x", limit) + "\n")
		a.expectSilence()
		a.write(strings.Repeat("x", limit+1) + "\n")
		equal(t, as[*LineTooLongError](t, failure(turn)).Limit, limit)
		<-a.client.Done()
	})
}

func TestJunkIsSkippedAndLoggedInBrief(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		a := connect(t, Options{Log: slog.New(slog.NewTextHandler(&log, nil))}, allCapabilities)
		turn, prompt := a.prompt(a.session())
		a.write("\r\n[1]\n" + `{"id":` + string(prompt.ID) + `,"level":"info"}` + "\n")
		a.write(`{"jsonrpc":"2.0","error":{"code":-32601,"message":"no id"}}` + "\n")
		a.write(`{"jsonrpc":"2.0","method":"_new/thing","params":[]}` + "\n")
		a.write(strings.Repeat(strings.Repeat("noise ", 1000)+"\n", 100))
		a.update(chunk("kept"))
		a.write("loading {3/4}..." + resultLine(prompt.ID, endTurn))
		equal(t, finish(t, turn, StopEndTurn), []Event{MessageChunk{Text: "kept"}})
		a.expectSilence()
		if !strings.Contains(log.String(), "bytes=600") || strings.Contains(log.String(), "noise") || log.Len() > 5000 {
			t.Errorf("the log has %d bytes: %.500s", log.Len(), log.String())
		}
	})
}

func TestErrorRepliesEndTheirCall(t *testing.T) {
	for wire, want := range map[string]string{
		`{"code":-32602,"message":"Invalid params","data":{"reason":"unknown model 'x'","supported":["a","b"]}}`: "Invalid params (code -32602): unknown model 'x'; supported: a, b",

		`{"code":-32603,"message":"Internal error","data":{"details":"disk full"}}`: "Internal error (code -32603): disk full",
		`{"code":"400","message":"Bad","data":"no key"}`:                            "Bad (code 400): no key",
		`{"code":"E_BAD","message":"Bad","data":[1]}`:                               "Bad (code -32603)",
		`"boom"`: `"boom" (code -32603)`,
	} {
		scenario(t, func(t *testing.T, a *fake) {
			turn, prompt := a.prompt(a.session())
			a.refuse(prompt, wire)
			equal(t, as[*Error](t, failure(turn)).Error(), want)
			is(t, a.client.Err(), nil)
		})
	}
}

func TestUnknownRequestGetsMethodNotFound(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		a.request("0", "fs/write_text_file", `{"sessionId":"s","path":"/a","content":""}`)
		m := a.read()
		equal(t, string(m.ID), "0")
		equal(t, m.Error.Code, CodeMethodNotFound)
	})
}

func TestAnswerWithoutNewlineBeforeHangUp(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		turn, prompt := a.prompt(s)
		a.update(chunk("bye"))
		a.write(strings.TrimSpace(resultLine(prompt.ID, endTurn)))
		a.conn.Close()
		<-a.client.Done()
		equal(t, finish(t, turn, StopEndTurn), []Event{MessageChunk{Text: "bye"}})
		err := errOf(s.Prompt(t.Context(), Text("more")))
		is(t, err, ErrNotSent)
		is(t, err, ErrDisconnected)
	})
}

func TestAgentThatStopsReading(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		first, second := a.session(), a.open(`{"sessionId":"other"}`)
		try := func(s *Session) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			err := errOf(s.Prompt(ctx, Text("go")))
			is(t, err, context.DeadlineExceeded)
			return err
		}
		if err := try(first); errors.Is(err, ErrNotSent) {
			t.Errorf("a prompt that is being written may yet arrive, but got %v", err)
		}
		is(t, try(second), ErrNotSent)

		abandoned := a.expect("session/prompt")
		a.expect("session/cancel")
		a.expectSilence()
		a.update(chunk("unwanted"))
		a.reply(abandoned, endTurn)
		synctest.Wait()
		for _, s := range []*Session{first, second} {
			turn, prompt := a.prompt(s)
			a.reply(prompt, endTurn)
			equal(t, finish(t, turn, StopEndTurn), nil)
		}
	})
}

func TestPromptCutShortWasNotSent(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		started := async(func() (*Turn, error) { return s.Prompt(t.Context(), Text("go")) })
		must(a.conn.Read(make([]byte, 10)))
		a.conn.Close()
		is(t, errOf(started()), ErrNotSent)
	})
}

func TestUnreadRepliesAreBounded(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		request := `{"jsonrpc":"2.0","method":"x","id":"` + strings.Repeat("i", maxUnsent/4) + "\"}\n"
		for range 8 {
			_, _ = io.WriteString(a.conn, request)
		}
		<-a.client.Done()
		is(t, a.client.Err(), ErrDisconnected)
	})
}
