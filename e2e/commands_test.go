package e2e

import (
	"strings"
	"testing"

	"chatbot/e2e/script"
	"chatbot/internal/ids"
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

func TestNewMovesOnToTheLatestCommitUnlessThatWouldLoseChanges(t *testing.T) {
	w := start(t, setup{options: unasked})
	clean, changed := w.ask().Thread, w.ask(script.Edit("a.txt", "x")).Thread
	w.answer(clean, 1)
	w.answer(changed, 1)
	w.write("demo/README.md", "Newer.\n")
	w.git(w.repo, "commit", "-qam", "Newer")
	w.Reply(w.ada, clean, "!new")
	w.Reply(w.ada, changed, "!new")
	w.has(w.followUp(clean, script.Read("README.md")).Body, "Newer.")
	w.see(changed, "changed files are kept")
	w.has(w.followUp(changed, script.Read("README.md"), script.Read("a.txt")).Body, "pelicans", "¬read failed")
}

// fork returns the new thread, once it is ready.
func (w *world) fork(thread ids.Thread, command string) ids.Thread {
	w.Helper()
	n := len(w.Threads(w.general))
	w.Reply(w.ada, thread, command)
	w.await("a new thread", func() bool { return len(w.Threads(w.general)) > n })
	fork := w.Threads(w.general)[n]
	w.see(fork, "not rolled back")
	return fork
}

func TestForkAtAnEarlierTurnKeepsTheFilesAndLeavesTheSourceAlone(t *testing.T) {
	onBoth(t, setup{options: unasked}, func(w *world) {
		thread := w.ask(script.Say("pelican")).Thread
		w.answer(thread, 1)
		w.followUp(thread, script.Say("heron"), script.Edit("a.txt", "later"))
		w.told(w.ada, "no turn 3", func() { w.Reply(w.ada, thread, "!fork 3") })
		fork := w.fork(thread, "!fork 1")
		w.has(w.see(thread, "forked this thread").Body+w.Posts(fork)[0].Body, "The new thread", "https://")
		equal(w, "prompts before anyone asks there", len(w.prompts()), 2)

		answer := w.followUp(fork, script.Recall("pelican"), script.Recall("heron"), script.Read("a.txt"), script.Edit("a.txt", "forked"))
		w.has(shows(answer), script.Remembered+"\n"+script.Forgotten+"\nlater", "¬could not be reopened")
		w.followUp(fork)
		w.has(w.prompted(4).Prompt(), "¬pelican")
		w.has(w.followUp(thread, script.Read("a.txt")).Body, "later")
	})
}

func TestOnlyAllowedCommandsOfTheAgentsPassThrough(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.Title("Counting pelicans")).Thread
		w.answer(thread, 1)
		if w.discord != nil {
			w.await("the thread to be renamed", func() bool { return w.discord.ThreadName(thread) == "Counting pelicans" })
		}
		w.Reply(w.ada, thread, "/Context")
		w.has(w.answer(thread, 2).Body, "Session context")
		w.Reply(w.ada, thread, "/rewind")
		equal(w, "another command's answer", w.answer(thread, 3).Body, script.DefaultAnswer)
		w.has(w.told(w.ada, "!context !compact", func() { w.Reply(w.ada, thread, "help") }), "/anvil")
		w.told(w.ada, "tokens", func() { w.Reply(w.ada, thread, "status") })
	})
}
