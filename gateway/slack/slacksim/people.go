package slacksim

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

const botMention = "<@" + BotUser + ">"

// Draft is any message that a person or another bot can write.
type Draft struct {
	From ids.User
	// In is for a top-level message, and Thread for a reply. Set one.
	In     ids.Channel
	Thread ids.Thread
	// TS is chosen by the simulator if empty.
	TS string
	// Mention puts "@bot" before the text.
	Mention bool
	// Text is as typed. Wire, in Slack's encoding, is added to it untouched.
	Text, Wire string
	Files      []simtest.File
	// FileMode applies to all of Files.
	FileMode FileMode
	// Forwarded is the text, as typed, of a message by ForwardedFrom that this one shares.
	Forwarded, ForwardedFrom string
	// Broadcast also sends a reply to the channel.
	Broadcast bool
	// Blocks is JSON, for another app's post.
	Blocks string
	// Delayed keeps its events back until [Sim.Redeliver].
	Delayed bool
}

var (
	escape  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	address = regexp.MustCompile(`https?://[^\s<>|]+`)
)

// encode does to typed text what Slack's clients do.
func encode(text string) string {
	var out strings.Builder
	done := 0
	for _, span := range address.FindAllStringIndex(text, -1) {
		out.WriteString(escape(text[done:span[0]]) + "<" + escape(text[span[0]:span[1]]) + ">")
		done = span[1]
	}
	return out.String() + escape(text[done:])
}

// Say writes a message.
func (s *Sim) Say(d Draft) simtest.Sent {
	defer s.change()()
	m := &message{in: s.channel(cmp.Or(string(d.Thread), string(d.In))), from: s.user(d.From), ts: d.TS, text: encode(d.Text) + d.Wire}
	_, m.threadTS = split(string(d.Thread))
	if d.Mention {
		m.text = strings.TrimSpace(botMention + " " + m.text)
	}
	if d.Broadcast {
		m.subtype = "thread_broadcast"
	}
	for _, f := range d.Files {
		m.subtype, m.files = "file_share", append(m.files, s.addFile(file{name: f.Name, mime: f.MIME, content: f.Content, mode: d.FileMode}))
	}
	if d.Forwarded != "" {
		m.attachments = []object{{
			"is_share": true, "is_msg_unfurl": true, "author_name": d.ForwardedFrom, "text": encode(d.Forwarded),
			"from_url": "https://acme.slack.com/archives/C0ELSE/p1", "ts": "1.000001",
		}}
	}
	if d.Blocks != "" {
		if err := json.Unmarshal([]byte(d.Blocks), &m.rawBlocks); err != nil {
			panic("slacksim: " + err.Error())
		}
	}
	if d.Delayed {
		s.prepare(m)
	} else {
		s.publish(m)
	}
	return simtest.Sent{ID: m.id(), Thread: m.thread()}
}

func (s *Sim) publish(m *message) {
	s.prepare(m)
	s.raise(m.events)
}

// prepare stores a new message with its events: two, if it mentions the bot.
func (s *Sim) prepare(m *message) {
	s.store(m)
	m.events = slices.Concat(s.messageEvent(m.in, s.wire(m)), s.mentionEvent(m, s.wire(m)))
}

func (s *Sim) messageEvent(in *channel, event object) []raised {
	event["channel_type"] = strings.TrimSuffix(string(in.kind), "s")
	event["channel"], event["event_ts"] = in.id, event["ts"]
	return s.callback("message."+string(in.kind), in, event)
}

func (s *Sim) mentionEvent(m *message, event object) []raised {
	if m.in.kind == direct || !strings.Contains(m.text, botMention) {
		return nil
	}
	if m.subtype == "file_share" {
		delete(event, "subtype")
	}
	event["type"], event["channel"], event["event_ts"] = "app_mention", m.in.id, m.ts
	return s.callback("app_mention", m.in, event)
}

func (s *Sim) changedEvent(m *message, previous object) []raised {
	return s.messageEvent(m.in, object{
		"type": "message", "subtype": "message_changed", "hidden": true, "ts": s.newTS(), "message": s.wire(m), "previous_message": previous,
	})
}

// Mention writes "@bot text" in a channel.
func (s *Sim) Mention(from ids.User, in ids.Channel, text string) simtest.Sent {
	return s.Say(Draft{From: from, In: in, Text: text, Mention: true})
}

