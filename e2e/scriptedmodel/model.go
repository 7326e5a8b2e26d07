// Package scriptedmodel is a model server that does what the script in the prompt says
// (see package script), so that a real agent runs offline and predictably. It keeps no
// state: the tool results that follow the last question tell how far the script has got.
package scriptedmodel

import (
	"context"
	"encoding/json"

	"chatbot/e2e/script"
)

// conversation is a request to the model, whatever its API.
type conversation struct {
	model   string
	history string   // the turns before the question
	prompt  string   // the question
	results []string // of the tool calls made for the question
}

type toolCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// reply speaks up to the script's next tool call, and returns that, or nil at the end.
func (c conversation) reply(ctx context.Context, voice *script.Voice) *toolCall {
	s := script.Parse(c.prompt)
	results := c.results
	for _, step := range s.Steps {
		call := toolFor(step)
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

// toolFor maps a step to one of opencode's tools.
func toolFor(step script.Step) *toolCall {
	call := func(name string, arguments map[string]string) *toolCall {
		data, _ := json.Marshal(arguments) // strings always encode
		return &toolCall{name, string(data)}
	}
	switch step.Verb {
	case "edit":
		return call("write", map[string]string{"filePath": step.Args[0], "content": step.Text(1)})
	case "shell":
		return call("bash", map[string]string{"command": step.Text(0), "description": "A scripted command"})
	case "call":
		return &toolCall{step.Args[0], step.Text(1)}
	}
	return nil
}
