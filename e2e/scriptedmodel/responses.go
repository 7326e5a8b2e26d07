package scriptedmodel

import (
	"encoding/json"
	"net/http"
	"strings"
)

// patchTool takes a patch as it is, where other tools take JSON.
const patchTool = "apply_patch"

// responsesRequest is OpenAI's responses API, as codex uses it.
type responsesRequest struct {
	Model string
	Tools []json.RawMessage
	Input []struct {
		Type, Role      string
		Content, Output content
	}
}

func (r *responsesRequest) conversation(*http.Request) conversation {
	c := conversation{model: r.Model, hasTools: len(r.Tools) > 0}
	for _, item := range r.Input {
		if strings.HasSuffix(item.Type, "_call_output") {
			c.add("tool", string(item.Output))
		} else {
			c.add(item.Role, string(item.Content))
		}
	}
	return c
}

// edit ends the file with a newline, as a patch must.
func (*responsesRequest) edit(path, content string) *toolCall {
	lines := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	return &toolCall{patchTool, "*** Begin Patch\n*** Add File: " + path + "\n+" + lines + "\n*** End Patch\n"}
}

// shell asks to leave codex's own sandbox, as a model does for a command that writes.
func (*responsesRequest) shell(command string) *toolCall {
	return newCall("exec_command", object{
		"cmd": command, "login": false, "sandbox_permissions": "require_escalated", "justification": "A scripted command",
	})
}

func (*responsesRequest) say(s *stream, chunk string) {
	if s.said.Len() == 0 {
		s.event("response.output_item.added", responsesMessage(s))
	}
	s.event("response.output_text.delta", object{"delta": chunk})
}

func (*responsesRequest) finish(s *stream, call *toolCall) {
	if s.said.Len() > 0 {
		s.event("response.output_item.done", responsesMessage(s))
	}
	if call != nil {
		kind, field := "function_call", "arguments"
		if call.Name == patchTool {
			kind, field = "custom_tool_call", "input"
		}
		s.event("response.output_item.done", object{"item": object{"type": kind, "call_id": "call_" + s.id, "name": call.Name, field: call.Arguments}})
	}
	usage := object{"input_tokens": inputTokens, "output_tokens": outputTokens, "total_tokens": inputTokens + outputTokens}
	s.event("response.completed", object{"response": object{"id": s.id, "usage": usage}})
}

func responsesMessage(s *stream) object {
	text := []object{{"type": "output_text", "text": s.said.String()}}
	return object{"item": object{"type": "message", "id": "msg_" + s.id, "role": "assistant", "content": text}}
}
