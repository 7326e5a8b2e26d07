package scriptedmodel

import (
	"encoding/json"
	"net/http"
	"strings"
)

// googleRequest is Google's streamGenerateContent, as gemini uses it.
type googleRequest struct {
	Tools    []json.RawMessage
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse *struct {
				Response struct{ Output, Error string }
			}
		}
	}
}

func (r *googleRequest) conversation(request *http.Request) conversation {
	model, _, _ := strings.Cut(request.PathValue("call"), ":")
	c := conversation{model: model, hasTools: len(r.Tools) > 0}
	for _, m := range r.Contents {
		var parts []string
		for _, part := range m.Parts {
			if result := part.FunctionResponse; result != nil {
				c.add("tool", result.Response.Output+result.Response.Error)
			} else {
				parts = append(parts, part.Text)
			}
		}
		c.addParts(strings.Replace(m.Role, "model", "assistant", 1), parts)
	}
	return c
}

func (*googleRequest) edit(path, content string) *toolCall {
	return newCall("write_file", object{"file_path": path, "content": content})
}

func (*googleRequest) shell(command string) *toolCall {
	return newCall("run_shell_command", object{"command": command})
}

func (*googleRequest) say(s *stream, chunk string) {
	s.data(encode(object{"candidates": []object{{"content": googleContent(object{"text": chunk})}}}))
}

func (*googleRequest) finish(s *stream, call *toolCall) {
	part := object{"text": ""}
	if call != nil {
		part = object{"functionCall": object{"name": call.Name, "args": json.RawMessage(call.Arguments)}}
	}
	s.data(encode(object{
		"candidates":    []object{{"content": googleContent(part), "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": inputTokens, "candidatesTokenCount": outputTokens, "totalTokenCount": inputTokens + outputTokens},
	}))
}

func googleContent(part object) object { return object{"role": "model", "parts": []object{part}} }
