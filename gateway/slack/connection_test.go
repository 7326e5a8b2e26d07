package slack_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/slack/slacksim"
)

const connectMethod = "apps.connections.open"

func TestAnOutageIsLoggedAndOutlasted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{NoRateLimits: true}).signIn()
	w.platform.Hurry(0, 150*time.Millisecond, 20*time.Millisecond)
	w.run()
	to := gateway.Destination{Thread: w.StartThread(w.ada, w.dev, "question").Thread, Nonce: "n"}
	w.SetDown(true)
	w.DM(w.ada, "during the outage")
	// With pauses that went on doubling, so many attempts would take a day.
	w.await("many attempts", func() bool { return w.count(connectMethod) > 20 })
	w.awaitLog(`cannot connect to Slack, and will keep trying" error="HTTP status 503"`)
	_, err := w.platform.Create(t.Context(), to, gateway.Post{Body: "answer"})
	is(t, err, nil)

	w.SetDown(false)
	equal(t, "messages", w.texts(), []string{"during the outage"})
}

func TestAWaitThatSlackAsksForIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).signIn()
	w.platform.Hurry(0, time.Millisecond, 0)
	w.Fail(slacksim.Fault{Match: on(connectMethod), Status: http.StatusTooManyRequests, RetryAfter: time.Second})
	w.run()
	equal(t, "failures", strings.Count(w.logged(), "cannot connect"), 1)
}

func TestOnlyASilentSocketIsReplaced(t *testing.T) {
	t.Parallel()
	const pingEvery, silence = 20 * time.Millisecond, time.Second
	w := newWorld(t, slacksim.Options{PingEvery: pingEvery, AckTimeout: time.Minute}).signIn()
	w.platform.Hurry(silence, 0, 0)
	w.run()
	connections := w.count(connectMethod)
	w.await("a long quiet", func() bool { return w.Pongs() > int(5*silence/2/pingEvery) })
	equal(t, "connections while it was quiet", w.count(connectMethod), connections)

	w.SilenceSockets()
	w.DM(w.ada, "into the void")
	equal(t, "messages", w.texts(), []string{"into the void"})
	equal(t, "connections", w.count(connectMethod), connections+1)
	w.awaitLog("closed or went silent")
}

// untilItFails starts Run, and returns a way to wait for its error.
func (w *world) untilItFails() func() error {
	w.t.Helper()
	ended := make(chan error, 1)
	go func() {
		ended <- w.platform.Run(w.t.Context(), w)
		w.Notify()
	}()
	w.await("a socket", w.Connected)
	return func() error {
		w.await("Run to end", func() bool { return len(ended) > 0 })
		return <-ended
	}
}

func TestATokenRevokedWhileIdleEndsRun(t *testing.T) {
	t.Parallel()
	for token, words := range map[string][]string{
		slacksim.BotToken: {"SLACK_BOT_TOKEN has been revoked", "OAuth & Permissions"},
		slacksim.AppToken: {"SLACK_APP_TOKEN has been revoked", "connections:write"},
	} {
		w := newWorld(t, slacksim.Options{NoRateLimits: true}).signIn()
		w.platform.Hurry(0, 0, 20*time.Millisecond)
		end := w.untilItFails()
		w.Revoke(token)
		says(t, end(), words...)
	}
}

func TestWritesThatMeetARevokedTokenEndRunAndStayRetryable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).signIn()
	w.platform.Hurry(0, 0, time.Hour)
	end := w.untilItFails()
	ctx, post := t.Context(), gateway.Post{Body: "answer"}
	to := gateway.Destination{Thread: w.StartThread(w.ada, w.dev, "question").Thread, Nonce: "n"}
	earlier := w.post(to.Thread, post).ID
	w.Revoke(slacksim.BotToken)
	_, err := w.platform.Create(ctx, to, post)
	for _, err := range []error{err, w.platform.Edit(ctx, earlier, post), w.platform.Upload(ctx, to, gateway.File{Name: "a", Content: "b"})} {
		is(t, err, nil)
		says(t, err, "SLACK_BOT_TOKEN has been revoked")
	}
	says(t, end(), "SLACK_BOT_TOKEN has been revoked", "OAuth & Permissions")

	w.Reissue(slacksim.BotToken)
	to.Again = true
	_, err = w.signIn().platform.Create(ctx, to, post)
	check(t, err)
	equal(t, "posts", len(w.Posts(to.Thread)), 2)
}

func TestOneRefusalOfAGoodTokenDoesNotEndRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	w.Fail(slacksim.Fault{Match: on("chat.postMessage"), Error: "invalid_auth"})
	_, _, err := w.platform.Open(t.Context(), w.dev, "", gateway.Post{Body: "root"})
	is(t, err, nil)
	w.await("a check", func() bool { return w.count("auth.test") == 2 })
	w.DM(w.ada, "still there?")
	equal(t, "messages", w.texts(), []string{"still there?"})
}
