package acp

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
)

func TestStoredContentReachesTheAgent(t *testing.T) {
	content := []Content{
		Text(""), Image("image/png", []byte{0xff}), Audio("audio/wav", []byte{1}), TextResource("file:///a", "", ""),
		BlobResource("file:///b", "application/pdf", []byte{2}), ResourceLink("file:///c", "text/csv", "c"),
	}
	var restored []Content
	is(t, json.Unmarshal(must(json.Marshal(content)), &restored), nil)
	equal(t, restored, content)
	scenario(t, func(t *testing.T, a *fake) {
		equal(t, a.client.Capabilities(), Capabilities{true, true, true, true, true, true, true, true, true, true, true})
		s := a.session()
		started := async(func() (*Turn, error) { return s.Prompt(t.Context(), restored...) })
		var got, want struct{ Prompt []map[string]any }
		is(t, json.Unmarshal(a.expect("session/prompt").Params, &got), nil)
		is(t, json.Unmarshal([]byte(`{"prompt":[{"type":"text","text":""},
			{"type":"image","mimeType":"image/png","data":"/w=="},{"type":"audio","mimeType":"audio/wav","data":"AQ=="},
			{"type":"resource","resource":{"uri":"file:///a","text":""}},
			{"type":"resource","resource":{"uri":"file:///b","mimeType":"application/pdf","blob":"Ag=="}},
			{"type":"resource_link","uri":"file:///c","mimeType":"text/csv","name":"c"}]}`), &want), nil)
		equal(t, got, want)
		must(started())
	})
}

func TestFilesFromTheAgent(t *testing.T) {
	const image = `{"type":"image","mimeType":"image/svg+xml","data":"PHN2Zz4="}`
	svg := File{Name: "image.svg", MIME: "image/svg+xml", Data: []byte("<svg>")}
	fromTool := svg
	fromTool.Tool = "c"
	call := ToolCall{ID: "c", Kind: ToolOther, Status: ToolPending, Output: "[image: image/svg+xml]"}
	scenario(t, func(t *testing.T, a *fake) {
		turn, prompt := a.prompt(a.session())
		for _, block := range []string{
			image, image,
			`{"type":"resource","resource":{"uri":"file:///w/my%20notes.md?v=2","text":"# Hi"}}`,
			`{"type":"resource","resource":{"uri":"file:///w/..","blob":"AQ=="}}`,
		} {
			a.update(`{"sessionUpdate":"agent_message_chunk","content":` + block + "}")
		}
		a.update(`{"sessionUpdate":"agent_thought_chunk","content":` + image + "}")
		for range 2 {
			a.update(`{"sessionUpdate":"tool_call_update","toolCallId":"c","content":[{"type":"content","content":` + image + "}]}")
		}
		a.reply(prompt, endTurn)
		equal(t, finish(t, turn, StopEndTurn), []Event{
			svg, svg,
			File{Name: "my notes.md", MIME: "text/plain", Data: []byte("# Hi")},
			File{Name: "file", MIME: "application/octet-stream", Data: []byte{1}},
			ThoughtChunk{"[image: image/svg+xml]"},
			call, fromTool, call,
		})
	})
}

func TestFilesAreBounded(t *testing.T) {
	var table fileTable
	taken := func(size int) bool {
		_, ok := table.take(block{Type: "audio", Data: base64.StdEncoding.EncodeToString(make([]byte, size))}, "")
		return ok
	}
	equal(t, taken(maxFile+1), false)
	for range maxFiles {
		equal(t, taken(1), true)
	}
	equal(t, taken(1), false)
}

func TestFileNamesHaveNoDirectory(t *testing.T) {
	for _, uri := range []string{"", "/", `file:///a%5Cb`, "file:///a%0Ab", "data:image/png;base64,a/b", "%", strings.Repeat("n", 300)} {
		equal(t, fileName(Content{Kind: ContentImage, URI: uri, MIME: "image/png"}), "image.png")
		equal(t, fileName(Content{Kind: ContentImage, URI: uri, MIME: "../../x"}), "file")
	}
}
