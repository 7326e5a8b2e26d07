package slack

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
)

// message is what we read of a message, in an event or in a page of history.
type message struct {
	Subtype     string       `json:"subtype"`
	Channel     string       `json:"channel"`
	TS          string       `json:"ts"`
	ThreadTS    string       `json:"thread_ts"`
	User        string       `json:"user"`
	ParentUser  string       `json:"parent_user_id"`
	BotID       string       `json:"bot_id"`
	Username    string       `json:"username"`
	Text        string       `json:"text"`
	Blocks      []node       `json:"blocks"`
	Files       []file       `json:"files"`
	Attachments []attachment `json:"attachments"`
	Metadata    struct {
		Payload struct {
			Nonce string `json:"nonce"`
		} `json:"event_payload"`
	} `json:"metadata"`
}

// attachment is a forwarded message, a pasted table, an app's card or a link's preview.
type attachment struct {
	Forwarded bool   `json:"is_share"`
	Linked    bool   `json:"is_msg_unfurl"`
	FromURL   string `json:"from_url"`
	Author    string `json:"author_name"`
	Pretext   string `json:"pretext"`
	Title     string `json:"title"`
	Text      string `json:"text"`
	Fields    []struct {
		Title string `json:"title"`
		Value string `json:"value"`
	} `json:"fields"`
	Blocks []node `json:"blocks"`
}

// decodeLoosely skips the fields whose type is not the one we know: other apps
// fill blocks and metadata as they please.
func decodeLoosely[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// written tells what somebody wrote from notices of joins, edits and the like.
func (m *message) written() bool {
	switch m.Subtype {
	case "", "thread_broadcast", "file_share", "me_message", "bot_message":
		return m.author() != ""
	}
	return false
}

func (m *message) author() string { return cmp.Or(m.User, m.BotID) }

func (m *message) byBot() bool { return m.BotID != "" || m.User == "USLACKBOT" }

// content is the message's own words, in Slack's encoding. An app's text is only
// a stand-in for its blocks. Our own quiet lines are not worth reading back.
func (m *message) content(ours bool) string {
	if !m.byBot() {
		return m.Text
	}
	return cmp.Or(flatten(m.Blocks, ours), m.Text)
}

// quoted is what an attachment adds, as a quotation in Slack's encoding. A link's
// preview adds nothing: the person did not write it.
func (a *attachment) quoted() string {
	if a.FromURL != "" && !a.Forwarded && !a.Linked {
		return ""
	}
	parts := []string{a.Pretext, a.Title, cmp.Or(a.Text, flatten(a.Blocks, false))}
	for _, field := range a.Fields {
		parts = append(parts, field.Title+": "+field.Value)
	}
	text := joinFilled(parts, "\n")
	if text == "" {
		return ""
	}
	if a.Author != "" {
		text = escape(a.Author) + " wrote:\n" + text
	}
	return quote(text)
}

func joinFilled(parts []string, separator string) string {
	var filled []string
	for _, part := range parts {
		if part = strings.Trim(part, "\n"); part != "" {
			filled = append(filled, part)
		}
	}
	return strings.Join(filled, separator)
}
