package discord

import (
	"cmp"
	"slices"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
)

// These are the parts of Discord's objects that we read. What they leave out
// cannot fail to decode.

type user struct {
	ID         snowflake
	Username   string
	GlobalName string `json:"global_name"`
	Bot        bool
	// Member is set on those whom a message mentions.
	Member *member
}

// person names u as a guild sees them. The member is nil where there is none.
func (u user) person(m *member) gateway.Person {
	shown := cmp.Or(u.GlobalName, u.Username)
	if m != nil {
		shown = cmp.Or(m.Nick, shown)
	}
	return gateway.Person{ID: userID(u.ID), Name: shown, Bot: u.Bot}
}

type member struct {
	User  user // missing where the event names the user elsewhere
	Nick  string
	Roles []snowflake
	Flags int
}

const memberIsGuest = 1 << 4

type role struct {
	ID   snowflake
	Name string
	Tags struct {
		Bot snowflake `json:"bot_id"`
	}
}

type guild struct {
	ID          snowflake
	Unavailable bool
	Roles       []role
	Channels    []channel
	Threads     []channel
}

type channel struct {
	ID     snowflake
	Type   discordgo.ChannelType
	Guild  snowflake `json:"guild_id"`
	Parent snowflake `json:"parent_id"`
	Owner  snowflake `json:"owner_id"` // of a thread
	Name   string
	Last   snowflake `json:"last_message_id"`
}

const channelTypeMedia discordgo.ChannelType = 16

func (c channel) isThread() bool { return (&discordgo.Channel{Type: c.Type}).IsThread() }

// isForum reports whether the channel holds only threads, each with its starter inside.
func (c channel) isForum() bool {
	return c.Type == discordgo.ChannelTypeGuildForum || c.Type == channelTypeMedia
}

// startsThreads reports whether a thread can hang from a message in the channel.
func (c channel) startsThreads() bool {
	return c.Type == discordgo.ChannelTypeGuildText || c.Type == discordgo.ChannelTypeGuildNews
}

// threadOf returns the conversation of a message in c: c itself if it is a thread
// or a DM, or else the thread that hangs from the message, now or later.
func (c channel) threadOf(message snowflake) thread {
	switch {
	case c.Guild == 0:
		return thread{0, c.ID, c.ID}
	case c.isThread():
		return thread{c.Guild, c.Parent, c.ID}
	default:
		return thread{c.Guild, c.ID, message}
	}
}

func (c channel) origin(from gateway.Person) gateway.Origin {
	t := c.threadOf(0)
	return gateway.Origin{From: from, Channel: channelID(t.parent), Direct: t.direct(), Secluded: c.Type == discordgo.ChannelTypeGuildPrivateThread}
}

// place is where an event happened. Guild is zero in a DM, and in a fetched message.
type place struct {
	Channel snowflake `json:"channel_id"`
	Guild   snowflake `json:"guild_id"`
}

type message struct {
	place
	ID          snowflake
	Type        discordgo.MessageType
	Author      user
	Member      *member
	Webhook     snowflake `json:"webhook_id"`
	Content     string
	Mentions    []user
	Roles       []snowflake `json:"mention_roles"`
	Attachments []attachment
	Forwarded   []struct{ Message message } `json:"message_snapshots"`
}

type attachment struct {
	ID       snowflake
	Filename string
	MIME     string `json:"content_type"`
	Size     int64
	URL      string // signed, and good for about a day
}

// files lists what is attached to m, and to the messages that it forwards.
func (m message) files() []attachment {
	all := slices.Clone(m.Attachments)
	for _, f := range m.Forwarded {
		all = append(all, f.Message.Attachments...)
	}
	return all
}

// written tells what somebody wrote from Discord's own notices.
func (m message) written() bool {
	return m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply
}

func (m message) from() gateway.Person {
	from := m.Author.person(m.Member)
	from.Bot = from.Bot || m.Webhook != 0
	return from
}

type reaction struct {
	place
	User    snowflake `json:"user_id"`
	Message snowflake `json:"message_id"`
	Member  *member
	Emoji   struct {
		ID   snowflake
		Name string
	}
}

type interaction struct {
	place
	ID      snowflake
	Type    discordgo.InteractionType
	Token   string
	In      channel `json:"channel"`
	Member  *member // in a guild
	User    user    // in a DM
	Message struct{ ID snowflake }
	Data    struct {
		Name     string
		CustomID string                            `json:"custom_id"`
		Values   []string                          // picked from a menu
		Fields   []struct{ Component filledInput } `json:"components"`
		Options  []struct {
			Name    string
			Options []struct{ Value string }
		}
		Resolved struct {
			Users   map[snowflake]user
			Members map[snowflake]*member
		}
	}
}

// filledInput is a text input or a select of a submitted form.
type filledInput struct {
	Value  string
	Values []string
}

func (f filledInput) values() []string {
	if f.Value != "" {
		return []string{f.Value}
	}
	return append([]string(nil), f.Values...)
}
