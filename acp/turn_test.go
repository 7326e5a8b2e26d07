package acp

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnePromptAtATime(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		turn, prompt := a.prompt(s)
		equal(t, string(prompt.Params), `{"prompt":[{"text":"go","type":"text"}],"sessionId":"s"}`)
		err := errOf(s.Prompt(t.Context(), Text("too")))
		is(t, err, ErrBusy)
		is(t, err, ErrNotSent)
		is(t, errOf(a.client.ResumeSession(t.Context(), "s", workspace)), ErrBusy)
		a.reply(prompt, `{"stopReason":"brand_new"}`)
		finish(t, turn, "brand_new")

		next, prompt := a.prompt(s)
		turn.Cancel()
		a.expectSilence()
		a.reply(prompt, `{}`)
		equal(t, failure(next).Error(), `session/prompt: the agent gave no stop reason: "{}"`)
	})
}

func TestContextBoundsOnlyTheSending(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		ctx, cancel := context.WithCancel(t.Context())
		started := async(func() (*Turn, error) { return s.Prompt(ctx, Text("go")) })
		prompt := a.expect("session/prompt")
		turn := must(started())
		cancel()
		a.reply(prompt, endTurn)
		finish(t, turn, StopEndTurn)
		is(t, errOf(s.Prompt(ctx, Text("late"))), ErrNotSent)
		is(t, errOf(s.Prompt(t.Context())), ErrNotSent)
		a.expectSilence()
	})
}

func TestAnyAnswerAfterCancelIsCancelled(t *testing.T) {
	for name, answer := range map[string]func(*fake, received){
		"cancelled": func(a *fake, p received) { a.reply(p, `{"stopReason":"cancelled"}`) },
		"end_turn":  func(a *fake, p received) { a.reply(p, endTurn) },
		"error":     func(a *fake, p received) { a.refuse(p, `{"code":-32603,"message":"Aborted"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, a *fake) {
				turn, prompt := a.prompt(a.session())
				turn.Cancel()
				turn.Cancel()
				equal(t, string(a.expect("session/cancel").Params), `{"sessionId":"s"}`)
				a.expectSilence()
				a.update(chunk("late"))
				answer(a, prompt)
				equal(t, finish(t, turn, StopCancelled), []Event{MessageChunk{Text: "late"}})
				time.Sleep(time.Hour)
				is(t, a.client.Err(), nil)
			})
		})
	}
}

func TestIgnoredCancelEndsTheClientAfterTheGrace(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		turn, _ := a.prompt(a.session())
		start := time.Now()
		turn.Cancel()
		is(t, failure(turn), ErrCancelIgnored)
		equal(t, time.Since(start), 10*time.Second)
	})
}

func TestPermissionKeepsItsPlaceAndIsAnsweredOnce(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		turn, prompt := a.prompt(a.session())
		a.update(`{"sessionUpdate":"tool_call","toolCallId":"c","title":"Run","kind":"execute"}`)
		a.ask("0", `{"toolCallId":"c","rawInput":{"command":"ls"}}`)
		a.ask(`"b"`, `{"toolCallId":"unannounced"}`)
		a.update(chunk("after"))

		<-turn.Events()
		first, second := (<-turn.Events()).(*PermissionRequest), (<-turn.Events()).(*PermissionRequest)
		equal(t, <-turn.Events(), Event(MessageChunk{Text: "after"}))
		equal(t, first, &PermissionRequest{
			Tool:    ToolCall{ID: "c", Title: "Run", Kind: ToolExecute, Status: ToolPending, RawInput: []byte(`{"command":"ls"}`)},
			Options: []PermissionOption{{"k1", "Here", AllowOnce}, {"k2", "Outside", AllowOnce}, {"k3", "No", RejectOnce}},
		})

		second.Dismiss()
		a.expectResult(`"b"`, dismissed)
		is(t, second.Select("k1"), ErrAnswered)
		is(t, first.Select("k9"), ErrNotOffered)
		is(t, first.Select("k2"), nil)
		is(t, first.Select("k2"), ErrAnswered)
		first.Dismiss()
		a.expectResult("0", `{"outcome":{"optionId":"k2","outcome":"selected"}}`)
		a.reply(prompt, endTurn)
		a.expectSilence()
	})
}

func TestCancelAnswersOpenAndLaterPermissions(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		turn, prompt := a.prompt(a.session())
		a.ask("1", `{"toolCallId":"c"}`)
		open := (<-turn.Events()).(*PermissionRequest)
		turn.Cancel()
		is(t, open.Select("k1"), ErrAnswered)
		a.expect("session/cancel")
		a.expectResult("1", dismissed)
		a.ask("2", `{"toolCallId":"d"}`)
		a.expectResult("2", dismissed)
		a.reply(prompt, endTurn)
		equal(t, finish(t, turn, StopCancelled), nil)
	})
}

func TestPermissionsThatNobodyCanGrant(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		a.ask(`"no session"`, `{"toolCallId":"c"}`)
		a.expectResult(`"no session"`, dismissed)
		s := a.session()
		a.ask(`"no turn"`, `{"toolCallId":"c"}`)
		a.expectResult(`"no turn"`, dismissed)

		turn, prompt := a.prompt(s)
		a.ask(`"malformed"`, `7`)
		equal(t, a.read().Error.Code, CodeInvalidParams)
		for i := range maxQuestions + 1 {
			a.ask(strconv.Itoa(i), `{"toolCallId":"c"}`)
		}
		a.expectResult(strconv.Itoa(maxQuestions), dismissed)
		a.reply(prompt, endTurn)
		for i, e := range finish(t, turn, StopEndTurn) {
			is(t, e.(*PermissionRequest).Select("k1"), ErrAnswered)
			a.expectResult(strconv.Itoa(i), dismissed)
		}
	})
}

func TestCloseCancelsAndWaits(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		turn, prompt := a.prompt(s)
		closed := asyncErr(a.client.Close)
		a.expect("session/cancel")
		is(t, errOf(s.Prompt(t.Context(), Text("more"))), ErrClosed)
		a.update(chunk("Cancelled."))
		a.reply(prompt, endTurn)
		synctest.Wait()
		equal(t, finish(t, turn, StopCancelled), []Event{MessageChunk{Text: "Cancelled."}})
		is(t, closed(), nil)
		is(t, a.client.Close(), nil)
		is(t, a.client.Err(), ErrClosed)
	})
}

func TestCloseIsBoundedWhenNobodyCooperates(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		a.prompt(a.session())
		a.update(chunk("never read"))
		is(t, a.client.Close(), ErrCancelIgnored)
	})
}

func TestDroppedEventsAreNotASuccess(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		turn, prompt := a.prompt(a.session())
		a.update(chunk("never read"))
		a.reply(prompt, endTurn)
		synctest.Wait()
		a.client.Kill()
		is(t, failure(turn), ErrClosed)
	})
}
