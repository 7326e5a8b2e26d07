package discord

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
)

func TestASessionIsResumed(t *testing.T) {
	for name, upset := range map[string]func(*world){
		"broken link":      (*world).Drop,
		"close code":       func(w *world) { w.CloseWith(4000) },
		"op 7":             func(w *world) { w.SendOp(opReconnect, nil) },
		"op 9, resumable":  func(w *world) { w.SendOp(opInvalidSession, true) },
		"op 7 in a resume": func(w *world) { w.Interrupt(opReconnect, nil); w.Drop() },
		"dead link":        (*world).Silence,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, discordsim.Options{Unlimited: true, Heartbeat: 300 * time.Millisecond})
			w.start()
			first := w.Mention(w.ann, w.general, "before")
			w.message(first)
			upset(w)
			w.message(w.Reply(w.ann, first.Thread, "during"))
			w.awaitLog("resumed")
			w.awaitLog(`msg="not connected to Discord; trying again" platform=discord cause=`)
			w.message(w.Reply(w.ann, first.Thread, "after"))
			identifies, _ := w.Handshakes()
			same(t, "identifies", identifies, 1)
			same(t, "messages", w.texts(""), []string{"before", "during", "after"})
		})
	}
}

func TestALostSessionIsReplaced(t *testing.T) {
	for name, upset := range map[string]func(*world){
		"forgotten":         (*world).DropSessions,
		"op 9":              func(w *world) { w.SendOp(opInvalidSession, false) },
		"timed out":         func(w *world) { w.CloseWith(4009) },
		"op 7 before READY": func(w *world) { w.Interrupt(opReconnect, nil); w.CloseWith(4007) },
		"resume host down":  func(w *world) { w.net.Serve("gateway-us-east1-b.discord.gg", http.NotFoundHandler()); w.Drop() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fast)
			w.start()
			upset(w)
			w.message(w.Mention(w.ann, w.general, "during"))
			w.await("a second identify", func() bool { n, _ := w.Handshakes(); return n == 2 })
			w.core.locked(func() {
				same(t, "identifies charged", len(slices.DeleteFunc(w.core.spent, func(b gateway.Budget) bool { return b != identifyBudget })) >= 2, true)
			})
		})
	}
}

func TestFatalCloseCodesEndRun(t *testing.T) {
	for code, want := range map[int]string{4004: "DISCORD_BOT_TOKEN", 4011: "too many", 4013: "upgrade"} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, fast)
			p := w.start()
			w.CloseWith(code)
			if err := p.wait(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Run = %v, want %q in it", err, want)
			}
		})
	}
}

func TestTheLastIdentifiesAreNotUsed(t *testing.T) {
	w := newWorld(t, fast)
	w.SetIdentifiesLeft(spareIdentifies)
	p := w.launch()
	w.awaitLog("in=1h0m0s")
	w.check(p.stop())
	identifies, _ := w.Handshakes()
	same(t, "identifies", identifies, 0)
	if perDay := identifyBudget.Burst + int(24*time.Hour/identifyBudget.Every); perDay >= 1000-spareIdentifies {
		t.Errorf("the budget allows %d identifies a day", perDay)
	}
}

func TestRunEndsWhileTheServerSaysNothing(t *testing.T) {
	w := newWorld(t, fast)
	reached, cancel := context.WithCancel(t.Context())
	w.net.Serve("gateway.discord.gg", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	p := w.launch()
	<-reached.Done()
	began := time.Now()
	w.check(p.stop())
	if time.Since(began) > greetTimeout/2 {
		t.Error("Run waited for the handshake to time out")
	}
}

func TestAHealthyLinkIsKept(t *testing.T) {
	w := newWorld(t, discordsim.Options{Unlimited: true, Heartbeat: time.Second})
	w.start()
	w.SendOp(opHeartbeat, nil)
	sent := w.Mention(w.ann, w.general, "hi")
	// Only heartbeats follow, and the mark moves only once they have been answered for a while.
	w.awaitMark(sent)
	identifies, resumes := w.Handshakes()
	same(t, "handshakes", identifies+resumes, 1)
}
