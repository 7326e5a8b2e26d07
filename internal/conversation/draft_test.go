package conversation

import (
	"encoding/json"
	"strings"
	"testing"

	"chatbot/acp"
	"chatbot/internal/agents"
	"chatbot/internal/outbox"
	"chatbot/internal/secret"
	"chatbot/sessions"
)

func folded(profile agents.Profile, spent sessions.Micros, events ...acp.Event) *draft {
	d := newDraft("t", new(outbox.Feed), false)
	d.begin(&agents.Process{Agent: &agents.Agent{Profile: &profile}, Spent: spent}, secret.NewScrubber("kilo-secret", ".dot-secret"))
	for _, event := range events {
		d.add(event)
	}
	return d
}

func TestMessagesAndToolCallsPartParagraphs(t *testing.T) {
	answer, _, tools := folded(agents.Profile{}, 0,
		acp.MessageChunk{Text: "Let me "}, acp.MessageChunk{Text: "look"},
		acp.ToolCall{ID: "1", Title: "Read", Status: acp.ToolPending},
		acp.MessageChunk{Text: "Found"}, acp.ToolCall{ID: "1", Title: "Read", Status: acp.ToolInProgress}, acp.MessageChunk{Text: " it.\n"},
		acp.MessageChunk{Text: "Next.", MessageID: "m2"},
	).close()
	if want := "Let me look\n\nFound it.\n\nNext."; answer != want || len(tools) != 1 || tools[0].Status != sessions.ToolCancelled {
		t.Errorf("answer = %q, tools = %v", answer, tools)
	}
}

func TestTextThatOnlyLooksLikeAFailureIsKept(t *testing.T) {
	suspicious := agents.Profile{Read: func(chunk string, _ agents.Moment) agents.Reading {
		if strings.HasPrefix(chunk, "Error") {
			return agents.Complaint
		}
		return agents.Speech
	}}
	d := folded(suspicious, 0, acp.MessageChunk{Text: "Error one, "}, acp.MessageChunk{Text: "and "}, acp.MessageChunk{Text: "Error two"})
	if answer, _, _ := d.close(); answer != "Error one, and Error two" {
		t.Errorf("answer = %q", answer)
	}
}

func TestCostIsTheRiseInTheSessionsTotal(t *testing.T) {
	total := func(amount float64) acp.Event { return acp.Usage{Cost: &acp.Cost{Amount: amount}} }
	if d := folded(agents.Profile{}, sessions.ToMicros(1), total(1), total(1.5), acp.Usage{}, total(0.25)); d.cost.Float() != 0.75 {
		t.Errorf("cost = %v, want 0.5 and then 0.25 after the count began again", d.cost.Float())
	}
}

func TestAnAnswerIsBounded(t *testing.T) {
	d := folded(agents.Profile{}, 0)
	if d.add(acp.MessageChunk{Text: "x" + strings.Repeat("é", maxAnswer)}) {
		t.Error("the turn may go on")
	}
	if answer, _, _ := d.close(); len(answer) != maxAnswer-1 {
		t.Errorf("kept %d bytes, want all the whole characters that fit", len(answer))
	}
}

func TestPreviewShowsAllOfTheInput(t *testing.T) {
	none := secret.NewScrubber()
	for input, want := range map[string]string{
		`{"command":"a && b > c","sandbox_permissions":"require_escalated"}`: "```sh\na && b > c\n```\n\n```\n\"sandbox_permissions\": \"require_escalated\"\n```",
		`{"command":["sh","-c","a < b"]}`:                                    "```\n\"command\": [\"sh\",\"-c\",\"a < b\"]\n```",
		`{"command":"safe\rrm -rf ."}`:                                       "```sh\nsafe⟨U+000D⟩rm -rf .\n```",
		`"rm -rf ."`:                                                         "```json\n\"rm -rf .\"\n```",
		`{}`:                                                                 "```\nThe title\n```",
	} {
		got := preview(acp.ToolCall{Title: "The title", RawInput: json.RawMessage(input)}, &agents.Profile{}, none, none)
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: got\n%s\nwant\n%s", input, got, want)
		}
	}
}
