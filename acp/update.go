package acp

import (
	"errors"

	sdk "github.com/coder/acp-go-sdk"
)

// update handles a session/update. The session's state is tracked at any time; content counts only during a
// turn, which is what discards the replay of a load.
func (s *Session) update(f *frame) error {
	switch f.Params.Update.Kind {
	case "config_option_update":
		u, err := decodeUpdate[struct{ ConfigOptions []wireOption }](f)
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
	case "available_commands_update":
		u, err := decodeUpdate[commandsUpdate](f)
		s.replaceCommands(u)
		return err
	case "session_info_update":
		u, err := decodeUpdate[infoUpdate](f)
		s.applyInfo(u)
		return err
	}
	if t := s.running(); t != nil {
		return t.update(f)
	}
	return nil
}

// update emits an update's events, if it is of a kind that has any.
func (t *Turn) update(f *frame) error {
	switch kind := f.Params.Update.Kind; kind {
	case "agent_message_chunk":
		b := chunkBlock(f)
		if file, ok := t.files.take(b, ""); ok {
			t.emit(file)
		} else {
			t.emit(MessageChunk{Text: b.asText(), MessageID: f.Params.Update.MessageID})
		}
	case "agent_thought_chunk":
		t.emit(ThoughtChunk{Text: chunkBlock(f).asText()})
	case "tool_call", "tool_call_update":
		u, err := decodeUpdate[toolUpdate](f)
		if err != nil || u.ID == "" {
			return errors.New("no tool call id")
		}
		t.emit(t.tools.merge(u, kind == "tool_call"))
		for _, item := range u.Content {
			if file, ok := t.files.take(item.Content, u.ID); ok {
				t.emit(file)
			}
		}
	case "plan":
		u, err := decodeUpdate[sdk.SessionUpdatePlan](f)
		if err != nil {
			return err
		}
		var plan Plan
		for _, e := range u.Entries {
			plan.Entries = append(plan.Entries, PlanEntry{Text: e.Content, Status: PlanStatus(e.Status)})
		}
		t.emit(plan)
	case "usage_update":
		usage, err := decodeUpdate[Usage](f)
		if err != nil {
			return err
		}
		t.emit(usage)
	}
	return nil
}

func chunkBlock(f *frame) block {
	if content := f.Params.Update.Content; content.Type == "text" {
		return block{Type: content.Type, Text: content.Text}
	}
	chunk, _ := decodeUpdate[struct{ Content block }](f) // the frame is known to be JSON
	return chunk.Content
}
