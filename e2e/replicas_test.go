package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"chatbot/e2e/script"
)

// replica starts a further gateway, or starts it again, with a state directory of its own.
func (w *world) replica(name string) *process {
	w.Helper()
	config, err := os.ReadFile(filepath.Join(w.dir, "chatbot.toml"))
	w.must(err)
	p := w.launch("serve", "--config", w.write(name+"/chatbot.toml", string(config)))
	w.awaitLog(p, "connected to")
	return p
}

func TestAThreadMovesWithItsFilesAndSessionAndReturnsToNothingStale(t *testing.T) {
	w := start(t, setup{redis: true, options: unasked})
	thread := w.ask(script.Say("pelican"), script.Edit("a.txt", "first")).Thread
	w.answer(thread, 1)
	w.Reply(w.ada, thread, script.Run(script.Say("Half of it"), script.Edit("b.txt", "unsaved"), script.Silence()))
	w.see(thread, "Half of it")
	w.Reply(w.ada, thread, script.Run(script.Recall("pelican"), script.Read("a.txt"), script.Edit("a.txt", "second"), script.Say("heron")))
	w.see(thread, "Queued")
	second := w.replica("second")
	w.end(w.gateway, syscall.SIGKILL)

	w.has(shows(w.answer(thread, 2)), "Half of it", "Interrupted", "[Retry]")
	w.has(shows(w.answer(thread, 3)), script.Remembered+"\nfirst", "may not have been carried", "¬could not be reopened")
	w.serve()
	w.end(second, syscall.SIGTERM)
	answer := shows(w.followUp(thread, script.Recall("heron"), script.Read("a.txt"), script.Read("b.txt")))
	w.has(answer, script.Remembered+"\nsecond\nread failed", "¬could not be", "¬carried", "files that git ignores")
	equal(w, "sessions", len(w.received("session/new")), 1)
}

func TestAPausedOwnerThatComesBackPostsNothingAndEndsItsAgent(t *testing.T) {
	w := start(t, setup{redis: true})
	thread := w.ask(script.Say("Before."), script.Edit("a.txt", "x"), script.Stream()).Thread
	allow := w.button(thread, "Allow")
	w.see(thread, "Before.")
	w.replica("second")
	w.must(w.gateway.cmd.Process.Signal(syscall.SIGSTOP))
	w.has(shows(w.answer(thread, 1)), "Before.", "Interrupted")
	w.see(thread, "Expired")
	before := w.screen(thread)

	w.must(w.gateway.cmd.Process.Signal(syscall.SIGCONT))
	w.awaitDead(w.prompted(1).PID)
	w.told(w.ada, "no longer open", func() { w.Click(w.ada, allow) })
	equal(w, "the thread", w.screen(thread), before)
	w.has(w.decisions(), "¬allow")
}

func TestNewThreadsSpreadAndAPersonsLimitIsShared(t *testing.T) {
	w := start(t, setup{redis: true, config: "[limits]\nmax_agents = 2\nmax_turns_per_user = 3"})
	second := w.replica("second")
	gate, open := w.gate()
	for i := range 3 {
		w.ask(gate)
		w.prompted(i + 1)
	}
	for _, p := range []*process{w.gateway, second} {
		w.has(p.log(), "turn started")
	}
	last := w.ask(script.Say("at last")).Thread
	w.see(last, "Waiting for your other turns")
	equal(w, "prompts", len(w.prompts()), 3)
	open()
	equal(w, "answer", w.answer(last, 1).Body, "at last")
}

func TestATurnThatRanNoToolSpawnsNoGit(t *testing.T) {
	w := newWorld(t, setup{redis: true})
	program := w.git(w.dir, "--exec-path") + "/git"
	calls := w.write("git-calls", "")
	w.must(os.WriteFile(filepath.Join(w.agent.Dir, "git"), fmt.Appendf(nil, "#!/bin/sh\necho >> %s\nexec %s \"$@\"\n", calls, program), 0o755))
	count := func() int {
		data, err := os.ReadFile(calls)
		w.must(err)
		return strings.Count(string(data), "\n")
	}
	w.serve()
	thread := w.ask().Thread
	w.answer(thread, 1)
	before := count()
	w.followUp(thread)
	w.followUp(thread, script.Tool("Read"))
	w.followUp(thread) // its start waits for the checkpoint of the turn before
	after := count()
	w.followUp(thread)
	w.followUp(thread)
	if before == 0 || after == before || count() != after {
		t.Errorf("git had run %d times at first, %d after a tool, and %d after two turns with none", before, after, count())
	}
}

func TestASecondReplicaHearsAndTheOwnerActs(t *testing.T) {
	w := start(t, setup{redis: true})
	w.replica("other")
	w.await("both replicas to connect", func() bool { return w.slack.Sockets() >= 2 })

	// Slack gives each event to the next socket in turn.
	question := w.ask(script.Say("pelican"), script.Edit("a.txt", "x"), script.Stream())
	w.Click(w.ada, w.button(question.Thread, "Allow"))
	w.see(question.Thread, "word2")
	w.Redeliver(question.ID)
	w.React(w.ada, question.ID, "🛑")
	w.has(shows(w.answer(question.Thread, 1)), "Stopped by Ada")
	for range 2 {
		w.has(w.followUp(question.Thread, script.Recall("pelican")).Body, script.Remembered)
	}
	equal(w, "prompts", len(w.prompts()), 3)
	equal(w, "agents started", len(w.received("initialize")), 1)
}
