package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
)

const (
	anvilDefaults = "behavior_mode=LUTZ permission_mode=auto model_selection=scripted::m1 reasoning_effort=(default) service_tier=(default)"
	asking        = "BROKK_ACP_PERMISSION_MODE=default"
)

func TestAnvilGreetsInsideAQuickTurn(t *testing.T) {
	r := install(t, "agent", switches{}, "BROKK_ACP_PERMISSION_MODE=nonsense")
	hello := r.start("--anvil", "--transient-setup", "--max-sessions", "0")
	contains(t, hello.Frame, `"id":"none"`, `"fork":{}`, `"resume":{}`, `"image":true`)
	equal(t, strings.Contains(string(hello.Frame), "agentInfo"), false)
	opened := r.open("session/new")
	equal(t, outline(opened)+" "+settings(opened), "= "+anvilDefaults)
	turn := r.Until(r.Ask(r.id, "\n"+strings.Repeat("é", 90)+"\nhello"))
	equal(t, strings.HasPrefix(turn.Said(), "Anvil is ready.") && strings.HasSuffix(turn.Said(), script.DefaultAnswer), true)
	contains(t, r.Call("session/list", object{"cwd": r.repo}).Last().Frame, `"title":"`+strings.Repeat("é", 80)+`"`)
}

func TestAnvilChecksItsOptions(t *testing.T) {
	r := begin(t, "anvil", switches{})
	equal(t, outline(r.set(behaviourID, "plan")), "config_option current_mode usage =")
	r.set(effortID, "medium")
	r.set(tierID, "priority")
	changed := r.set(modelID, "scripted::m2")
	contains(t, changed.Said(), "Reasoning effort reset: ", "Service tier reset: ")
	equal(t, settings(changed), "behavior_mode=PLAN permission_mode=auto model_selection=scripted::m2 reasoning_effort=(default)")
	for _, c := range [][3]string{
		{"colour", "red", "unknown configOption 'colour'"},
		{permissionID, "readonly", "unknown permission mode 'readonly'"},
		{behaviourID, "X", "unknown behavior mode 'X'"},
		{modelID, "m1", "unknown model 'm1'"},
		{effortID, "medium", "reasoning effort 'medium' is not supported by model 'scripted::m2'"},
		{tierID, "priority", "model 'scripted::m2' does not support configurable service tier"},
	} {
		contains(t, r.set(c[0], c[1]).Last().Frame, `"code":-32602`, `"reason":"`+c[2], `"supported":[`)
	}
	r.set(modelID, "scripted::m3")
	equal(t, r.set(effortID, "off").Last().Error, nil)
}

func TestAnvilModes(t *testing.T) {
	for mode, want := range map[string]string{
		"readOnly":          "edit:0:false shell:0:false safelisted:0:false",
		"default":           "edit:1:false shell:1:false safelisted:0:true",
		"acceptEdits":       "edit:0:true shell:1:false safelisted:0:true",
		"auto":              "edit:0:true shell:0:true safelisted:0:true",
		"bypassPermissions": "edit:0:true shell:0:true safelisted:0:true",
	} {
		t.Run(mode, func(t *testing.T) {
			r := begin(t, "anvil", switches{})
			r.set(behaviourID, "PLAN") // blocks nothing
			r.set(permissionID, mode)
			r.Choose = "reject"
			edit, shell, safe := r.run(script.Edit("a", "x")), r.run(script.Shell("echo x >b")), r.run(script.Shell("echo hi"))
			equal(t, fmt.Sprintf("edit:%d:%t shell:%d:%t safelisted:%d:%t",
				len(edit.Only(agenttest.Asked)), r.file("a") != "", len(shell.Only(agenttest.Asked)), r.file("b") != "",
				len(safe.Only(agenttest.Asked)), safe.Said() == "hi\n"), want)
		})
	}
}

func TestAnvilPermissionRequests(t *testing.T) {
	r := begin(t, "anvil", switches{}, asking)
	for _, c := range []struct {
		step                   script.Step
		choose, options, input string
		outline                string
	}{
		{
			script.Edit("a", "one"), "allow", "allow_always allow reject", `{"content":"one","file_path":"a"}`,
			"session_info pending ask message in_progress completed message usage =end_turn",
		},
		{
			script.Edit("a", "two"), "unknown", "allow_always allow reject", `{"edits":[{"new_string":"two","old_string":"one"}],"file_path":"a"}`,
			"pending ask message failed usage =end_turn",
		},
		{
			script.Shell("touch b"), "reject", "allow allow_always reject", `{"command":"touch b"}`,
			"pending ask message failed usage =end_turn",
		},
		{
			script.Escalate("true"), "allow_outside_sandbox", "allow_outside_sandbox reject", `{"command":"true","sandbox_permissions":"require_escalated"}`,
			"pending ask message in_progress completed usage =end_turn",
		},
	} {
		r.Choose = c.choose
		turn := r.run(c.step)
		request := turn.Only(agenttest.Asked).Last().Params
		var ids []string
		for _, o := range request.Options {
			ids = append(ids, o.ID)
		}
		equal(t, []string{strings.Join(ids, " "), string(request.ToolCall.RawInput), outline(turn)}, []string{c.options, c.input, c.outline})
		contains(t, turn.Said(), "outcome: "+c.choose)
	}
	equal(t, r.file("a"), "one")
}

