package main

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// askForm takes the fields as triples of name, whether it is required, and schema.
func (t *turn) askForm(ctx context.Context, text string, triples []string) {
	var properties []string // as text, since a map would lose their order
	required := []string{}
	for f := range slices.Chunk(triples, 3) {
		properties = append(properties, string(marshal(f[0]))+":"+f[2])
		if f[1] == "true" {
			required = append(required, f[0])
		}
	}
	schema := object{"type": "object", "properties": json.RawMessage("{" + strings.Join(properties, ",") + "}"), "required": required}
	t.elicit(ctx, "form", object{"message": text, "requestedSchema": schema})
}

func (t *turn) askToVisit(ctx context.Context, text, url string) {
	id := newID()
	if t.elicit(ctx, "url", object{"message": text, "url": url, "elicitationId": id}) {
		t.agent.wire.send(object{"method": "elicitation/complete", "params": object{"elicitationId": id}})
	}
}

// elicit asks, if the client advertised the mode, and reports the answer.
func (t *turn) elicit(ctx context.Context, mode string, params object) (accepted bool) {
	t.agent.mu.Lock()
	advertised := t.agent.elicitation[mode] != nil
	t.agent.mu.Unlock()
	if !advertised {
		t.voice.Report("answer: decline (not advertised)")
		return false
	}
	params["sessionId"], params["mode"] = t.session.ID, mode
	_, answer := t.agent.wire.request("elicitation/create", params)
	result := t.wait(ctx, answer).Result
	report := "answer: " + cmp.Or(result.Action, "error")
	if result.Content != nil {
		report += " " + string(result.Content)
	}
	t.voice.Report(report)
	return result.Action == "accept"
}
