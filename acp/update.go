package acp

import (
	"encoding/json"
	"errors"

	sdk "github.com/coder/acp-go-sdk"
)

// update handles a session/update. Settings are tracked at any time; content counts only during a turn, which
// is what discards the replay of a load.
func (s *Session) update(f *frame) error {
	switch f.Params.Update.Kind {
	case "config_option_update":
		u, err := decodeUpdate[sdk.SessionConfigOptionUpdate](f)
		if err == nil {
			s.replaceOptions(u.ConfigOptions, nil)
		}
		return err
	case "current_mode_update":
		u, err := decodeUpdate[sdk.SessionCurrentModeUpdate](f)
		if u.CurrentModeId != "" {
			s.modeChanged(string(u.CurrentModeId))
		}
		return err
	}
	t := s.running()
	if t == nil {
		return nil
	}
	event, err := t.decodeEvent(f)
	if err == nil && event != nil {
		t.emit(event)
	}
	return err
}

// decodeEvent returns no event for the kinds of update that have none.
func (t *Turn) decodeEvent(f *frame) (Event, error) {
	switch kind := f.Params.Update.Kind; kind {
	case "agent_message_chunk":
		return MessageChunk{Text: chunkText(f), MessageID: f.Params.Update.MessageID}, nil
	case "agent_thought_chunk":
		return ThoughtChunk{Text: chunkText(f)}, nil
	case "tool_call", "tool_call_update":
		u, err := decodeUpdate[toolUpdate](f)
		if err != nil || u.ID == "" {
			return nil, errors.New("no tool call id")
		}
		return t.tools.merge(u, kind == "tool_call"), nil
	case "plan":
		u, err := decodeUpdate[sdk.SessionUpdatePlan](f)
		var plan Plan
		for _, e := range u.Entries {
			plan.Entries = append(plan.Entries, PlanEntry{Text: e.Content, Status: PlanStatus(e.Status)})
		}
		return plan, err
	case "usage_update":
		return decodeUpdate[Usage](f)
	default:
		return nil, nil
	}
}

func chunkText(f *frame) string {
	if content := f.Params.Update.Content; content.Type == "text" {
		return content.Text
	}
	chunk, _ := decodeUpdate[struct{ Content json.RawMessage }](f) // the frame is known to be JSON
	return blockText(chunk.Content)
}