func TestAnvilRemembersAlwaysUnderItsRoot(t *testing.T) {
	r := begin(t, "anvil", switches{}, asking, "BROKK_SESSION_STORAGE_ROOT=state")
	r.Choose = "allow_always"
	contains(t, r.run(script.Edit("a", "x"), script.Shell("touch b c d")).Said(), "\n\n**Anvil Recap**\n", "- *Files changed: a*")
	equal(t, r.file("state/.brokk/permissions.json"), `{"alwaysAllow":["write_file","touch b c"]}`)
	contains(t, r.file("state/.brokk/sessions/"+r.id+".zip"), "touch")
	r.start()
	r.open("session/new")
	r.Choose = "reject"
	turn := r.run(script.Edit("other", "x"), script.Shell("touch b c e"), script.Shell("touch f"))
	equal(t, len(turn.Only(agenttest.Asked)), 1)
}

func TestAnvilWaitsForAnAnswerAfterCancel(t *testing.T) {
	r := begin(t, "anvil", switches{}, asking)
	ended := r.Ask(r.id, script.Run(script.Edit("a", "x"), script.Say("unreached")))
	request := r.Until(agenttest.Asked).Last()
	r.Cancel(r.id)
	contains(t, r.run(script.Model()).Last().Frame, "prompt already in flight for session '"+r.id)
	contains(t, r.Until(r.Ask(r.id, "/context")).Said(), "**Session context**")
	r.Write(object{"id": request.ID, "result": object{"outcome": object{"outcome": "cancelled"}}})
	rest := r.Until(ended)
	equal(t, outline(rest), "message failed usage message =cancelled")
	equal(t, rest.Said()+r.file("a"), "outcome: cancelled\nCancelled.\n")
}

func TestAnvilKeepsEndedTurnsButNoSettings(t *testing.T) {
	r := begin(t, "anvil", switches{})
	cost := func(x exchange) float64 { return x[len(x)-2].Params.Update.Cost.Amount }
	r.set(permissionID, "readOnly")
	r.run(script.Say("pelican"), script.Tool("Look"), script.Cost(1))
	equal(t, cost(r.run(script.Cost(0.5))), 1.5)
	contains(t, settings(r.open("session/resume")), "readOnly")
	r.Ask(r.id, script.Run(script.Say("heron"), script.Silence()))
	r.Until(says("heron"))

	r.start()
	loaded := r.open("session/load")
	equal(t, outline(loaded), "user_message completed message user_message message =")
	equal(t, settings(loaded), anvilDefaults)
	turn := r.run(script.Recall("pelican"), script.Recall("heron"), script.Cost(0.25))
	contains(t, turn.Said(), "Anvil is ready.", "remembered\nforgotten\n")
	equal(t, cost(turn), 0.25)

	r.start() // a prompt finds the session from the process's directory, with no resume
	equal(t, r.run(script.Mode()).Said(), "mode: auto\n")
	r.Call("session/close", object{"sessionId": r.id})
	contains(t, r.run(script.Mode()).Last().Frame, "unknown session '"+r.id)
	contains(t, r.Call("session/close", object{"sessionId": r.id}).Last().Frame, "is already closed")
	equal(t, outline(r.open("session/resume")), "=")
	contains(t, r.Call("session/resume", object{"sessionId": r.id, "cwd": t.TempDir()}).Last().Frame, "does not match")
	contains(t, r.Call("session/resume", object{"sessionId": r.id, "cwd": "."}).Last().Frame, "session/resume cwd must be absolute")

	original := r.id
	r.open("session/fork")
	r.Call("session/delete", object{"sessionId": original})
	contains(t, r.run(script.Recall("pelican")).Said(), script.Remembered)
	_, err := os.Stat(filepath.Join(r.repo, ".brokk/sessions", original+".zip"))
	equal(t, os.IsNotExist(err), true)
}

func TestAnvilFailsInText(t *testing.T) {
	r := begin(t, "anvil", switches{})
	turn := r.run(script.Fail("quota"))
	equal(t, turn.Said()+turn.Last().Result.StopReason, "\n**Error:** LLM request failed: quota\nend_turn")
	contains(t, turn[len(turn)-2].Frame, `"turnFailure":{"message":"LLM request failed: quota","retryable":false}`)

	r.Set(t, switches{NoModel: true})
	r.start()
	equal(t, settings(r.open("session/new")), "behavior_mode=LUTZ permission_mode=auto")
	contains(t, r.Until(says("No model is ready yet.")).Said(), "Checking model providers")
	turn = r.run(script.Say("unreached"))
	equal(t, outline(turn)+turn.Said(), "message =end_turn"+noModelText)
}

func TestAnvilObeysSlashCommands(t *testing.T) {
	r := begin(t, "anvil", switches{})
	blocks := []object{{"type": "text", "text": "\u00a0"}, {"type": "image"}, {"type": "text", "text": "/MCP add"}, {"type": "text", "text": "x"}}
	r.Call("session/prompt", object{"sessionId": r.id, "prompt": blocks})
	for _, prompt := range []string{"/ rewind 2", "Ann: /mcp add y", "/unknown"} {
		r.Until(r.Ask(r.id, prompt))
	}
	var notes []string
	for _, e := range r.Entries(t, agenttest.Noted("obeyed")) {
		notes = append(notes, e.Note)
	}
	equal(t, notes, []string{"obeyed /mcp add x", "obeyed /rewind"})
}
