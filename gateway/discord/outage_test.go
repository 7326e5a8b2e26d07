package discord

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

func (w *world) awaitConnections(n int) {
	w.t.Helper()
	w.await("connections", func() bool { return w.Connections() == n })
}

func (w *world) failStore(err error) { w.core.locked(func() { w.core.down = err }) }

func TestDiscordsOutageIsWaitedOut(t *testing.T) {
	w := newWorld(t, fast)
	w.start()
	w.Fail("get-gateway", 1, discordsim.Fault{Status: 503})
	w.Refuse(true)
	w.Drop()
	sent := w.Mention(w.ann, w.general, "anyone?")
	w.awaitLog(`level=WARN msg="not connected to Discord; trying again" platform=discord cause="discord GET /gateway/bot: Service Unavailable`)
	w.Refuse(false)
	w.message(sent)
	same(t, "messages", w.texts(""), []string{"anyone?"})
}

func TestARevokedTokenEndsRun(t *testing.T) {
	for name, closed := range map[string]bool{"the socket is closed": true, "the socket stays open": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fast)
			p, thread := w.start(), w.question()
			w.await("the command", func() bool { return w.count("register") == 1 })
			w.RevokeToken()
			want := 1
			if closed {
				w.CloseWith(4004)
				_, want = p.wait(), 0
			}
			for range 20 {
				_, err := p.Create(t.Context(), to(thread), gateway.Post{Body: "later"})
				final := []error{gateway.ErrRefused, gateway.ErrNotInvited, gateway.ErrThreadGone, gateway.ErrPostGone}
				if !errors.Is(err, errBadToken) || slices.ContainsFunc(final, func(f error) bool { return errors.Is(err, f) }) {
					t.Fatalf("Create = %v, want a failure that may be retried", err)
				}
			}
			if err := p.wait(); err == nil || !strings.Contains(err.Error(), "DISCORD_BOT_TOKEN") || !strings.Contains(err.Error(), tokenCure) {
				t.Errorf("Run = %v, want the variable and the cure", err)
			}
			same(t, "401s", len(slices.DeleteFunc(w.Calls(), func(c simtest.Call) bool { return c.Status != http.StatusUnauthorized })), want)
		})
	}
}

func TestAGapOutlastsAFailureToFetchIt(t *testing.T) {
	for name, status := range map[string]int{"rejected token": 401, "a proxy's page": 403} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fast)
			missed := w.Mention(w.ann, w.general, "anyone?")
			w.Fail("list-messages", 1, discordsim.Fault{Status: status, Page: true})
			in := newInbox(w.platform(), w.core)
			c, err := in.channel(t.Context(), parseSnowflake(digits(w.general)))
			w.check(err)
			if err := in.passMissed(t.Context(), c, 0); err == nil && len(w.texts(missed.Thread)) == 0 {
				t.Error("the gap counts as read, and its message was not passed")
			}
		})
	}
}

func TestTheStoresOutage(t *testing.T) {
	w := newWorld(t, fast)
	thread := w.question()
	w.post(w.platform(), thread, gateway.Post{Body: "from before these replicas"})
	w.core.locked(func() { w.core.follows[thread] = true })
	w.start()
	w.start()
	w.start()
	w.failStore(errStoreDown)

	mention, reply := w.Mention(w.ann, w.general, "one"), w.Reply(w.ann, thread, "two")
	w.await("each replica's notices", func() bool { return w.count("create") == 1+2*3 })
	w.awaitPrivate(w.ann, notTaken, notTaken)
	identifies, resumes := w.Handshakes()
	same(t, "handshakes", identifies+resumes, 3)

	w.Drop() // a resume needs no store
	w.Slash(w.ann, w.general, "status")
	w.awaitPrivate(w.ann, notTaken, notTaken, tryAgain)
	w.awaitConnections(3)

	w.DropSessions()
	w.awaitLog("recall where the last session ended: " + errStoreDown.Error())
	w.failStore(nil)
	w.awaitConnections(3)
	w.message(mention) // as the notice said that it might be
	w.message(reply)
	w.awaitPrivate(w.ann, notTaken, notTaken, tryAgain)
}

// mortal is a handler that, once dead, stores nothing and answers nothing, as a killed process does.
type mortal struct {
	*core
	dead *atomic.Bool
}

func (m mortal) OnMessage(ctx context.Context, e gateway.Message) (gateway.Reply, error) {
	if m.dead.Load() {
		<-ctx.Done()
		return "", ctx.Err()
	}
	return m.core.OnMessage(ctx, e)
}

func TestThreeReplicasLoseNothingAndRepeatNothing(t *testing.T) {
	w := newWorld(t, fast)
	first, second := w.start(), w.start()
	dead := new(atomic.Bool)
	third := w.launchWith(mortal{w.core, dead})
	w.awaitConnections(3)
	w.core.always("noted", nil)

	var (
		thread ids.Thread
		want   []string
		noted  []gateway.Reply
	)
	say := func(text string) simtest.Sent {
		want, noted = append(want, text), append(noted, "noted")
		if thread == "" {
			return w.Mention(w.ann, w.general, text)
		}
		return w.Reply(w.ann, thread, text)
	}
	thread = w.message(say("all three hear")).Thread
	dead.Store(true)
	w.message(say("one is dead"))
	w.check(first.stop())
	w.message(say("one restarts"))
	w.awaitPrivate(w.ann, noted...)
	w.check(second.stop())
	last := say("only the dead one hears")
	w.check(third.stop())
	restarted := []replica{w.start(), w.start(), w.start()}
	w.message(last)
	w.awaitPrivate(w.ann, noted...)
	for _, p := range restarted {
		w.check(p.stop())
	}
	same(t, "messages", firstPasses(w.texts("")), want)
	w.awaitPrivate(w.ann, noted...)
}

func TestNoPostIsMadeThatALaterAttemptCouldNotFind(t *testing.T) {
	w := newWorld(t, fast)
	thread, p := w.question(), w.platform()
	to, post := gateway.Destination{Thread: thread, Nonce: "n"}, gateway.Post{Body: "once"}
	w.failStore(errStoreDown)
	_, _ = p.Create(t.Context(), to, post) // its owner cannot record what came of it
	w.failStore(nil)
	w.ForgetNonces()
	to.Again = true
	_, err := p.Create(t.Context(), to, post)
	w.check(err)
	same(t, "posts", len(w.Posts(thread)), 1)
}

func TestARepeatedCallFailsWithItsOwnError(t *testing.T) {
	for _, cause := range []error{errBadToken, errors.New("connection refused")} {
		_, err := persist(t.Context(), func() (int, error) { return 0, cause })
		same(t, "error", err.Error(), cause.Error())
	}
}
