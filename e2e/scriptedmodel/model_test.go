package scriptedmodel

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestScriptGoesOnAfterEachToolResult(t *testing.T) {
	const earlier = `{"role":"system","content":"a heron"},{"role":"user","content":"run: shell old"},
		{"role":"tool","content":"old output"},{"role":"assistant","content":"a pelican"},
		{"role":"user","content":[{"type":"text","text":"Ann asks:"},{"type":"text",
		"text":"run: say Hi there ; edit a.txt new ; model ; shell ls ; recall pelican ; recall heron"}]}`
	const result = `,{"role":"assistant","content":null},{"role":"tool","content":"a.txt"}`
	for _, c := range []struct{ tools, messages, want string }{
		{`[]`, earlier, "A scripted session[stop]"},
		{`[{}]`, earlier, `Hi therewrite{"content":"new","filePath":"a.txt"}[tool_calls]`},
		{`[{}]`, earlier + result, "model: m2\n" + `bash{"command":"ls","description":"A scripted command"}[tool_calls]`},
		{`[{}]`, earlier + result + result, "a.txt\nremembered\nforgotten\n[stop]"},
	} {
		body := `{"model":"m2","tools":` + c.tools + `,"messages":[` + c.messages + `]}`
		response := httptest.NewRecorder()
		Handler().ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body)))
		if got := flatten(t, response.Body.String()); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func flatten(t *testing.T, stream string) string {
	t.Helper()
	events, done := strings.CutSuffix(stream, "\n\ndata: [DONE]\n\n")
	if !done {
		t.Fatalf("unfinished stream: %s", stream)
	}
	var b strings.Builder
	for event := range strings.SplitSeq(events, "\n\n") {
		var chunk struct {
			Choices [1]struct {
				Finish string `json:"finish_reason"`
				Delta  struct {
					Content string
					Calls   [1]struct{ Function toolCall } `json:"tool_calls"`
				}
			}
		}
		if err := json.Unmarshal([]byte(strings.TrimPrefix(event, "data: ")), &chunk); err != nil {
			t.Fatal(err)
		}
		choice := chunk.Choices[0]
		call := choice.Delta.Calls[0].Function
		b.WriteString(choice.Delta.Content + call.Name + call.Arguments)
		if choice.Finish != "" {
			b.WriteString("[" + choice.Finish + "]")
		}
	}
	return b.String()
}
