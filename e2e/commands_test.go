package e2e

import (
	"strings"
	"testing"

	"chatbot/e2e/script"
)

func TestCommandsThatOnlyReport(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		w.has(w.told(w.ada, "!verbose", func() { w.Slash(w.ada, w.general, "help") }), "!ask <question>", "!help")
		thread := w.ask(script.Silence()).Thread
		w.prompted(1)
		say := func(text string) func() { return func() { w.Reply(w.ada, thread, text) } }
		w.has(w.told(w.ada, "Working on a question of Ada", say("Status?")), "demo", "anvil", "asks before")
		w.told(w.ada, "Did you mean `!status`", say("!stauts"))
		w.has(w.told(w.ada, "Your latest threads", say("!SESSIONS")), "silence", "https://", "running")
		w.told(w.ada, "in its thread", func() { w.Slash(w.ada, w.general, "stop") })
		equal(w, "replies", len(w.Private(w.ada)), 5)
		equal(w, "prompts", len(w.prompts()), 1)
	})
}

func TestNewRetryAndClose(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.Say("pelican")).Thread
		w.answer(thread, 1)
		w.has(w.followUp(thread, script.Recall("pelican")).Body, script.Remembered)
		w.Reply(w.ada, thread, "!new")
		w.Reply(w.ada, thread, "!retry")
		w.see(thread, "fresh session")
		w.has(w.answer(thread, 3).Body, script.Forgotten)

		w.Reply(w.ada, thread, "!close")
		w.see(thread, "closed this conversation")
		w.awaitDead(w.prompted(3).PID)
		w.Reply(w.ada, thread, "not for the bot")
		w.ReplyMention(w.ada, thread, "!ask help")
		w.has(w.prompted(4).Prompt(), "> Ada: not for the bot", "asks:\nhelp")
		equal(w, "sessions", len(w.received("session/new")), 3)
	})
}

func TestVerboseShowsEveryToolAndThought(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.Mention(w.ada, w.general, "!verbose").Thread
		w.see(thread, "verbose on")
		answer := w.followUp(thread, script.Think("first idea"), script.Tools(2), script.Think("second idea"), script.Say("Done.")).Body
		equal(w, "answer", strings.Join(strings.Fields(strings.ReplaceAll(answer, ">", "")), " "), "💭 first idea ✓ Read file 1 ✓ Read file 2 💭 second idea Done.")
	})
}
