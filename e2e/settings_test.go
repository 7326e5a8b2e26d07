package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// menu waits for a menu whose label holds some text, and that offers a choice which does.
func (w *world) menu(thread ids.Thread, label, choice string) (found simtest.Menu, item string) {
	w.Helper()
	w.await("a menu "+label+" with "+choice, func() bool {
		for _, p := range w.Posts(thread) {
			for _, m := range p.Menus {
				i := slices.IndexFunc(m.Choices, func(c string) bool { return strings.Contains(strings.ToLower(c), choice) })
				if strings.Contains(m.Label, label) && i >= 0 {
					found, item = m, m.Choices[i]
				}
			}
		}
		return item != ""
	})
	return found, item
}

func (w *world) pick(from ids.User, thread ids.Thread, label, choice string) {
	w.Helper()
	menu, item := w.menu(thread, label, choice)
	w.Pick(from, menu, item)
}

func TestSettingsStayWithTheirThreadThroughARestartAndAFork(t *testing.T) {
	s := setup{options: `reasoning_effort = "low"`, config: "[repos.demo]\npath = \"{repo}\"\noptions = { reasoning_effort = \"high\" }"}
	onBoth(t, s, func(w *world) {
		thread := w.Mention(w.ada, w.general, "!settings").Thread
		equal(w, "menus", len(w.see(thread, "Settings of this thread").Menus), 5)
		w.pick(w.ada, thread, "m1", "m2")
		w.menu(thread, "m2", "m1")
		w.has(w.followUp(thread, script.Options(), script.Set("behavior_mode", "PLAN")).Body, "model_selection=scripted::m2", "reasoning_effort=high")
		w.await("the panel to go", func() bool { return !strings.Contains(w.screen(thread), "Settings of") })

		// This model has no efforts, so the operator's cannot be sent.
		w.Reply(w.ada, thread, "!model M3")
		w.see(thread, "to scripted::m3")
		w.stop(syscall.SIGINT)
		w.serve()
		w.has(w.followUp(w.fork(thread, "!fork"), script.Options()).Body, "model_selection=scripted::m3", "behavior_mode=PLAN")
		w.has(w.followUp(thread, script.Options()).Body, "model_selection=scripted::m3", "behavior_mode=PLAN")
		w.Reply(w.ada, thread, "!model m1")
		w.has(w.followUp(thread, script.Options()).Body, "reasoning_effort=high")
		w.has(w.answer(w.ask(script.Options()).Thread, 1).Body, "model_selection=scripted::m1", "behavior_mode=LUTZ")
	})
}

func TestAModelListLongerThanAMenu(t *testing.T) {
	onBoth(t, setup{switches: agenttest.Switches{Models: 120}}, func(w *world) {
		thread := w.Mention(w.ada, w.general, "!model").Thread
		w.pick(w.ada, thread, "m1", "more")
		w.pick(w.ada, thread, "m1", "m30")
		w.see(thread, "to scripted::m30")
		w.Reply(w.ada, thread, "!model 11")
		w.see(thread, "could be any of")
		w.Reply(w.ada, thread, "!model m117")
		equal(w, "model", w.followUp(thread, script.Model()).Body, "model: scripted::m117")
	})
}