// Share writes "@bot text" in a channel, with files attached.
func (s *Sim) Share(from ids.User, in ids.Channel, text string, files ...simtest.File) simtest.Sent {
	return s.Say(Draft{From: from, In: in, Text: text, Mention: true, Files: files})
}

// StartThread writes a top-level message with no mention.
func (s *Sim) StartThread(from ids.User, in ids.Channel, text string) simtest.Sent {
	return s.Say(Draft{From: from, In: in, Text: text})
}

// Reply writes in a thread with no mention.
func (s *Sim) Reply(from ids.User, in ids.Thread, text string) simtest.Sent {
	return s.Say(Draft{From: from, Thread: in, Text: text})
}

// ReplyMention writes "@bot text" in a thread.
func (s *Sim) ReplyMention(from ids.User, in ids.Thread, text string) simtest.Sent {
	return s.Say(Draft{From: from, Thread: in, Text: text, Mention: true})
}

// DM writes at the top level of a person's DM with the bot.
func (s *Sim) DM(from ids.User, text string) simtest.Sent {
	return s.Say(Draft{From: from, In: s.DMChannel(from), Text: text})
}

// EditToMention changes a person's message to "@bot text", which raises app_mention.
func (s *Sim) EditToMention(id ids.Message, text string) {
	defer s.change()()
	m := s.message(id)
	previous := s.wire(m)
	m.text = botMention + " " + encode(text)
	mention := s.wire(m)
	mention["edited"] = object{"user": m.from.id, "ts": s.newTS()}
	s.raise(slices.Concat(s.changedEvent(m, previous), s.mentionEvent(m, mention)))
}

// Delete removes any message, ours too, as its author or an admin would.
func (s *Sim) Delete(id ids.Message) {
	defer s.change()()
	s.remove(s.message(id))
}

func (s *Sim) remove(m *message) {
	event := object{"type": "message", "subtype": "message_deleted", "hidden": true, "ts": s.newTS(), "deleted_ts": m.ts, "previous_message": s.wire(m)}
	m.deleted = true
	s.raise(s.messageEvent(m.in, event))
}

// Redeliver sends every event of a message once more, marked as a retry.
func (s *Sim) Redeliver(id ids.Message) {
	defer s.change()()
	for _, event := range s.message(id).events {
		s.deliver(&delivery{kind: "events_api", payload: event, attempt: 1})
	}
}

var emojiNames = map[string]string{
	"🛑": "octagonal_sign", "⏹": "black_square_for_stop", "❌": "x", "⛔": "no_entry", "👍": "+1", "👀": "eyes", "✋": "raised_hand",
}

// React adds an emoji, given as the character.
func (s *Sim) React(from ids.User, on ids.Message, emoji string) {
	defer s.change()()
	m := s.message(on)
	name := cmp.Or(emojiNames[strings.TrimSuffix(emoji, "\uFE0F")], "grey_question")
	if name == "octagonal_sign" && !s.opts.UsualEmojiNames {
		name = "stop_sign"
	}
	s.raise(s.callback("reaction_added", m.in, object{
		"type": "reaction_added", "user": s.user(from).id, "reaction": name, "event_ts": s.newTS(),
		"item": object{"type": "message", "channel": m.in.id, "ts": m.ts},
	}))
}

// Slash uses "/anvil text". It does nothing for a person of another
// organisation, who cannot see the command.
func (s *Sim) Slash(from ids.User, in ids.Channel, text string) {
	defer s.change()()
	u, c := s.user(from), s.channel(string(in))
	if u.team != teamID || !slices.Contains(s.app.commands, "/anvil") {
		return
	}
	s.deliver(&delivery{kind: "slash_commands", user: u.id, payload: marshal(object{
		"command": "/anvil", "text": encode(text), "team_id": teamID, "api_app_id": appID, "is_enterprise_install": "false",
		"user_id": u.id, "user_name": u.name, "channel_id": c.id, "channel_name": cmp.Or(c.name, "directmessage"),
		"trigger_id": s.newTrigger(u), "response_url": s.newResponseURL(u.id, nil),
	})})
}

// RaiseEvent delivers any inner event, given as JSON, whatever the subscriptions.
func (s *Sim) RaiseEvent(event string) {
	defer s.change()()
	s.raise([]raised{s.wrap(json.RawMessage(event), false)})
}
