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

func (r *rig) show(blocks ...object) exchange {
	blocks = append(blocks, object{"type": "text", "text": script.Run(script.Blocks())})
	return r.Call("session/prompt", object{"sessionId": r.id, "prompt": blocks})
}

func TestBlocksAreReportedOrRefused(t *testing.T) {
	r := begin(t, "anvil", switches{})
	link := object{"type": "resource_link", "uri": "file:///c", "name": "c.log"}
	equal(t, r.show(image(), resource("/a", "text/plain", "four"), resource("/b", "application/pdf", "%PDF-"), link).Said(),
		fmt.Sprintf("block: image image/png %d -\n", len(script.PNG()))+
			"block: resource text/plain 4 file:///a\nblock: resource application/pdf 5 file:///b\nblock: resource_link - 0 c.log\n")
	contains(t, r.show(object{"type": "audio"}).Last().Frame, "unsupported content block 'audio'")
	r.set(modelID, textOnlyModel)
	refused := r.show(image())
	equal(t, outline(refused)+" "+refused.Said(), "message =end_turn Error: scripted::m3 does not take images.\n")

	contains(t, r.start("--no-media").Frame, `"embeddedContext":false,"image":false`)
	r.open("session/new")
	contains(t, r.show(image()).Last().Frame, "unsupported content block 'image'")
	contains(t, r.show(link).Said(), "c.log")
}

func TestElicitationsAreAskedWhereAdvertised(t *testing.T) {
	r := begin(t, "agent", switches{})
	advertise := func(modes object) {
		r.Call("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"elicitation": modes}})
	}
	answer := func(step script.Step, result object) (request entry, rest exchange) {
		ended := r.Ask(r.id, script.Run(step))
		request = r.Until(agenttest.Elicited).Last()
		r.Write(object{"id": request.ID, "result": result})
		return request, r.Until(ended)
	}
	form := script.Form("Who?", script.Field{Name: "z", Required: true}, script.Field{Name: "a", Schema: `{"type": "integer"}`})
	visit := script.Visit("Sign in", "https://example.test/in")

	advertise(object{"form": object{}, "url": nil})
	request, rest := answer(form, object{"action": "accept", "content": object{"z": "Ann"}})
	contains(t, request.Frame, `"properties":{"z":{"type":"string"},"a":{"type":"integer"}},"required":["z"]`)
	equal(t, rest.Said(), "answer: accept {\"z\":\"Ann\"}\n")
	equal(t, r.run(visit).Said(), "answer: decline (not advertised)\n")

	advertise(object{"url": object{}})
	_, rest = answer(visit, object{"action": "decline"})
	equal(t, rest[0].Said(), "answer: decline\n")
	_, rest = answer(visit, object{"action": "accept"})
	equal(t, rest.Said()+rest[1].Method, "answer: accept\nelicitation/complete")
}

func TestARequestIsWithdrawn(t *testing.T) {
	r := begin(t, "agent", switches{})
	ended := r.Ask(r.id, script.Run(script.Withdraw("Go?", "now")))
	request := r.Until(agenttest.Asked).Last()
	equal(t, os.WriteFile(filepath.Join(r.repo, "now"), nil, 0o644), nil)
	withdrawal := r.Until(func(e entry) bool { return e.Method == "$/cancel_request" }).Last()
	equal(t, withdrawal.Params.RequestID, request.ID)
	r.Write(object{"id": request.ID, "error": rpcError{Code: -32800, Message: "Request cancelled"}})
	equal(t, r.Until(ended).Said(), "outcome: error\n")
}

func TestAnvilReplacesOrInheritsMCPServers(t *testing.T) {
	r := begin(t, "anvil", switches{})
	pairs := []object{{"name": "K", "value": "v"}}
	servers := []object{
		{"name": "a", "command": "/bin/a", "args": []string{"-v"}, "env": pairs},
		{"name": "b", "type": "sse", "url": "https://example.test", "headers": pairs},
	}
	r.Call("session/resume", object{"sessionId": r.id, "cwd": r.repo, "mcpServers": servers})
	r.open("session/fork")
	contains(t, r.run(script.MCP()).Said(), "mcp: a stdio /bin/a -v K=v\nmcp: b sse https://example.test K=v\n")
	r.open("session/resume")
	contains(t, r.run(script.MCP()).Said(), "no mcp servers")

	contains(t, r.start("--no-remote-mcp").Frame, `"http":false,"sse":false`)
	contains(t, r.Call("session/new", object{"cwd": r.repo, "mcpServers": servers}).Last().Frame, "unsupported MCP transport 'sse'")
}

func TestLoginAndALongListOfModels(t *testing.T) {
	r := install(t, "agent", switches{NeedLogin: true, Models: 120})
	contains(t, r.start().Frame, agenttest.LoginAdvice)
	r.Call("authenticate", object{"methodId": "none"})
	contains(t, r.open("session/new").Last().Frame, `"code":-32000`)
	r.Call("authenticate", object{"methodId": "login"})
	equal(t, strings.Count(string(r.open("session/new").Last().Frame), `"value":"m`), 120)
	equal(t, settings(r.set("model", "m120")), "model=m120 mode=ask")
}

func TestAnAgentWithOnlyModesAnnouncesItsOwnChange(t *testing.T) {
	r := begin(t, "agent", switches{OnlyModes: true})
	contains(t, r.run(script.Set("mode", "allow"))[0].Frame, `"currentModeId":"allow"`)
}

func TestAnvilCompactsAndListsItsCommands(t *testing.T) {
	r := begin(t, "anvil", switches{})
	listed := r.Await(t, "the commands", func(e entry) bool { return e.Params.Update.SessionUpdate == "available_commands_update" })
	contains(t, listed.Frame, `"name":"context"`, `"name":"compact"`)
	r.run(script.Say(strings.Repeat("x", 195)))
	contains(t, r.Until(r.Ask(r.id, "/context")).Said(), "**Session context**", "tokens: 99\n")
	equal(t, outline(r.Until(r.Ask(r.id, "/compact"))), "usage message =end_turn")
	contains(t, r.Until(r.Ask(r.id, "/context")).Said(), "tokens: 49\n")
}

func TestAnvilListsFiftyToAPage(t *testing.T) {
	r := begin(t, "anvil", switches{})
	r.run(script.Title("Copied"))
	for range 50 {
		r.open("session/fork")
	}
	page := func(cursor string) string {
		return string(r.Call("session/list", object{"cursor": cursor}).Last().Frame)
	}
	contains(t, page(""), `"nextCursor":"50"`)
	equal(t, []int{strings.Count(page(""), "Copied"), strings.Count(page("50"), "Copied"), strings.Count(page("50"), "nextCursor")}, []int{50, 1, 0})
	contains(t, page("x"), "invalid session/list cursor: 'x'")
}
