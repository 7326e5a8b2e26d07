package discordsim

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

type user struct {
	id    uint64
	name  string
	bot   bool
	roles []string
	dm    *channel
	form  *modal
}

func (s *Sim) addUser(name string, bot bool) *user {
	u := &user{id: s.newID(), name: name, bot: bot, roles: []string{}}
	s.users[u.id] = u
	return u
}

func (u *user) json() object {
	return object{"id": str(u.id), "username": strings.ToLower(u.name), "global_name": u.name, "discriminator": "0", "avatar": nil, "bot": u.bot}
}

func (u *user) member(withUser bool) object {
	m := object{"nick": nil, "roles": u.roles, "flags": 0, "joined_at": "2026-01-01T00:00:00Z"}
	if withUser {
		m["user"] = u.json()
	}
	return m
}

const (
	textChannel  = 0
	dmChannel    = 1
	voiceChannel = 2
	publicThread = 11
	forumChannel = 15
)

type channel struct {
	id       uint64
	kind     int
	name     string
	parent   *channel // of a thread
	owner    *user    // of a thread
	messages []*message
	lastID   uint64

	archived, locked bool
	denied           Permission
}

func (s *Sim) addChannel(c *channel) *channel {
	s.channels[c.id] = c
	if c.parent != nil {
		s.raise("THREAD_CREATE", intentGuilds, s.channelJSON(c))
	} else if c.kind != dmChannel {
		s.raise("CHANNEL_CREATE", intentGuilds, s.channelJSON(c))
	}
	return c
}

// sorted lists the channels, threads and DMs, oldest first.
func (s *Sim) sorted() (all []*channel) {
	for _, id := range slices.Sorted(maps.Keys(s.channels)) {
		all = append(all, s.channels[id])
	}
	return all
}

func (c *channel) denies(p Permission) bool {
	return c.denied&p != 0 || c.parent != nil && c.parent.denies(p)
}

func (c *channel) find(id uint64) *message {
	if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.id == id }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

func (s *Sim) channelJSON(c *channel) object {
	o := object{"id": str(c.id), "type": c.kind, "last_message_id": nil}
	if c.lastID != 0 {
		o["last_message_id"] = str(c.lastID)
	}
	if c.kind != dmChannel {
		// A channel's parent is its category, which is no thread's business.
		o["guild_id"], o["name"], o["parent_id"] = str(s.guild), c.name, str(s.guild+1<<22)
	}
	if c.parent != nil {
		o["parent_id"], o["thread_metadata"] = str(c.parent.id), object{"archived": c.archived, "locked": c.locked}
		o["owner_id"] = str(c.owner.id)
	} else if c.kind != dmChannel {
		o["permission_overwrites"] = s.overwrites(c)
	}
	return o
}

const (
	renamedMessage = 4
	replyMessage   = 19
	starterMessage = 21

	suppressEmbeds = 1 << 2
	ephemeral      = 1 << 6
)

type message struct {
	id         uint64
	kind       int
	in         *channel
	author     *user
	content    string
	components []component
	flags      int
	replyTo    *message
	pingsReply bool
	nonce      string
	made       time.Time
	extra      object
	files      []uint64
	edits      int
}

func (m *message) ID() ids.Message { return ids.Message(fmt.Sprintf("discord:%d/%d", m.in.id, m.id)) }

func (s *Sim) sent(m *message) simtest.Sent {
	switch {
	case m.in.kind == dmChannel:
		return simtest.Sent{ID: m.ID(), Thread: ids.Thread(fmt.Sprintf("discord:0/%d/%[1]d", m.in.id))}
	case m.in.parent != nil:
		return simtest.Sent{ID: m.ID(), Thread: s.threadID(m.in.parent.id, m.in.id)}
	default:
		return simtest.Sent{ID: m.ID(), Thread: s.threadID(m.in.id, m.id)}
	}
}

// add puts a message in its channel, which brings an archived thread back, and raises its event.
func (s *Sim) add(m *message) *message {
	if m.id == 0 {
		m.id = s.newID()
	}
	m.made = time.Now()
	m.in.messages, m.in.lastID = append(m.in.messages, m), m.id
	if m.in.archived {
		m.in.archived = false
		s.raise("THREAD_UPDATE", intentGuilds, s.channelJSON(m.in))
	}
	s.raiseMessage("MESSAGE_CREATE", m)
	return m
}

var (
	userToken = regexp.MustCompile(`<@!?(\d+)>`)
	roleToken = regexp.MustCompile(`<@&(\d+)>`)
)

func tokens(pattern *regexp.Regexp, text string) []string {
	found := []string{}
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(found, match[1]) {
			found = append(found, match[1])
		}
	}
	return found
}

// messageJSON is a message as a fetch returns it: with no guild, member or nonce.
func (s *Sim) messageJSON(m *message, contentIntent bool) object {
	mentioned := tokens(userToken, m.content)
	if m.pingsReply {
		mentioned = append(mentioned, str(m.replyTo.author.id))
	}
	mentions := []object{}
	for _, id := range mentioned {
		if u := s.users[num(id)]; u != nil {
			mentions = append(mentions, u.json())
		}
	}
	o := object{
		"id": str(m.id), "type": m.kind, "channel_id": str(m.in.id), "author": m.author.json(), "flags": m.flags,
		"timestamp": m.made.UTC().Format(time.RFC3339Nano), "mentions": mentions, "mention_roles": tokens(roleToken, m.content),
		"content": "", "attachments": []object{}, "components": []component{}, "embeds": []object{},
	}
	if contentIntent || m.in.kind == dmChannel || m.author == s.bot || slices.Contains(mentioned, str(s.bot.id)) {
		o["content"], o["components"] = m.content, append([]component{}, m.components...)
		o["attachments"] = s.attachmentsJSON(m)
		maps.Copy(o, m.extra)
	}
	if m.replyTo != nil {
		o["message_reference"] = object{"channel_id": str(m.in.id), "message_id": str(m.replyTo.id)}
		parent := *m.replyTo
		parent.replyTo, parent.pingsReply = nil, false
		o["referenced_message"] = s.messageJSON(&parent, contentIntent)
	}
	return o
}

func (s *Sim) raiseMessage(event string, m *message) {
	intent := intentGuildMessages
	if m.in.kind == dmChannel {
		intent = intentDirectMessages
	}
	for _, session := range s.audience(intent) {
		o := s.messageJSON(m, session.intents&intentMessageContent != 0)
		if m.in.kind != dmChannel {
			o["guild_id"], o["member"] = str(s.guild), m.author.member(false)
		}
		if m.nonce != "" {
			o["nonce"] = m.nonce
		}
		session.dispatch(event, o)
	}
}

func (s *Sim) roleJSON(id uint64) object {
	o := object{"id": str(id), "name": s.roles[id], "managed": id == s.botRole}
	if id == s.botRole {
		o["tags"] = object{"bot_id": str(s.bot.id)}
	}
	return o
}

// guildJSON leaves out archived threads, and the guild's id on its channels.
func (s *Sim) guildJSON() object {
	roles, channels, threads := []object{}, []object{}, []object{}
	for id := range s.roles {
		roles = append(roles, s.roleJSON(id))
	}
	for _, c := range s.sorted() {
		switch o := s.channelJSON(c); {
		case c.kind == dmChannel, c.archived:
		case c.parent != nil:
			threads = append(threads, o)
		default:
			delete(o, "guild_id")
			channels = append(channels, o)
		}
	}
	return object{"id": str(s.guild), "name": "simulated", "roles": roles, "channels": channels, "threads": threads}
}
