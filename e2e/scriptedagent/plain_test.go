package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
)

func TestSteps(t *testing.T) {
	r := begin(t, "agent", switches{}, "CANARY=yellow")
	r.Choose = "once"
	for _, c := range []struct {
		step        script.Step
		said, frame string
	}{
		{step: script.Chunks("<!chan", "nel>"), said: "<!channel>", frame: `"text":"nel\u003e"`},
		{step: script.Lines(3), said: script.NumberedLines(3)},
		{step: script.Markdown(900), said: script.VariedMarkdown(900)},
		{step: script.Words(100, 30*time.Millisecond), said: "word1 word2 word3 "},
		{step: script.Think("hm"), frame: "agent_thought_chunk"},
		{step: script.Plan(1, "a", "b", "c"), frame: `"content":"b","priority":"medium","status":"in_progress"`},
		{step: script.Tools(2), frame: "Read file 2"},
		{step: script.Edit("dir/a", "text"), said: "outcome: once\n", frame: `"type":"diff"`},
		{step: script.Read("dir/a"), said: "text\n"},
		{step: script.Read("none"), said: "read failed: "},
		{step: script.Shell("cat dir/a"), said: "outcome: once\ntext\n"},
		{step: script.Ask("Go?", script.Option{ID: "once", Kind: "reject_once", Name: "Not now"}), said: "outcome: once", frame: `"status":"failed"`},
		{step: script.Env(), said: "CANARY=yellow\n"},
		{step: script.Cwd(), said: "cwd: " + r.repo},
		{step: script.Echo(), said: "run: echo\n"},
		{step: script.Model(), said: "model: m1\n"},
		{step: script.Blocks(), said: "no blocks\n"},
		{step: script.MCP(), said: "no mcp servers\n"},
		{step: script.Image(), frame: `"data":"iVBOR`},
		{step: script.ToolImage(), frame: `"content":[{"content":{"data":"iVBOR`},
		{step: script.Resource("a b.md", "text/markdown", "# Hi"), frame: `"text":"# Hi","uri":"file://` + r.repo + `/a%20b.md"`},
		{step: script.Resource("a.pdf", "application/pdf", "\xff"), frame: `"blob":"/w=="`},
		{step: script.Title("A name"), frame: `"title":"A name"`},
		{step: script.Set("model", "m9"), said: "set failed: "},
		{step: script.Set("model", "m2"), frame: `"currentValue":"m2"`},
		{step: script.Options(), said: "option: model=m2\noption: mode=ask\n"},
		{step: script.Form("Who?"), said: "answer: decline (not advertised)\n"},
		{step: script.Withdraw("Go?", "never"), said: "outcome: once\n"},
		{step: script.Stop("max_tokens"), frame: `"stopReason":"max_tokens"`},
		{step: script.Error(400, "bad luck"), frame: `{"code":400,"message":"bad luck"}`},
		{step: script.Fail("quota"), frame: `"code":-32603`},
		{step: script.Junk(), frame: "junk on stdout"},
	} {
		turn := r.run(c.step)
		var frames strings.Builder
		for _, e := range turn {
			frames.WriteString(string(e.Frame) + e.Note)
		}
		contains(t, turn.Said(), c.said)
		contains(t, frames.String(), c.frame)
	}
	r.Ask(r.id, script.Run(script.Crash()))
	equal(t, r.Drain(), nil)
	_ = r.cmd.Wait()
	equal(t, r.cmd.ProcessState.ExitCode(), 3)
}

func TestTwoRequestsAreOpenAtOnce(t *testing.T) {
	r := begin(t, "agent", switches{})
	ended := r.Ask(r.id, script.Run(script.AskTwo("delete build/", "run tests")))
	first, second := r.Until(agenttest.Asked).Last(), r.Until(agenttest.Asked).Last()
	r.Decide(second, "once")
	r.Until(says("second outcome: once"))
	r.Decide(first, "reject")
	equal(t, r.Until(ended).Said(), "first outcome: reject\n")
	equal(t, r.AwaitN(t, "both decisions", 2, agenttest.Decided)[1].Result.Outcome.OptionID, "reject")
}

func TestCancel(t *testing.T) {
	r := begin(t, "agent", switches{})
	r.set("mode", "allow")
	for _, step := range []script.Step{script.Stream(), script.Silence(), script.Await("never"), script.Ask("Go?"), script.Shell("sleep 100")} {
		ended := r.Ask(r.id, script.Run(script.Say("started"), step))
		r.Until(says("started"))
		if step.Verb == "shell" {
			pid, _ := strconv.Atoi(strings.Fields(r.Await(t, "the shell", agenttest.Noted("shell")).Note)[1])
			group, _ := syscall.Getpgid(pid)
			equal(t, group, pid)
		}
		r.Cancel(r.id)
		equal(t, r.Until(ended).Last().Result.StopReason, "cancelled")
	}

	ended := r.Ask(r.id, script.Run(script.IgnoreCancel(), script.Await("go"), script.Say("deaf")))
	r.Cancel(r.id)
	r.set("mode", "ask") // its answer shows that the cancel has been handled
	equal(t, os.WriteFile(filepath.Join(r.repo, "go"), nil, 0o644), nil)
	turn := r.Until(ended)
	equal(t, turn.Said()+" "+turn.Last().Result.StopReason, "deaf end_turn")
	equal(t, len(r.Entries(t, agenttest.Ended)), 6)
}

func TestSwitches(t *testing.T) {
	r := begin(t, "agent", switches{Refuse: "model"})
	contains(t, r.set("model", "m2").Last().Frame, `"code":-32602`)

	equal(t, strings.Contains(string(r.start("--no-resume", "--only-modes").Frame), "resume"), false)
	contains(t, r.open("session/resume").Last().Frame, `"code":-32601`)
	loaded := r.open("session/load")
	contains(t, loaded.Last().Frame, `"currentModeId":"ask"`)
	equal(t, settings(loaded), "")
	r.Call("session/set_mode", object{"sessionId": r.id, "modeId": "read-only"})
	equal(t, outline(r.run(script.Edit("a", "x"))), "failed usage =end_turn")

	r.Set(t, switches{FailReopen: true, Stubborn: true, StartDelay: 50 * time.Millisecond})
	r.start()
	started, greeted := r.Entries(t, agenttest.Noted("started"))[2], r.Entries(t, agenttest.Received("initialize"))[2]
	equal(t, greeted.PID == r.cmd.Process.Pid && greeted.Time.Sub(started.Time) >= 50*time.Millisecond, true)
	contains(t, r.open("session/load").Last().Frame, `"code":-32002`)
	r.open("session/new")
	r.Ask(r.id, script.Run(script.Stream()))
	r.Hangup()
	equal(t, r.cmd.Process.Signal(syscall.SIGTERM), nil)
	r.Until(says("word4"))
}
