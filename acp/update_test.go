package acp

import (
	"strconv"
	"strings"
	"testing"
)

func TestUpdatesBecomeEvents(t *testing.T) {
	content := func(block string) string { return `{"sessionUpdate":"agent_message_chunk","content":` + block + `}` }
	announced := ToolCall{ID: "c1", Title: "write", Kind: ToolEdit, Status: ToolPending, RawInput: []byte(`{}`)}
	running := ToolCall{
		ID: "c1", Title: "Edit a.go", Kind: ToolEdit, Status: ToolInProgress, RawInput: []byte(`{"path":"a.go"}`),
		Diffs: []Diff{{Path: "/w/a.go", New: "x\n"}}, Paths: []string{"/w/a.go"},
	}
	done := running
	done.Status, done.Output, done.Diffs = ToolCompleted, "Wrote it.\n[image: image/png]", []Diff{{"/w/a.go", "w\n", "x\n"}}

	steps := []struct {
		update string
		want   Event
	}{
		{`{"sessionUpdate":"available_commands_update","availableCommands":[]}`, nil},
		{`{"sessionUpdate":"not_invented_yet","content":7}`, nil},
		{`{"sessionUpdate":"user_message_chunk","content":{"type":"text","text":"echo"}}`, nil},
		{`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Hm."}}`, ThoughtChunk{"Hm."}},
		{chunk(""), MessageChunk{}},
		{
			`{"content":{"text":"\ud83e\uddea <a>\n","type":"text"},"messageId":"m1","extra":[1],"sessionUpdate":"agent_message_chunk"}`,
			MessageChunk{Text: "🧪 <a>\n", MessageID: "m1"},
		},
		{content(`{"type":"audio","mimeType":"audio/wav","data":"damaged!"}`), MessageChunk{Text: "[audio: audio/wav]"}},
		{content(`{"type":"resource_link","name":"Guide","uri":"https://example.test/g"}`), MessageChunk{Text: "[Guide: https://example.test/g]"}},
		{content(`{"type":"resource","resource":{"uri":"file:///a","text":""}}`), MessageChunk{Text: "[resource: file:///a]"}},
		{content(`{"type":"hologram"}`), MessageChunk{Text: "[unsupported content]"}},
		{
			`{"sessionUpdate":"plan","entries":[{"content":"Read","status":"completed","priority":"medium"},
			{"content":"Fix","status":"in_progress","priority":"medium"}]}`,
			Plan{[]PlanEntry{{"Read", PlanCompleted}, {"Fix", PlanInProgress}}},
		},
		{`{"sessionUpdate":"tool_call","toolCallId":"c1","title":"write","kind":"edit","locations":[],"rawInput":{}}`, announced},
		{
			`{"sessionUpdate":"tool_call_update","toolCallId":"c1","status":"in_progress","title":"Edit a.go","rawInput":{"path":"a.go"},
			"locations":[{"path":"/w/a.go","line":3}],"content":[{"type":"diff","path":"/w/a.go","oldText":null,"newText":"x\n"}]}`,
			running,
		},
		{`{"sessionUpdate":"tool_call_update","toolCallId":"c1","status":"paused","title":null,"_meta":{"a":1}}`, running},
		{
			`{"sessionUpdate":"tool_call_update","toolCallId":"c1","status":"completed","content":[{"type":"novel"},
			{"type":"content","content":{"type":"text","text":"Wrote it."}},{"type":"diff","path":"/w/a.go","oldText":"w\n","newText":"x\n"},
			{"type":"content","content":{"type":"image","mimeType":"image/png","data":""}}]}`,
			done,
		},
		{`{"sessionUpdate":"tool_call_update","toolCallId":"c1"}`, done},
		{
			`{"sessionUpdate":"tool_call","toolCallId":"c1","title":"Same id","kind":"teleport","rawInput":"{broken"}`,
			ToolCall{ID: "c1", Title: "Same id", Kind: ToolOther, Status: ToolPending, RawInput: []byte(`"{broken"`)},
		},
		{
			`{"sessionUpdate":"usage_update","used":null,"size":200,"cost":{"amount":0.5,"currency":"USD"}}`,
			Usage{Size: 200, Cost: &Cost{0.5, "USD"}},
		},
		{`{"sessionUpdate":"usage_update","used":7,"size":"big","_meta":{"failed":true}}`, Usage{Used: 7, Meta: []byte(`{"failed":true}`)}},
	}
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		a.update(chunk("before the turn"))
		a.expectSilence()
		turn, prompt := a.prompt(s)
		var want []Event
		for _, step := range steps {
			a.update(step.update)
			if step.want != nil {
				want = append(want, step.want)
			}
		}
		a.write(updateLine("stranger", chunk("not ours")))
		a.reply(prompt, endTurn)
		a.update(chunk("after the turn"))
		equal(t, finish(t, turn, StopEndTurn), want)
	})
}

func TestToolTableIsBounded(t *testing.T) {
	input := []byte(strings.Repeat("1", 1<<20))
	for status, limit := range map[ToolStatus]int{ToolCompleted: 2 * toolSlack, ToolPending: maxToolBytes + 2*toolSlack} {
		var table toolTable
		for i := range 200 {
			table.merge(toolUpdate{ID: ToolCallID(strconv.Itoa(i)), Title: "Read", Status: status, RawInput: input}, true)
			held := 0
			for _, call := range table.calls {
				held += call.size()
			}
			if held > limit {
				t.Fatalf("%d %s calls hold %d bytes", i+1, status, held)
			}
		}
		equal(t, len(table.merge(toolUpdate{ID: "199"}, false).RawInput), len(input))
		if status.Finished() {
			equal(t, table.merge(toolUpdate{ID: "0"}, false), ToolCall{ID: "0", Title: "Read", Kind: ToolOther, Status: ToolCompleted})
		}
	}
}
