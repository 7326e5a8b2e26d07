package e2e

import (
	"fmt"
	"strings"
	"testing"

	"chatbot/e2e/script"
	"chatbot/gateway/simtest"
)

func (w *world) fill(button simtest.Button, values ...[]string) {
	w.Helper()
	w.Click(w.ada, button)
	w.await("a form", func() bool { return len(w.Form(w.ada)) == len(values) })
	w.Submit(w.ada, values...)
}

func TestAFormBecomesDialogs(t *testing.T) {
	onBoth(t, setup{access: `users = ["{ada}", "{bob}"]`}, func(w *world) {
		fields := []script.Field{
			{Name: "age", Required: true, Schema: `{"type":"integer","minimum":1}`},
			{Name: "bird", Schema: `{"type":"string","enum":["heron","pelican"]}`},
			{Name: "caged", Schema: `{"type":"boolean"}`},
		}
		for i := range 3 {
			fields = append(fields, script.Field{Name: fmt.Sprint("note", i)})
		}
		thread := w.ask(script.Form("Tell me about the bird", fields...)).Thread
		first := w.button(thread, "Answer part 1 of 2")
		w.has(w.screen(thread), "The agent anvil asks Ada", "Tell me about the bird", "[Decline]\n[Cancel]")
		w.told(w.bob, "not yours", func() { w.Click(w.bob, first) })
		w.has(w.told(w.ada, "still open", func() { w.fill(first, []string{"old"}, nil, nil, []string{"a long note"}, nil) }), "whole number", "a long note")

		w.fill(first, []string{"3"}, []string{"pelican"}, []string{"No"}, nil, nil)
		w.button(thread, "✓ Answer part 1 of 2")
		w.fill(w.button(thread, "Answer part 2 of 2"), []string{"last"})
		w.has(strings.ReplaceAll(w.answer(thread, 1).Body, `\`, ""), `answer: accept {"age":3,"bird":"pelican","caged":false,"note2":"last"}`)
		w.has(shows(w.see(thread, "Ada answered")), "bird: pelican", "¬[")
	})
}

func TestALoneChoiceIsAMenuAndAURLIsShownInFull(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		const address = "https://login.example.test/consent?client=1&scope=all"
		thread := w.ask(
			script.Form("Which?", script.Field{Name: "bird", Required: true, Schema: `{"type":"string","enum":["heron","pelican"]}`}),
			script.Visit("Sign in", address), script.Form("More?", script.Field{Name: "text"}),
		).Thread
		w.pick(w.ada, thread, "bird", "pelican")
		card := w.see(thread, "[Continue]")
		w.has(card.Body, "```\n"+address+"\n```", "Open it")
		w.Click(w.ada, press(card, "Decline"))
		w.Click(w.ada, press(w.see(thread, "More?"), "Cancel"))
		w.has(w.answer(thread, 1).Body, `{"bird":"pelican"}`, "answer: decline", "answer: cancel")
	})
}

func TestARequestThatTheAgentTakesBackClosesItsCard(t *testing.T) {
	w := start(t, setup{})
	thread := w.ask(script.Withdraw("deploy", w.dir+"/gate"), script.Silence()).Thread
	allow := w.button(thread, "Allow")
	w.write("gate", "")
	w.has(shows(w.see(thread, "took this back")), "¬[")
	w.told(w.ada, "no longer open", func() { w.Click(w.ada, allow) })
}
