package discordsim

import (
	"slices"
	"strings"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// AddUser implements [simtest.Chat].
func (s *Sim) AddUser(name string) ids.User {
	defer s.change()()
	return userID(s.addUser(name, false).id)
}

// AddBot implements [simtest.Chat].
func (s *Sim) AddBot(name string) ids.User {
	defer s.change()()
	return userID(s.addUser(name, true).id)
}

// AddRole makes a role that nobody holds.
func (s *Sim) AddRole(name string) ids.Group {
	defer s.change()()
	id := s.newID()
	s.roles[id] = name
	s.raise("GUILD_ROLE_CREATE", intentGuilds, object{"guild_id": str(s.guild), "role": s.roleJSON(id)})
	return ids.Group("discord:role:" + str(id))
}

// SetRoles replaces a member's roles. The bot is not told: that takes a privileged intent.
func (s *Sim) SetRoles(of ids.User, roles ...ids.Group) {
	defer s.change()()
	u := s.user(of)
	u.roles = []string{}
	for _, role := range roles {
		u.roles = append(u.roles, str(last(role)))
	}
}

// AddChannel implements [simtest.Chat].
func (s *Sim) AddChannel(name string) ids.Channel { return s.newChannel(textChannel, name) }

// AddForum makes a channel for [Sim.ForumPost].
func (s *Sim) AddForum(name string) ids.Channel { return s.newChannel(forumChannel, name) }

// AddVoiceChannel makes a channel that has messages but no threads.
func (s *Sim) AddVoiceChannel(name string) ids.Channel { return s.newChannel(voiceChannel, name) }

func (s *Sim) newChannel(kind int, name string) ids.Channel {
	defer s.change()()
	return ids.Channel("discord:" + str(s.addChannel(&channel{id: s.newID(), kind: kind, name: name}).id))
}

// Permission is a set of things that the bot may do in a channel and its threads.
type Permission int

// The permissions that can be denied.
const (
	View Permission = 1 << iota
	Send
	StartThreads
)

// Deny takes these permissions from the bot, and gives back all others.
func (s *Sim) Deny(in ids.Channel, denied Permission) {
	defer s.change()()
	s.channel(last(in)).denied = denied
}

// At is the token that mentions the bot.
func (s *Sim) At() string { return "<@" + str(s.bot.id) + ">" }

// AtRole is the token that mentions the role that Discord manages for the bot.
func (s *Sim) AtRole() string { return "<@&" + str(s.botRole) + ">" }

// Mention implements [simtest.Chat].
func (s *Sim) Mention(from ids.User, in ids.Channel, text string) simtest.Sent {
	return s.Say(from, in, s.At()+" "+text, nil)
}

// Say writes text in a channel as it is. Extra fields are added to the message's JSON.
func (s *Sim) Say(from ids.User, in ids.Channel, text string, extra map[string]any) simtest.Sent {
	defer s.change()()
	return s.sent(s.add(&message{in: s.channel(last(in)), author: s.user(from), content: text, extra: extra}))
}

// StartThread implements [simtest.Chat].
func (s *Sim) StartThread(from ids.User, in ids.Channel, text string) simtest.Sent {
	defer s.change()()
	m := s.add(&message{in: s.channel(last(in)), author: s.user(from), content: text})
	s.hangThread(m, m.author, "a thread")
	return s.sent(m)
}

// ForumPost starts a post. To mention the bot, put [Sim.At] in the text.
func (s *Sim) ForumPost(from ids.User, forum ids.Channel, title, text string) simtest.Sent {
	defer s.change()()
	return s.sent(s.addPost(s.channel(last(forum)), title, &message{author: s.user(from), content: text}))
}

// Reply implements [simtest.Chat]. If the thread is not there yet, the person starts it.
func (s *Sim) Reply(from ids.User, in ids.Thread, text string) simtest.Sent {
	defer s.change()()
	if starter := s.starter(in); starter != nil && s.channels[last(in)] == nil {
		s.hangThread(starter, s.user(from), "a thread")
	}
	return s.sent(s.add(&message{in: s.channel(last(in)), author: s.user(from), content: text}))
}

// ReplyMention implements [simtest.Chat].
func (s *Sim) ReplyMention(from ids.User, in ids.Thread, text string) simtest.Sent {
	return s.Reply(from, in, s.At()+" "+text)
}

// ReplyTo uses Discord's Reply on a message, with its ping on or off.
func (s *Sim) ReplyTo(from ids.User, to ids.Message, text string, ping bool) simtest.Sent {
	defer s.change()()
	parent := s.message(to)
	return s.sent(s.add(&message{kind: replyMessage, in: parent.in, author: s.user(from), content: text, replyTo: parent, pingsReply: ping}))
}

// DM implements [simtest.Chat].
func (s *Sim) DM(from ids.User, text string) simtest.Sent {
	defer s.change()()
	u := s.user(from)
	if u.dm == nil {
		u.dm = s.addChannel(&channel{id: s.newID(), kind: dmChannel})
	}
	return s.sent(s.add(&message{in: u.dm, author: u, content: text}))
}

// React implements [simtest.Chat].
func (s *Sim) React(from ids.User, on ids.Message, emoji string) {
	defer s.change()()
	if strings.HasPrefix(emoji, "⏹") {
		emoji = "⏹\uFE0F"
		if s.opts.BareStopEmoji {
			emoji = "⏹"
		}
	}
	m, u := s.message(on), s.user(from)
	event := object{"user_id": str(u.id), "channel_id": str(m.in.id), "message_id": str(m.id), "emoji": object{"id": nil, "name": emoji}}
	intent := intentDirectReactions
	if m.in.kind != dmChannel {
		intent, event["guild_id"], event["member"] = intentGuildReactions, str(s.guild), u.member(true)
	}
	s.raise("MESSAGE_REACTION_ADD", intent, event)
}

// Redeliver implements [simtest.Chat].
func (s *Sim) Redeliver(id ids.Message) {
	defer s.change()()
	s.raiseMessage("MESSAGE_CREATE", s.message(id))
}

// Archive archives a thread, as time does. With lock, a moderator has also locked it.
func (s *Sim) Archive(thread ids.Thread, lock bool) {
	defer s.change()()
	c := s.channel(last(thread))
	c.archived, c.locked = true, lock
	s.raise("THREAD_UPDATE", intentGuilds, s.channelJSON(c))
}

// DeleteThread deletes a thread and leaves the message that it hung from.
func (s *Sim) DeleteThread(thread ids.Thread) {
	defer s.change()()
	s.raise("THREAD_DELETE", intentGuilds, s.channelJSON(s.channel(last(thread))))
	delete(s.channels, last(thread))
}

// DeleteMessage deletes anyone's message.
func (s *Sim) DeleteMessage(id ids.Message) {
	defer s.change()()
	s.message(id).remove()
}

func (m *message) remove() {
	m.in.messages = slices.DeleteFunc(m.in.messages, func(other *message) bool { return other == m })
}

// starter returns the message in the parent channel that a thread hangs from, or nil.
func (s *Sim) starter(thread ids.Thread) *message {
	if parts := strings.Split(string(thread), "/"); len(parts) == 3 && s.channels[num(parts[1])] != nil {
		return s.channels[num(parts[1])].find(last(thread))
	}
	return nil
}

// The look-ups below fail the test, whose mistake it is to name what is not there.

func (s *Sim) user(id ids.User) *user { return must(s, s.users[last(id)], "user "+string(id)) }

func (s *Sim) channel(id uint64) *channel { return must(s, s.channels[id], "channel "+str(id)) }

func (s *Sim) message(id ids.Message) *message {
	return must(s, s.channelOf(id).find(last(id)), "message "+string(id))
}

func (s *Sim) channelOf(id ids.Message) *channel {
	in, _, _ := strings.Cut(string(id), "/")
	return s.channel(last(in))
}

func must[T any](s *Sim, found *T, what string) *T {
	if found == nil {
		s.t.Fatalf("discordsim: there is no %s", what)
	}
	return found
}
