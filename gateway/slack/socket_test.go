package slack_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/slack/slacksim"
)

var errStore = errors.New("the store is down")

func TestAnEventIsAcknowledgedOnlyOnceItIsHandled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{AckTimeout: 100 * time.Millisecond, RetryDelays: make([]time.Duration, 100)}).listen()
	var tries atomic.Int32
	w.answerWith(func(context.Context, string) (gateway.Reply, error) {
		if tries.Add(1) <= 2 {
			return "never shown", errStore
		}
		return "", nil
	})
	w.DM(w.ada, "keep me")
	if got := settled(w, &w.messages); len(got) < 3 || w.Lost() > 0 || len(w.Private(w.ada)) > 0 {
		t.Errorf("%d deliveries, %d lost, replies %q", len(got), w.Lost(), w.Private(w.ada))
	}
}

func TestFailedClicksCommandsAndFormsSayToTryAgain(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		thread := w.StartThread(w.ada, w.dev, "question").Thread
		w.Click(w.ada, w.formButton(thread, &gateway.Form{Fields: []gateway.Field{{Label: "Name"}}}))
		w.awaitForm()
		w.breakStore()
		w.Submit(w.ada, []string{"Ada"})
		w.awaitPrivate(1)
		w.Fail(slacksim.Fault{Match: on("chat.postEphemeral"), Error: "internal_error"})
		w.Click(w.ada, w.card(thread))
		w.Slash(w.ada, w.dev, "help")
		for _, reply := range w.awaitPrivate(3) {
			equal(t, reply.Text, strings.Contains(reply.Text, "try again"), true)
		}
		w.settle()
		equal(t, "never acknowledged", w.Lost(), 3)
		equal(t, "the form, still open", w.Form(w.ada), []string{"Name"})
	})
}

func TestAfterTheLastRetryAPersonIsToldOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{AckTimeout: 100 * time.Millisecond, RetryDelays: make([]time.Duration, 3)}).listen()
	ours, theirs := w.StartThread(w.ada, w.dev, "question"), w.StartThread(w.ada, w.dev, "chatter")
	w.post(ours.Thread, gateway.Post{Body: "answer"})
	w.settle()
	lost := w.Lost()
	w.breakStore()
	w.Mention(w.ada, w.dev, "two events")
	w.Reply(w.ada, theirs.Thread, "not for the bot")
	w.await("every retry", func() bool { return strings.Count(w.logged(), "redelivered=false") == 3 })
	w.Reply(w.ada, ours.Thread, "a follow-up")
	const text = "That did not go through. Please try again in a moment."
	equal(t, "replies", w.awaitPrivate(2), []slacksim.Ephemeral{{Text: text}, {Text: text, ThreadTS: tsOf(ours.ID)}})
	w.settle()
	equal(t, "never acknowledged", w.Lost()-lost, 4)
	equal(t, "deliveries of the mention", len(heard(w, &w.messages)), 8)
}

func TestSlowLookupsLeaveTheHandlerItsTime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	w.SetLatency("users.info", time.Hour)
	w.answerWith(func(ctx context.Context, _ string) (gateway.Reply, error) {
		if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) >= 3*time.Second || ctx.Err() != nil {
			t.Errorf("the handler's deadline is %v (%v)", deadline, ctx.Err())
		}
		return "", nil
	})
	for i := range 6 {
		w.DM(w.ada, strconv.Itoa(i))
	}
	equal(t, "messages", w.texts(), []string{"0", "1", "2", "3", "4", "5"})
	equal(t, "name", heard(w, &w.messages)[0].From.Name, bare(w.ada))
}

func TestAThreadKeepsItsOrderAndHoldsUpNoOther(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		release := make(chan struct{})
		w.answerWith(func(_ context.Context, text string) (gateway.Reply, error) {
			if text == "slow" {
				<-release
			}
			return "", nil
		})
		w.DM(w.ada, "slow")
		w.await("the slow one", func() bool { return len(heard(w, &w.messages)) == 1 })
		w.DM(w.ada, "second")
		w.DM(w.ada, "third")
		w.Mention(w.ada, w.dev, "elsewhere")
		w.await("the other thread's acks", func() bool { return w.Pending() == 3 })
		close(release)
		equal(t, "messages", w.texts(), []string{"slow", "elsewhere", "second", "third"})
	})
}

func TestOddPayloadsAreAcknowledged(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		for _, frame := range []string{"{", "[]", `{"type":"news"}`, `"text"`} {
			w.SendFrame(frame)
		}
		for _, event := range []string{`{"type":"never_heard_of"}`, `{"type":"message","user":{"id":7},"text":[]}`, `{"type":"reaction_added"}`, `7`, `null`} {
			w.RaiseEvent(event)
		}
		w.Say(slacksim.Draft{From: w.ada, In: w.dev, Mention: true, Text: "still heard", Blocks: `[{"type":"actions","elements":[{"type":"dial"}]}]`})
		w.RaiseEvent(fmt.Sprintf(`{"type":"message","subtype":"bot_message","bot_id":"B7","username":"alerts","channel":%q,"ts":"9.1",
			"text":"alert","blocks":[{"type":"section","text":{"type":"mrkdwn","text":"<@%s> look"}}]}`, bare(w.dev), slacksim.BotUser))
		w.settle()
		authors := map[string]gateway.Person{}
		for _, m := range heard(w, &w.messages) {
			authors[m.Text] = m.From
		}
		equal(t, "messages", authors, map[string]gateway.Person{"still heard": w.origin(w.dev).From, "look": {ID: "slack:B7", Name: "alerts", Bot: true}})
		equal(t, "lost", w.Lost(), 0)
	})
}

func TestEventsFromAGapArrive(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		w.Fail(slacksim.Fault{Match: on("apps.connections.open"), Status: http.StatusNotFound})
		w.DropSockets()
		w.DM(w.ada, "after a drop")
		w.settle()
		w.Disconnect("refresh_requested")
		w.DM(w.ada, "after a refresh")
		equal(t, "messages", w.texts(), []string{"after a drop", "after a refresh"})
	})
}

func TestAReconnectStormIsThrottled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{NoRateLimits: true}).listen()
	w.SetCrowded(true)
	w.DropSockets()
	w.awaitLog("keeps closing the socket")
	equal(t, "connections", w.count("apps.connections.open"), 5)
}

func TestRunEndsWhenTheAppTokenDoes(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"token_revoked", "token_expired"} { // slack-go would retry the second for good
		w := newWorld(t, slacksim.Options{}).signIn()
		w.Fail(slacksim.Fault{Match: on("apps.connections.open"), Error: code, Times: 100})
		says(t, w.platform.Run(t.Context(), w), "SLACK_APP_TOKEN", code, "generate")
	}
}

func TestRunWaitsForItsHandler(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).signIn()
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	var returned atomic.Bool
	w.answerWith(func(handling context.Context, _ string) (gateway.Reply, error) {
		shutDown()
		<-handling.Done()
		returned.Store(true)
		return "last words", nil
	})
	w.DM(w.ada, "raised before the gateway starts")
	check(t, w.platform.Run(ctx, w))
	equal(t, "the handler returned", returned.Load(), true)
	equal(t, "replies", w.Private(w.ada), []string{"last words"})
}

func TestAFailedReplyLogsNoResponseURL(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	w.replyWith("hello", nil)
	w.Fail(slacksim.Fault{Match: on("response_url"), Status: slacksim.Hangup})
	w.Slash(w.ada, w.AddOthersDM(), "help")
	w.awaitLog("a private reply was not shown")
}
