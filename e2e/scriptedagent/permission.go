package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"chatbot/e2e/script"
)

var errDenied = errors.New("Tool use denied by the user") //nolint:staticcheck // Anvil's words

var safelist = []string{
	"pwd", "id", "whoami", "uname", "echo", "true", "false", "ls", "cat", "head", "tail", "wc", "cut", "tr", "uniq", "nl",
	"stat", "which", "grep", "git status", "git diff", "git log", "git show", "git branch", "git rev-parse",
}

// classify gives the prefix that Anvil would remember of a command, and whether the
// command is on its safelist. Only a command of literal words has or is either.
func classify(command string) (prefix string, safe bool) {
	if strings.ContainsAny(command, "<>*?[$`;&|(\n") {
		return "", false
	}
	words := strings.Fields(command)
	first := func(n int) string { return strings.Join(words[:min(n, len(words))], " ") }
	return first(3), slices.Contains(safelist, first(1)) || slices.Contains(safelist, first(2))
}

// permitted announces a call, and reports whether the mode or the client lets it run.
func (t *turn) permitted(ctx context.Context, c *call) bool {
	mode := t.mode()
	if mode == "readOnly" || mode == "read-only" {
		c.title, c.content = "Blocked "+c.tool, []object{output("Tool use denied: the session is read-only")}
		t.agent.update(t.session, "tool_call", c.fields("failed"))
		t.tools = append(t.tools, c.fields("failed"))
		return false
	}
	t.announce(c)
	t.agent.mu.Lock()
	remembered := c.always != "" && slices.Contains(t.agent.remembered(t.cwd), c.always)
	t.agent.mu.Unlock()
	asks := mode == "default" || mode == "ask" || mode == "acceptEdits" && c.kind != "edit"
	if !asks || c.safe || remembered {
		return true
	}
	options := t.optionsFor(c)
	_, answer := t.ask(c, options)
	kind := t.decision(c, options, "outcome", t.wait(ctx, answer))
	if kind == "allow_always" {
		t.agent.mu.Lock()
		t.agent.remember(t.cwd, c.always)
		t.agent.mu.Unlock()
	}
	return kind != ""
}

func (t *turn) optionsFor(c *call) []script.Option {
	allow := script.Option{ID: "allow", Kind: "allow_once", Name: "Allow"}
	always := script.Option{ID: "allow_always", Kind: "allow_always", Name: "Always allow " + c.always}
	reject := script.Option{ID: "reject", Kind: "reject_once", Name: "Reject"}
	switch {
	case !t.agent.Anvil:
		allow.ID, always.ID, always.Name = "once", "always", "Always allow"
	case c.escalated:
		allow.ID, allow.Name, reject.Name = "allow_outside_sandbox", "Run outside sandbox", "No"
	case c.kind != "execute":
		return []script.Option{always, allow, reject}
	}
	if c.always == "" {
		return []script.Option{allow, reject}
	}
	return []script.Option{allow, always, reject}
}

func (t *turn) ask(c *call, options []script.Option) (id int, answer <-chan message) {
	params := object{"sessionId": t.session.ID, "toolCall": c.fields("pending"), "options": options}
	return t.agent.wire.request("session/request_permission", params)
}

// givenUp is closed when the agent stops waiting for answers, which Anvil never does.
func (t *turn) givenUp(ctx context.Context) <-chan struct{} {
	if t.agent.Anvil {
		return nil
	}
	return ctx.Done()
}

func (t *turn) wait(ctx context.Context, answer <-chan message) (m message) {
	select {
	case m = <-answer:
	case <-t.givenUp(ctx):
		m.Result.Outcome.Outcome, m.Result.Action = "cancelled", "cancel"
	}
	return m
}

// decision reports the client's answer, and returns the kind of option that allowed
// the call. On any other answer it fails the call, and returns nothing.
func (t *turn) decision(c *call, options []script.Option, label string, answer message) (kind string) {
	outcome := answer.Result.Outcome
	t.voice.Report(label + ": " + cmp.Or(outcome.OptionID, outcome.Outcome, "error"))
	for _, o := range options {
		if outcome.Outcome == "selected" && o.ID == outcome.OptionID && strings.HasPrefix(o.Kind, "allow") {
			return o.Kind
		}
	}
	t.finish(c, nil, errDenied)
	return ""
}

// question is a permission request for a tool that does nothing.
type question struct {
	call    *call
	options []script.Option
	id      int
	answer  <-chan message
}

// pose takes the options as triples of id, kind and name.
func (t *turn) pose(title string, triples []string) question {
	q := question{call: newCall("scripted_tool", "other", title, object{})}
	for o := range slices.Chunk(triples, 3) {
		q.options = append(q.options, script.Option{ID: o[0], Kind: o[1], Name: o[2]})
	}
	if q.options == nil {
		q.options = t.optionsFor(q.call)
	}
	t.announce(q.call)
	q.id, q.answer = t.ask(q.call, q.options)
	return q
}

func (t *turn) settle(q question, label string, answer message) {
	if t.decision(q.call, q.options, label, answer) != "" {
		t.begin(q.call)
		t.finish(q.call, output("Done."), nil)
	}
}

func (t *turn) askOne(ctx context.Context, title string, triples []string) {
	q := t.pose(title, triples)
	t.settle(q, "outcome", t.wait(ctx, q.answer))
}

// withdraw asks, and takes the request back once the file exists, unless it has its answer by then.
func (t *turn) withdraw(ctx context.Context, title, path string) {
	q := t.pose(title, nil)
	answered := func() bool { return len(q.answer) > 0 }
	t.await(ctx, path, answered)
	if !answered() {
		t.agent.wire.send(object{"method": "$/cancel_request", "params": object{"requestId": q.id}})
	}
	t.settle(q, "outcome", t.wait(ctx, q.answer))
}

func (t *turn) askTwo(ctx context.Context, firstTitle, secondTitle string) {
	first, second := t.pose(firstTitle, nil), t.pose(secondTitle, nil)
	for range 2 {
		select {
		case answer := <-first.answer:
			t.settle(first, "first outcome", answer)
		case answer := <-second.answer:
			t.settle(second, "second outcome", answer)
		case <-t.givenUp(ctx):
		}
	}
}
