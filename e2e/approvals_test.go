package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
)

func press(post simtest.Post, label string) simtest.Button {
	return post.Buttons[slices.IndexFunc(post.Buttons, func(b simtest.Button) bool { return b.Label == label })]
}

func TestAClickSettlesOnlyItsOwnCardOnce(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.AskTwo("delete build/", "run tests")).Thread
		allow := press(w.see(thread, "Ada: run tests"), "Allow")
		w.told(w.ada, "no longer open", func() {
			w.Click(w.ada, allow)
			w.Click(w.ada, allow)
		})
		w.see(thread, "second outcome: allow")
		equal(w, "decisions", w.decisions(), "selected allow")
		w.Click(w.ada, press(w.see(thread, "Ada: delete build/"), "Reject"))
		w.has(w.answer(thread, 1).Body, "first outcome: reject")
	})
}

func TestTheAgentGetsTheOptionThatWasClicked(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.Ask("deploy",
			script.Option{ID: "k1", Kind: "allow_once", Name: "Staging"},
			script.Option{ID: "k2", Kind: "allow_once", Name: "Production"},
			script.Option{ID: "k3", Kind: "reject_once", Name: "No"},
		)).Thread
		card := w.see(thread, "[Staging]\n[Production]\n[No]")
		w.Click(w.ada, press(card, "Production"))
		w.answer(thread, 1)
		equal(w, "decisions", w.decisions(), "selected k2")
		w.see(thread, "Ada chose “Production”")
		equal(w, "pings", strings.Join(slices.Compact(w.Pings()), " "), string(w.ada))
	})
}

func TestALongCommandIsShownWholeBeforeItsButtons(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		// These characters are short in the question, and spelled out on the card.
		thread := w.ask(script.Shell("printf " + strings.Repeat("\x01", 500) + "\u202e > end")).Thread
		allow := w.button(thread, "Allow")
		w.has(w.file(thread, ".md").File, "printf "+strings.Repeat("⟨U+0001⟩", 500)+"⟨U+202E⟩ > end")
		card := slices.DeleteFunc(w.Posts(thread), func(p simtest.Post) bool { return strings.Contains(shows(p), "[Stop]") })
		equal(w, "the card's last post", card[len(card)-1].ID, allow.Post)
	})
}

func TestStopClosesCardsAndALateClickGrantsNothing(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.Edit("a.txt", "x")).Thread
		allow := w.button(thread, "Allow")
		w.React(w.ada, allow.Post, "🛑")
		w.has(shows(w.see(thread, "Ada stopped the turn")), "¬[")
		w.told(w.ada, "no longer open", func() { w.Click(w.ada, allow) })
		w.has(shows(w.answer(thread, 1)), "Stopped by Ada")
		equal(w, "decisions", w.decisions(), "cancelled")
		equal(w, "cancels", len(w.received("session/cancel")), 1)
		equal(w, "files", len(w.inWorkspaces("a.txt")), 0)
	})
}

func TestAnApprovalExpiresAsARefusal(t *testing.T) {
	w := start(t, setup{config: "[limits]\napproval_timeout = \"1s\""})
	thread := w.ask(script.Edit("a.txt", "x")).Thread
	w.has(w.answer(thread, 1).Body, "outcome: reject")
	w.has(shows(w.see(thread, "nobody decided in time")), "¬[")
	equal(w, "files", len(w.inWorkspaces("a.txt")), 0)
}

func TestStopDropsTheQueueAndSparesWhatComesNext(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.Silence()).Thread
		oldButton := w.button(thread, "Stop")
		w.prompted(1)
		w.Reply(w.ada, thread, "one")
		w.Reply(w.ada, thread, "two")
		stop := w.Reply(w.ada, thread, "Stop!")
		gate, open := w.gate()
		w.Reply(w.ada, thread, script.Run(gate, script.Say("new")))
		w.see(thread, "dropped 2 queued messages")
		w.prompted(2)

		w.Redeliver(stop.ID)
		w.told(w.ada, "ended already", func() { w.Click(w.ada, oldButton) })
		open()
		w.has(shows(w.answer(thread, 2)), "new", "¬Stopped")
		equal(w, "prompts", len(w.prompts()), 2)
	})
}

func TestAnAgentThatIgnoresStopIsKilled(t *testing.T) {
	w := start(t, setup{})
	thread := w.ask(script.IgnoreCancel(), script.Silence()).Thread
	pid := w.prompted(1).PID
	w.Click(w.ada, w.button(thread, "Stop"))
	w.has(shows(w.answer(thread, 1)), "Stopped by Ada", "did not stop when asked")
	w.awaitDead(pid)
	equal(w, "next answer", w.followUp(thread, script.Say("Fine")).Body, "Fine")
}

func TestOnlyASilentAgentTimesOut(t *testing.T) {
	w := start(t, setup{config: "[limits]\nsilence_timeout = \"2s\""})
	waiting := w.ask(script.Edit("a.txt", "x")).Thread
	allow := w.button(waiting, "Allow")
	silent, slow := w.ask(script.Silence()).Thread, w.ask(script.Words(4, 5*time.Second)).Thread
	w.has(shows(w.answer(silent, 1)), "Timed out", "nothing for 2s", "¬Stopped")
	w.has(shows(w.answer(slow, 1)), "word19", "¬Timed out")
	w.Click(w.ada, allow)
	w.has(shows(w.answer(waiting, 1)), "outcome: allow", "¬Timed out")
	equal(w, "cancels", len(w.received("session/cancel")), 1)
}

func TestATurnHasADeadline(t *testing.T) {
	w := start(t, setup{config: "[limits]\nturn_timeout = \"4s\""})
	thread := w.ask(script.Say("word1"), script.Edit("a.txt", "x")).Thread
	w.has(shows(w.answer(thread, 1)), "word1", "a turn may take 4s")
	w.has(shows(w.see(thread, "its turn ended")), "¬[")
	w.agent.Await(t, "the cancel", agenttest.Received("session/cancel"))
	equal(w, "decisions", w.decisions(), "cancelled")
}
