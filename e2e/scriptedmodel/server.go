package scriptedmodel

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"chatbot/e2e/script"
)

// Every answer claims to have used this many tokens.
const inputTokens, outputTokens = 10, 5

// api is a decoded request in one provider's format.
type api interface {
	conversation(r *http.Request) conversation
	edit(path, content string) *toolCall
	shell(command string) *toolCall
	// say sends a chunk of text. The stream's said holds those before it.
	say(s *stream, chunk string)
	// finish ends the answer, with a call unless that is nil.
	finish(s *stream, call *toolCall)
}

// Handler serves the streaming APIs of OpenAI (chat completions and responses),
// Anthropic and Google, for any model name.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", serve(func() api { return &chatRequest{} }))
	mux.Handle("POST /v1/responses", serve(func() api { return &responsesRequest{} }))
	mux.Handle("POST /v1/messages", serve(func() api { return &anthropicRequest{} }))
	mux.Handle("POST /v1beta/models/{call}", serve(func() api { return &googleRequest{} }))
	return mux
}

func serve(newRequest func() api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request := newRequest()
		if err := json.NewDecoder(r.Body).Decode(request); err != nil {
			refuse(w, err.Error())
			return
		}
		c := request.conversation(r)
		if steps := script.Parse(c.prompt).Steps; c.hasTools && len(steps) > 0 && steps[0].Verb == "fail" {
			refuse(w, steps[0].Text(0))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		s := &stream{w: w, id: rand.Text()}
		voice := &script.Voice{Send: func(chunk string) {
			request.say(s, chunk)
			s.said.WriteString(chunk)
		}}
		request.finish(s, c.reply(r.Context(), request, voice))
	}
}

func refuse(w http.ResponseWriter, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprint(w, encode(object{"error": object{"code": http.StatusBadRequest, "type": "invalid_request_error", "message": message}}))
}

// stream is one answer, as server-sent events.
type stream struct {
	w    http.ResponseWriter
	id   string
	said strings.Builder
}

func (s *stream) data(data string) {
	fmt.Fprintf(s.w, "data: %s\n\n", data)
	_ = http.NewResponseController(s.w).Flush() // a client that has gone ends the context
}

// event sends an event that is named both outside and inside its data.
func (s *stream) event(name string, fields object) {
	fields["type"] = name
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(encode(fields))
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
