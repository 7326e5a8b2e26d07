// Package scriptedmodel is a model server that does what the script in the prompt says
// (see package script), so that a real agent runs offline and predictably. It keeps no
// state: the tool results that follow the last question tell how far the script has got.
//
// It speaks one API for each agent, and calls that agent's tools. A script that starts
// with the step fail is answered with HTTP 400.
package scriptedmodel

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"chatbot/e2e/script"
)

// conversation is a request to the model, whatever its API.
type conversation struct {
	model    string
	hasTools bool
	history  string   // the turns before the question
	prompt   string   // the question
	results  []string // of the tool calls made for the question
	seen     string   // everything so far
}

// add takes the next message. Roles other than these three hold the agent's instructions.
func (c *conversation) add(role, text string) {
	switch role {
	case "user":
		c.history, c.prompt, c.results = c.seen, text, nil
	case "tool":
		c.results = append(c.results, text)
	case "assistant":
	default:
		return
	}
	c.seen += text + "\n"
}

// addParts takes a message's text parts, if it has any.
func (c *conversation) addParts(role string, parts []string) {
	if len(parts) > 0 {
		c.add(role, strings.Join(parts, "\n"))
	}
}

type toolCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func newCall(name string, arguments object) *toolCall {
	return &toolCall{name, encode(arguments)}
}

type object = map[string]any

func encode(o object) string {
	data, err := json.Marshal(o)
	if err != nil {
		panic(fmt.Errorf("a call step's arguments must be JSON: %w", err)) // all else encodes
	}
	return string(data)
}

// reply speaks up to the script's next tool call, and returns that, or nil at the end.
func (c conversation) reply(ctx context.Context, api api, voice *script.Voice) *toolCall {
	if !c.hasTools { // agents ask for titles and summaries so, quoting the script
		voice.Say("A scripted session")
		return nil
	}
	s := script.Parse(c.prompt)
	results := c.results
	for _, step := range s.Steps {
		call := toolFor(api, step)
		switch {
		case len(results) > 0:
			if call == nil {
				continue
			}
			if len(results) == 1 && step.Verb != "edit" {
				voice.Report(results[0])
			}
			results = results[1:]
		case call != nil:
			return call
		case step.Verb == "say":
			voice.Say(step.Text(0))
		case step.Verb == "stream":
			voice.Stream(ctx)
		case step.Verb == "recall":
			voice.Report(s.Recall(step.Args[0], c.history))
		case step.Verb == "model":
			voice.Report("model: " + c.model)
		default:
			voice.Report("bad script: the scripted model has no step " + step.Verb)
		}
	}
	return nil
}

func toolFor(api api, step script.Step) *toolCall {
	switch step.Verb {
	case "edit":
		return api.edit(step.Args[0], step.Text(1))
	case "shell":
		return api.shell(step.Text(0))
	case "call":
		return &toolCall{step.Args[0], step.Text(1)}
	}
	return nil
}
