package acptest

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	schema := Validator(t)
	if schema == nil {
		t.Skip("no schema")
	}
	const selected = `"id":7,"result":{"outcome":{"outcome":"selected","optionId":"k"}}`
	for _, c := range []struct {
		sent  []string
		fault string
	}{
		{[]string{`"id":7,"method":"session/new","params":{"cwd":"/w","mcpServers":[]}`, selected}, ""},
		{[]string{`"method":"session/cancel","params":{"sessionId":"s"}`, `"id":7,"error":{"code":-32601,"message":"no"}`}, ""},
		{[]string{`"id":1,"method":"session/new","params":{"cwd":"/w"}`}, "mcpServers"},
		{[]string{`"id":1,"method":"session/prompt","params":{"sessionId":"s","prompt":[{"type":"text"}]}`}, "/prompt/0"},
		{[]string{`"id":1,"method":"session/cancel","params":{"sessionId":"s"}`}, "not a message"},
		{[]string{`"id":1,"method":"fs/read_text_file","params":{"sessionId":"s","path":"/a"}`}, "not a message"},
		{[]string{`"id":7,"result":{"outcome":{"outcome":"selected"}}`}, "missing property 'optionId'"},
		{[]string{`"id":7,"error":{"code":"x","message":"no"}`}, "/code"},
		{[]string{`"id":1,"method":"session/fork","params":{"sessionId":"s","cwd":"/w"}`}, ""},
		{[]string{`"id":1,"method":"session/fork","params":{"cwd":"/w"}`}, "sessionId"},
		{[]string{`"id":1,"method":"session/set_model","params":{"sessionId":"s"}`}, "modelId"},
		{[]string{`"id":7`}, "either a result or an error"},
		{[]string{selected, selected}, "answers no open request"},
	} {
		frames := []Frame{{ToClient, []byte(`{"jsonrpc":"2.0","id":7,"method":"session/request_permission"}`)}}
		for _, fields := range c.sent {
			frames = append(frames, Frame{ToAgent, []byte(`{"jsonrpc":"2.0",` + fields + `}`)})
		}
		err := schema.Check(frames)
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %v, want fault %q", c.sent, err, c.fault)
		}
	}
	if schema.Check([]Frame{{Direction: "in", Message: []byte(`{}`)}}) == nil {
		t.Error("a frame with an unknown direction went unchecked")
	}
}

func TestAbsentSchemaAcceptsEverything(t *testing.T) {
	schema, err := compile(t.TempDir())
	if !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
	if err := schema.Check([]Frame{{ToAgent, []byte("junk")}}); err != nil {
		t.Error(err)
	}
}
