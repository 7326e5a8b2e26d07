package scriptedmodel

import (
	"encoding/json"
	"net/http"
)

// chatRequest is OpenAI's chat completions API, as opencode uses it.
type chatRequest struct {
	Model    string
	Tools    []json.RawMessage
	Messages []struct {
		Role    string
		Content content
	}
}

func (r *chatRequest) conversation(*http.Request) conversation {
	c := conversation{model: r.Model, hasTools: len(r.Tools) > 0}
	for _, m := range r.Messages {
		c.add(m.Role, string(m.Content))
	}
	return c
}

func (*chatRequest) edit(path, content string) *toolCall {
	return newCall("write", object{"filePath": path, "content": content})
}

func (*chatRequest) shell(command string) *toolCall {
	return newCall("bash", object{"command": command, "description": "A scripted command"})
}

func (r *chatRequest) say(s *stream, chunk string) {
	r.send(s, object{"delta": object{"content": chunk}}, nil)
}

func (r *chatRequest) finish(s *stream, call *toolCall) {
	reason := "stop"
	if call != nil {
		reason = "tool_calls"
		calls := []object{{"index": 0, "id": "call_" + s.id, "type": "function", "function": call}}
		r.send(s, object{"delta": object{"tool_calls": calls}}, nil)
	}
	usage := object{"prompt_tokens": inputTokens, "completion_tokens": outputTokens, "total_tokens": inputTokens + outputTokens}
	r.send(s, object{"delta": object{}, "finish_reason": reason}, usage)
	s.data("[DONE]")
}

func (r *chatRequest) send(s *stream, choice, usage object) {
	choice["index"] = 0
	s.data(encode(object{"id": s.id, "object": "chat.completion.chunk", "model": r.Model, "choices": []object{choice}, "usage": usage}))
}