func TestOnlyAnAdminLoosensTheMode(t *testing.T) {
	w := start(t, setup{access: "users = [\"{ada}\"]\nadmins = [\"{cy}\"]\nchannels = [\"{general}\"]"})
	thread := w.ask(script.Set("permission_mode", "bypassPermissions")).Thread
	w.answer(thread, 1)
	turns := 1
	after := func(who ids.User, command string, asker ids.User) string {
		w.ReplyMention(who, thread, command)
		w.ReplyMention(asker, thread, script.Run(script.Mode()))
		turns++
		return strings.TrimPrefix(w.answer(thread, turns).Body, "mode: ")
	}
	equal(w, "a user loosens, as did the agent", after(w.ada, "!mode acceptEdits", w.ada), "default")
	w.see(thread, "Only an admin")
	equal(w, "a member tightens", after(w.bob, "!mode read only", w.ada), "readOnly")
	equal(w, "a member undoes that", after(w.bob, "!settings permission_mode default", w.ada), "readOnly")
	equal(w, "a user undoes that", after(w.ada, "!mode ask", w.ada), "default")
	equal(w, "an admin loosens", after(w.cy, "!mode accept", w.ada), "acceptEdits")
	equal(w, "but not for a member", after(w.cy, "status", w.bob), "readOnly")

	gate, open := w.gate()
	w.ReplyMention(w.ada, thread, script.Run(gate))
	w.prompted(turns + 1)
	w.ReplyMention(w.ada, thread, script.Run(script.Mode()))
	w.ReplyMention(w.bob, thread, "!mode read-only")
	w.see(thread, "running turn keeps its own")
	open()
	equal(w, "a question that was queued when it was tightened", w.answer(thread, turns+2).Body, "mode: readOnly")
	w.has(w.audit(), "refusal Ada may not loosen the mode", "setting Cy acceptEdits")
}

func TestAnAgentWithOnlyModesAndNoProfile(t *testing.T) {
	w := start(t, setup{plain: true, sandboxed: true, switches: agenttest.Switches{OnlyModes: true}})
	thread := w.Mention(w.ada, w.general, "!settings mode allow").Thread
	w.see(thread, "⚠️")
	w.Reply(w.ada, thread, "!mode read-only")
	w.has(shows(w.followUp(thread, script.Edit("a.txt", "x"))), "outcome: reject", "read-only")

	// Even when it does not ask, the clone cannot be written to.
	w.followUp(thread, script.Set("mode", "allow"), script.Edit("a.txt", "x"), script.Shell("touch a.txt"))
	equal(w, "files", len(w.inWorkspaces("a.txt")), 0)
	equal(w, "its own mode, a turn later", w.followUp(thread, script.Mode()).Body, "mode: ask")
}

func TestAnvilUnderAnotherNameIsNotLeftToApproveForItself(t *testing.T) {
	w := start(t, setup{plain: true, switches: agenttest.Switches{Anvil: true}})
	w.has(shows(w.answer(w.ask().Thread, 1)), "Nothing was run", `profile = "anvil"`)
	equal(w, "prompts", len(w.prompts()), 0)
}

func TestMCPServersAreSentEachTimeAndTheirSecretsMasked(t *testing.T) {
	const servers = `[agents.anvil.mcp.local]
command = ["sh", "-c", "true"]
env = ["LOCAL_KEY"]
[repos.demo]
path = "{repo}"
[repos.demo.mcp.remote]
url = "https://mcp.example.test/sse"
transport = "sse"
headers = { Authorization = "Bearer ${REMOTE_KEY}" }`
	w := start(t, setup{config: servers, env: []string{"LOCAL_KEY=local-secret", "REMOTE_KEY=remote-secret"}})
	thread := w.ask(script.MCP(), script.Env()).Thread
	w.has(w.answer(thread, 1).Body, "local stdio /", "remote sse", "Bearer", "¬local-secret", "¬remote-secret", "¬REMOTE_KEY")
	w.kill()
	w.serve()
	w.followUp(thread)
	w.has(string(w.received("session/resume")[0].Frame), "local-secret", "Bearer remote-secret")

	w.kill()
	w.agent.Set(t, agenttest.Switches{NoRemoteMCP: true})
	refused := w.launch("serve")
	w.awaitLog(refused, "repos.demo.mcp.remote")
	w.has(refused.log(), "chatbot.toml:", "sse", "¬msg=serving")
}

func TestAnAgentThatNeedsALoginSaysHow(t *testing.T) {
	w := start(t, setup{plain: true, switches: agenttest.Switches{NeedLogin: true}})
	w.has(shows(w.answer(w.ask().Thread, 1)), "not logged in", agenttest.LoginAdvice)
}
