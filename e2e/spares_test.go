package e2e

import (
	"strings"
	"syscall"
	"testing"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
)

// awaitSpare waits until n spares have been made, and returns the process of the last.
func (w *world) awaitSpare(n int) (pid int) {
	w.Helper()
	simtest.Await(w.T, w.gateway, "a spare", func() bool { return strings.Count(w.gateway.log(), "a spare agent is ready") >= n })
	started := w.agent.Entries(w.T, agenttest.Noted("started"))
	return started[len(started)-1].PID
}

func TestASpareServesOneThreadWhichCanMoveAndBeForgotten(t *testing.T) {
	w := start(t, setup{redis: true, spares: true, options: unasked})
	w.answer(w.ask(script.Say("heron"), script.Edit("first.txt", "x")).Thread, 1)
	spare := w.awaitSpare(1)
	thread := w.ask(script.Recall("heron"), script.Read("first.txt"), script.Edit("a.txt", "pelican")).Thread
	w.has(w.answer(thread, 1).Body, script.Forgotten, "read failed")
	equal(w, "the process that answered", w.prompted(2).PID, spare)
	w.followUp(thread, script.Say("egret"))
	equal(w, "the process that went on", w.prompted(3).PID, spare)

	w.awaitSpare(2)
	w.kill()
	w.serve()
	w.eventually("the dead gateway's spare to be collected", func() bool { return len(w.inWorkspaces("README.md")) == 2 })
	w.has(shows(w.followUp(thread, script.Read("a.txt"))), "pelican", "¬could not be", "¬carried")

	second := w.replica("second")
	w.end(w.gateway, syscall.SIGTERM)
	w.has(shows(w.followUp(thread, script.Recall("egret"), script.Read("a.txt"))), script.Remembered, "pelican", "¬could not be", "¬carried")
	w.serve()
	w.end(second, syscall.SIGTERM)
	w.followUp(thread)
	resumed := w.received("session/resume")
	equal(w, "the path on its return", resumed[len(resumed)-1].Params.Cwd, w.received("session/new")[1].Params.Cwd)
	w.Reply(w.ada, thread, "!forget")
	w.see(thread, "are erased")
	equal(w, "copies of its file", len(w.inWorkspaces("a.txt")), 0)
}

func TestASpareIsNotUsedForALaterCommitOrAnotherMode(t *testing.T) {
	w := start(t, setup{spares: true, access: `users = ["{ada}"]` + "\n" + `channels = ["{general}"]`})
	w.answer(w.ask().Thread, 1)
	asking := w.awaitSpare(1)
	w.has(w.answer(w.Mention(w.bob, w.general, script.Run(script.Mode())).Thread, 1).Body, "readOnly")
	if w.prompted(2).PID == asking {
		t.Error("a read-only turn got a process that was started to ask")
	}

	w.write("demo/README.md", "Now herons.")
	w.git(w.repo, "commit", "-qam", "Count herons")
	w.has(w.answer(w.ask(script.Read("README.md")).Thread, 1).Body, "Now herons.")
	w.awaitDead(asking)
}

func TestASpareGivesWayToATurn(t *testing.T) {
	w := start(t, setup{spares: true, access: `users = ["{ada}"]` + "\n" + `channels = ["{general}"]`, config: "[limits]\nmax_agents = 2"})
	w.ask(script.Silence())
	first, spare := w.prompted(1).PID, w.awaitSpare(1)
	w.Mention(w.bob, w.general, script.Run(script.Silence()))
	w.prompted(2)
	if alive(spare) || !alive(first) {
		t.Errorf("with both seats taken, the spare is alive: %t; the first agent: %t", alive(spare), alive(first))
	}
	w.eventually("its workspace to go", func() bool { return len(w.inWorkspaces("README.md")) == 2 })
}
