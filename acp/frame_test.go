package acp

import (
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzFrame puts a line into a running turn. Whatever it holds, the turn ends and the connection lives.
func FuzzFrame(f *testing.F) {
	for _, update := range []string{
		chunk("hi"),
		`{"sessionUpdate":"agent_thought_chunk","content":{"type":"resource","resource":{"uri":"u","blob":""}}}`,
		`{"sessionUpdate":"tool_call","toolCallId":"c","content":[{"type":"diff","path":"p","newText":""},null]}`,
		`{"sessionUpdate":"plan","entries":[null]}`,
		`{"sessionUpdate":"usage_update","used":1e99,"cost":{}}`,
		`{"sessionUpdate":"config_option_update",` + configOptions("m1") + "}",
	} {
		f.Add([]byte(updateLine("s", update)))
	}
	f.Add([]byte(`{"jsonrpc":"2.0","id":[0],"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"c"},"options":[{"optionId":"o"}]}}`))
	f.Add([]byte(`junk {{"jsonrpc":"2.0","id":"3","error":{"code":"x"}}`))

	f.Fuzz(func(t *testing.T, line []byte) {
		if parsed, ok := parseFrame(line); ok && (!json.Valid(parsed.raw) || !bytes.HasSuffix(line, parsed.raw)) {
			t.Fatalf("took %q for the message", parsed.raw)
		}
		scenario(t, func(t *testing.T, a *fake) {
			turn, prompt := a.prompt(a.session())
			a.write(string(line) + "\n")
			a.reply(prompt, endTurn)
			drain(turn)
			is(t, a.client.Err(), nil)
		})
	})
}
