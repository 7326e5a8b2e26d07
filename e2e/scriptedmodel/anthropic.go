package scriptedmodel

import (
	"encoding/json"
	"net/http"
	"strings"
)

// anthropicRequest is Anthropic's messages API, as claude uses it.
type anthropicRequest struct {
	Model    string
	Tools    []json.RawMessage
	Messages []struct {
		Role    string
		Content blocks
	}
}

type block struct {
	Type, Text string
	Content    content
}

// blocks is a message's content, for which a string may stand.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*[]block)(b)) == nil {
		return nil
	}
	*b = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

func (r *anthropicRequest) conversation(*http.Request) conversation {
	c := conversation{model: r.Model, hasTools: len(r.Tools) > 0}
	for _, m := range r.Messages {
		var parts []string
		for _, b := range m.Content {
			switch {
			case b.Type == "tool_result":
				c.add("tool", string(b.Content))
			case strings.HasPrefix(b.Text, "[Request interrupted"): // an unanswered question shares the next one's message
				c.addParts(m.Role, parts)
				parts = nil
			case b.Type == "text" && !strings.HasPrefix(b.Text, "<system-reminder>"):
				parts = append(parts, b.Text)
			}
		}
		c.addParts(m.Role, parts)
	}
	return c
}

func (*anthropicRequest) edit(path, content string) *toolCall {
	return newCall("Write", object{"file_path": path, "content": content})
}

func (*anthropicRequest) shell(command string) *toolCall {
	return newCall("Bash", object{"command": command})
}

func (r *anthropicRequest) say(s *stream, chunk string) {
	if s.said.Len() == 0 {
		r.begin(s)
		s.event("content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
	}
	s.event("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": chunk}})
}

func (r *anthropicRequest) finish(s *stream, call *toolCall) {
	index, reason := 0, "end_turn"
	if s.said.Len() == 0 {
		r.begin(s)
	} else {
		s.event("content_block_stop", object{"index": 0})
		index++
	}
	if call != nil {
		reason = "tool_use"
		use := object{"type": "tool_use", "id": "toolu_" + s.id, "name": call.Name, "input": object{}}
		s.event("content_block_start", object{"index": index, "content_block": use})
		s.event("content_block_delta", object{"index": index, "delta": object{"type": "input_json_delta", "partial_json": call.Arguments}})
		s.event("content_block_stop", object{"index": index})
	}
	s.event("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": outputTokens}})
	s.event("message_stop", object{})
}

func (r *anthropicRequest) begin(s *stream) {
	s.event("message_start", object{"message": object{
		"id": "msg_" + s.id, "type": "message", "role": "assistant", "model": r.Model, "content": []object{},
		"usage": object{"input_tokens": inputTokens, "output_tokens": 0},
	}})
}
