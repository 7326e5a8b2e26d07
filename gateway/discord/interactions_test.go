package discord

import (
	"context"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
)

func (w *world) awaitAnswered() {
	w.t.Helper()
	w.await("every interaction to be answered", func() bool { return w.Unanswered() == 0 })
}

func TestSlashCommands(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *world) {
		w.Fail("register", 1, discordsim.Fault{Status: 502})
		w.start()
		thread, dm := w.StartThread(w.ann, w.general, "a chat").Thread, w.DM(w.ann, "hi").Thread
		w.Slash(w.ann, w.general, "who is <@"+digits(w.AddUser("Bob"))+">?")
		w.Slash(w.ann, w.general, "repo")
		w.awaitAnswered()
		same(t, "replies", w.Private(w.ann), nil)
		w.core.always("idle", nil)
		w.SlashIn(w.ann, thread, "status")
		w.awaitPrivate(w.ann, "idle")
		w.SlashIn(w.ann, dm, "repo demo")
		w.awaitPrivate(w.ann, "idle", "idle")

		got := heard[gateway.Command](w, 4)
		origin := w.annInGeneral()
		want := []gateway.Command{
			{Origin: origin, Text: "ask who is @Bob?"},
			{Origin: origin, Text: "repo"},
			{Origin: origin, Text: "status", Thread: thread},
			{Origin: heard[gateway.Message](w, 1)[0].Origin, Text: "repo demo", Thread: dm},
		}
		for i := range want {
			want[i].ID, want[i].At = got[i].ID, got[i].At
		}
		same(t, "commands", got, want)
		if got[0].ID == got[1].ID || got[0].At.IsZero() {
			t.Errorf("commands lack an id or time of their own: %+v", got)
		}
	})
}

func TestACommandInAThreadThatTheBotCannotRead(t *testing.T) {
	w := newWorld(t, fast)
	thread := w.StartThread(w.ann, w.general, "a chat").Thread
	w.Archive(thread, false) // so that the socket does not describe it
	w.Deny(w.general, discordsim.View)
	w.start()
	w.SlashIn(w.ann, thread, "status")
	w.awaitAnswered()
	same(t, "replies", w.Private(w.ann), nil)
	same(t, "thread", heard[gateway.Command](w, 1)[0].Thread, thread)
}

func TestAnInteractionIsAcknowledgedWhileItsThreadIsBusy(t *testing.T) {
	w := newWorld(t, fast)
	p := w.start()
	w.core.on(func(ctx context.Context, _ any) (gateway.Reply, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	w.Slash(w.ann, w.general, "one")
	w.Slash(w.ann, w.general, "two")
	w.await("both callbacks", func() bool { return w.count("callback") == 2 })
	_ = p.stop()
	same(t, "left thinking", w.Unanswered(), 0)
	w.awaitPrivate(w.ann, tryAgain, tryAgain)
}

func TestOneReplicaHandlesAClick(t *testing.T) {
	for name, unknown := range map[string]bool{"40060": false, "10062": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, discordsim.Options{Unlimited: true, LoserGetsUnknown: unknown})
			p, other := w.start(), w.start()
			stop := gateway.Post{Body: "root", Buttons: []gateway.Button{{Label: "Stop", Action: "stop:1"}}}
			thread, _, err := p.Open(t.Context(), w.general, "title", stop)
			w.check(err)
			w.post(p, thread, stop)
			w.core.always("not yours", nil)
			for _, post := range w.Posts(thread) {
				w.Click(w.ann, post.Buttons[0])
			}
			w.awaitPrivate(w.ann, "not yours", "not yours")
			w.await("both replicas' callbacks", func() bool { return w.count("callback") == 4 })
			w.awaitLog("not ours to answer")
			w.check(p.stop())
			w.check(other.stop())
			click := gateway.Click{Origin: w.annInGeneral(), Thread: thread, Action: "stop:1"}
			same(t, "clicks", heard[gateway.Click](w, 2), []gateway.Click{click, click})
		})
	}
}

func TestACommandSurvivesAFailedCallback(t *testing.T) {
	w := newWorld(t, fast)
	w.start()
	w.core.always("done", nil)
	w.Fail("edit-reply", 1, discordsim.Fault{Hangup: true})
	var want []gateway.Reply
	for _, fault := range []discordsim.Fault{{Status: 502}, {Status: 500, AfterEffect: true}, {Hangup: true}} {
		w.Fail("callback", 1, fault)
		w.Slash(w.ann, w.general, "status")
		want = append(want, "done")
		w.awaitPrivate(w.ann, want...)
	}
	same(t, "commands", len(heard[gateway.Command](w, 3)), 3)
}
