package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Role says who wrote an Entry.
type Role string

// The roles of saved history.
const (
	RoleUser  Role = "user"
	RoleAgent Role = "agent"
	RoleTool  Role = "tool"
)

// Entry is one item of a saved conversation. It can be stored as JSON.
type Entry struct {
	Role    Role      `json:"role"`
	Content []Content `json:"content"`
}

// Fork opens a fresh session that knows history[:before]. The session that the history came from is not
// involved, and may have been another agent's. Nothing is sent yet: the entries become the session's Pending.
func (c *Client) Fork(ctx context.Context, cfg SessionConfig, history []Entry, before int) (*Session, error) {
	if before < 0 || before > len(history) {
		return nil, fmt.Errorf("fork before entry %d: the history has %d entries", before, len(history))
	}
	s, err := c.NewSession(ctx, cfg)
	if err != nil {
		return nil, err
	}
	s.SetPending(history[:before])
	return s, nil
}

// Pending returns the history that the next prompt will carry, of which it takes the newest 128 KiB of text and
// 8 MiB of other data, with a note for each thing left out because the agent cannot take it. The history is
// cleared once the agent has answered such a prompt with anything but an error. Save it with the session's id.
func (s *Session) Pending() []Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cloneEntries(orZero(s.pending))
}

// SetPending replaces the history that the next prompt will carry.
func (s *Session) SetPending(history []Entry) {
	history = cloneEntries(history)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = &history
}

func cloneEntries(entries []Entry) []Entry {
	var clone []Entry
	for _, e := range entries {
		clone = append(clone, Entry{Role: e.Role, Content: slices.Clone(e.Content)})
	}
	return clone
}

const (
	maxTranscript     = 128 << 10
	maxTranscriptData = 8 << 20

	// transcriptStart comes first so that nothing in the history is read as a slash command.
	transcriptStart = "Earlier conversation, for background. What it describes has already happened: do not do it again."
	transcriptCut   = "[The oldest part is left out.]"
	transcriptEnd   = "End of the earlier conversation. The current request follows."
)

// transcript renders history as the opening blocks of a prompt: for each entry its text, and then its other
// content. The entry that crosses maxTranscript keeps its end, and those before it are left out.
func transcript(history []Entry, can Capabilities) []Content {
	if len(history) == 0 {
		return nil
	}
	blocks := []Content{Text(transcriptEnd)}
	room := transcriptRoom{text: maxTranscript, data: maxTranscriptData}
	for _, e := range slices.Backward(history) {
		label := "[" + string(e.Role) + "]\n"
		room.text -= len(label)
		text, others := room.split(e, can)
		blocks = append(blocks, others...)
		if len(text) > room.text {
			if room.text > 0 {
				blocks = append(blocks, Text(label+strings.ToValidUTF8(text[len(text)-room.text:], "")))
			}
			blocks = append(blocks, Text(transcriptCut))
			break
		}
		room.text -= len(text)
		blocks = append(blocks, Text(label+text))
	}
	blocks = append(blocks, Text(transcriptStart))
	slices.Reverse(blocks)
	return blocks
}

// transcriptRoom is how many more bytes a transcript may take.
type transcriptRoom struct{ text, data int }

// split returns an entry's text, with stand-ins, and as much of its other content as can be sent, newest first.
func (room *transcriptRoom) split(e Entry, can Capabilities) (text string, others []Content) {
	texts := make([]string, len(e.Content))
	for i, c := range slices.Backward(e.Content) {
		texts[i] = c.asText()
		switch size := len(c.Text) + len(c.URI) + len(c.Name); {
		case c.Kind == ContentText:
		case !can.Takes(c.Kind):
			texts[i] += " (left out: this agent cannot take it)"
		case size >= room.text || len(c.Data) > room.data:
			texts[i] += " (left out for lack of room)"
		default:
			room.text, room.data = room.text-size, room.data-len(c.Data)
			others = append(others, c)
		}
	}
	return strings.Join(texts, "\n"), others
}
