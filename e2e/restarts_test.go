package e2e

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
)

func TestAfterARestartTheThreadRemembers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		switches agenttest.Switches
		sessions int
		told     string
	}{
		"by loading":          {agenttest.Switches{NoResume: true}, 1, "¬could not be reopened"},
		"from the transcript": {agenttest.Switches{FailReopen: true}, 2, "could not be reopened"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{switches: c.switches})
			thread := w.ask(script.Say("There are three fixes.")).Thread
			w.answer(thread, 1)
			w.stop(syscall.SIGTERM)
			w.serve()
			w.has(shows(w.followUp(thread, script.Recall("fixes"))), script.Remembered, c.told, "¬three")
			equal(w, "sessions", len(w.received("session/new")), c.sessions)
			w.has(shows(w.followUp(thread, script.Say("on"))), "¬could not be reopened")
			w.has(w.prompted(3).Prompt(), "¬three")
		})
	}
}

func TestHistoryStaysPendingUntilAModelHasHadIt(t *testing.T) {
	w := start(t, setup{})
	thread := w.ask(script.Say("pelican")).Thread
	w.answer(thread, 1)
	w.stop(syscall.SIGTERM)
	w.agent.Set(t, agenttest.Switches{FailReopen: true, NoModel: true})
	w.serve()
	w.has(shows(w.followUp(thread, script.Say("hello"))), "No model is ready")
	w.stop(syscall.SIGTERM)
	w.agent.Set(t, agenttest.Switches{})
	w.serve()
	w.has(w.followUp(thread, script.Recall("pelican")).Body, script.Remembered)
}

func TestACrashInterruptsTheTurnAndGrantsNothing(t *testing.T) {
	onBoth(t, setup{redis: true}, func(w *world) {
		thread := w.ask(script.Say("I will edit it."), script.Edit("a.txt", "x")).Thread
		allow := w.button(thread, "Allow")
		w.see(thread, "I will edit it.")
		w.Reply(w.ada, thread, script.Run(script.Say("queued")))
		w.see(thread, "Queued")
		w.kill()
		w.serve()

		w.told(w.ada, "no longer open", func() { w.Click(w.ada, allow) })
		w.has(shows(w.answer(thread, 1)), "I will edit it.", "Interrupted", "¬[Stop]")
		w.has(shows(w.see(thread, "Expired")), "¬[")
		equal(w, "the queued message's answer", w.answer(thread, 2).Body, "queued")
		equal(w, "prompts", len(w.prompts()), 2)
		equal(w, "decisions", w.decisions(), "")

		retry := w.button(thread, "Retry")
		w.told(w.ada, "retried already", func() {
			w.Click(w.ada, retry)
			w.Click(w.ada, retry)
		})
		w.Click(w.ada, w.button(thread, "Allow"))
		w.answer(thread, 3)
		equal(w, "file", strings.Join(w.inWorkspaces("a.txt"), "|"), "x")
	})
}

func TestAMessageSentWhileTheGatewayIsDownIsAnsweredOnce(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.Say("first")).Thread
		w.answer(thread, 1)
		w.kill()
		w.Reply(w.ada, thread, script.Run(script.Say("second")))
		other := w.ask(script.Say("third")).Thread
		w.serve()
		equal(w, "the reply's answer", w.answer(thread, 2).Body, "second")
		equal(w, "the mention's answer", w.answer(other, 1).Body, "third")
		w.followUp(thread)
		equal(w, "prompts", len(w.prompts()), 4)
	})
}

func TestSIGTERMDrains(t *testing.T) {
	w := start(t, setup{config: "[limits]\nmax_agents = 2\ndrain_timeout = \"6s\""})
	endless, asking := w.ask(script.Stream()).Thread, w.ask(script.Edit("a.txt", "x")).Thread
	allow := w.button(asking, "Allow")
	w.prompted(2)
	waiting := w.ask(script.Say("after the restart")).Thread
	w.see(waiting, "Waiting for a free agent")
	w.must(w.gateway.cmd.Process.Signal(syscall.SIGTERM))
	w.awaitLog(w.gateway, "draining")
	w.Reply(w.ada, asking, script.Run(script.Say("sent while draining")))
	w.Click(w.ada, allow)
	w.stop(syscall.SIGTERM)

	equal(w, "exit code", w.gateway.cmd.ProcessState.ExitCode(), 0)
	equal(w, "an agent lives", alive(w.prompted(1).PID) || alive(w.prompted(2).PID), false)
	equal(w, "prompts", len(w.prompts()), 2)
	w.has(w.screen(asking), "outcome: allow", "¬Interrupted")
	w.has(w.screen(endless), "word1 word2", "Interrupted", "[Retry]", "¬[Stop]")
	w.serve()
	equal(w, "the turn that had not begun", w.answer(waiting, 1).Body, "after the restart")
	equal(w, "the follow-up", w.answer(asking, 2).Body, "sent while draining")
}

func TestNoAgentOrGrandchildOutlivesAKilledGateway(t *testing.T) {
	w := start(t, setup{switches: agenttest.Switches{Stubborn: true}, options: `permission_mode = "bypassPermissions"`})
	bystander := exec.Command("sleep", "300")
	w.must(bystander.Start())
	t.Cleanup(func() { _, _ = bystander.Process.Kill(), bystander.Wait() })

	w.ask(script.Shell("sleep 300"))
	w.ask(script.Silence())
	w.prompted(2)
	grandchild, err := strconv.Atoi(strings.TrimPrefix(w.agent.Await(t, "the shell", agenttest.Noted("shell ")).Note, "shell "))
	w.must(err)
	w.kill()
	w.awaitDead(w.prompted(1).PID)
	w.awaitDead(w.prompted(2).PID)
	w.serve()
	equal(w, "the grandchild lives", alive(grandchild), false)
	equal(w, "the bystander lives", alive(bystander.Process.Pid), true)
}

func TestThePoolIsBoundedAndIdleAgentsAreResumed(t *testing.T) {
	w := start(t, setup{config: "[limits]\nmax_agents = 1\nidle_timeout = \"2s\""})
	first := w.ask(script.Say("pelican")).Thread
	w.answer(first, 1)
	second := w.ask(script.Say("heron")).Thread
	w.prompted(2)
	equal(w, "the evicted agent lives", alive(w.prompted(1).PID), false)
	w.answer(second, 1)
	w.awaitDead(w.prompted(2).PID)
	w.has(w.followUp(first, script.Recall("pelican"), script.Recall("heron")).Body, script.Remembered+"\n"+script.Forgotten)
}
