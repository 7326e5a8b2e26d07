package main

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
)

// textOnlyModel is the one of Anvil's models that cannot see images.
const textOnlyModel = "scripted::m3"

// checkContent refuses the blocks that the agent did not advertise.
func (a *agent) checkContent(prompt []agenttest.Block) *rpcError {
	for _, b := range prompt {
		if b.Type == "audio" || a.NoMedia && (b.Type == "image" || b.Type == "resource") {
			return invalid("unsupported content block '%s'", b.Type)
		}
	}
	return nil
}

func hasImage(prompt []agenttest.Block) bool {
	return slices.ContainsFunc(prompt, func(b agenttest.Block) bool { return b.Type == "image" })
}

func (t *turn) reportBlocks() {
	var lines []string
	for _, b := range t.request.Params.Prompt {
		if r := b.Resource; b.Type != "text" {
			lines = append(lines, fmt.Sprintf("block: %s %s %d %s", b.Type, cmp.Or(b.MimeType, r.MimeType, "-"),
				len(b.Data)+len(r.Text)+len(r.Blob), cmp.Or(b.Name, b.URI, r.URI, "-")))
		}
	}
	t.voice.Report(cmp.Or(strings.Join(lines, "\n"), "no blocks"))
}

func image() object { return object{"type": "image", "mimeType": "image/png", "data": script.PNG()} }

func resource(path, mime, content string) object {
	uri := url.URL{Scheme: "file", Path: path}
	embedded := object{"uri": uri.String(), "mimeType": mime}
	if strings.HasPrefix(mime, "text/") {
		embedded["text"] = content
	} else {
		embedded["blob"] = []byte(content)
	}
	return object{"type": "resource", "resource": embedded}
}

func (t *turn) send(block object) {
	t.agent.update(t.session, "agent_message_chunk", object{"content": block})
}

func (t *turn) toolImage() {
	c := newCall("screenshot", "other", "Take a screenshot", object{})
	t.announce(c)
	t.begin(c)
	t.finish(c, object{"type": "content", "content": image()}, nil)
}
