package scriptedmodel

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"chatbot/e2e/script"
)

// Handler serves OpenAI's streaming POST /v1/chat/completions, for any model name.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", complete)
	return mux
}

type object = map[string]any

type chatRequest struct {
	Model    string
	Tools    []json.RawMessage
	Messages []struct {
		Role    string
		Content content
	}
}

// content is a message's text, which comes as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.Text)
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}

func (r chatRequest) conversation() conversation {
	c := conversation{model: r.Model}
	var seen strings.Builder
	for _, m := range r.Messages {
		switch m.Role {
		case "system":
			continue
		case "user":
			c.history, c.prompt, c.results = seen.String(), string(m.Content), nil
		case "tool":
			c.results = append(c.results, string(m.Content))
		}
		fmt.Fprintln(&seen, m.Content)
	}
	return c
}

func complete(w http.ResponseWriter, r *http.Request) {
	var request chatRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	id := rand.Text()
	send := func(choice, usage object) {
		choice["index"] = 0
		data, _ := json.Marshal(object{ // strings and numbers always encode
			"id": id, "object": "chat.completion.chunk", "model": request.Model, "choices": []object{choice}, "usage": usage,
		})
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush() // a client that has gone ends the context
	}
	voice := &script.Voice{Send: func(chunk string) { send(object{"delta": object{"content": chunk}}, nil) }}

	finish := "stop"
	if len(request.Tools) == 0 {
		// Agents ask for titles and summaries without tools, quoting the script.
		voice.Say("A scripted session")
	} else if call := request.conversation().reply(r.Context(), voice); call != nil {
		finish = "tool_calls"
		calls := []object{{"index": 0, "id": "call_" + id, "type": "function", "function": call}}
		send(object{"delta": object{"tool_calls": calls}}, nil)
	}
	send(object{"delta": object{}, "finish_reason": finish}, object{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15})
	fmt.Fprint(w, "data: [DONE]\n\n")
}
