package slacksim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"chatbot/internal/ids"
)

const idPrefix = "slack:"

type user struct {
	id, name, team string
	botID          string
	guest          bool
	dm             *channel // with the bot
	form           *modal   // that is open
}

// kind is the word by which scopes and events name a type of conversation.
type kind string

const (
	public  kind = "channels"
	private kind = "groups"
	direct  kind = "im"
)

type channel struct {
	id, name                 string
	kind                     kind
	member, shared, archived bool
	messages                 []*message // by ts
}

type message struct {
	in           *channel
	from         *user
	ts, threadTS string
	subtype      string
	text         string
	files        []file
	attachments  []object
	blocks       []block
	rawBlocks    []json.RawMessage
	metadata     json.RawMessage
	edits        int
	stream       *stream // if it began as one
	hasReplies   bool
	deleted      bool
	picks        map[[2]string]string // the label that a menu shows, by its control's key
	pinged       []string
	events       []raised // for Redeliver
}

// AddUser makes a full member of the workspace.
func (s *Sim) AddUser(name string) ids.User { return s.addUser(user{name: name, team: teamID}) }

// AddGuest makes a guest of the workspace.
func (s *Sim) AddGuest(name string) ids.User {
	return s.addUser(user{name: name, team: teamID, guest: true})
}

// AddExternal makes a member of another organisation.
func (s *Sim) AddExternal(name string) ids.User { return s.addUser(user{name: name, team: "T0AWAY"}) }

// AddBot makes another app's bot user.
func (s *Sim) AddBot(name string) ids.User {
	return s.addUser(user{name: name, team: teamID, botID: "B"})
}

func (s *Sim) addUser(u user) ids.User {
	defer s.change()()
	u.id = s.newID("U")
	if u.botID != "" {
		u.botID = s.newID("B")
	}
	s.users[u.id] = &u
	return ids.User(idPrefix + u.id)
}

// AddGroup makes a user group.
func (s *Sim) AddGroup(members ...ids.User) ids.Group {
	defer s.change()()
	id := s.newID("S")
	s.groups[id] = []string{}
	for _, member := range members {
		s.groups[id] = append(s.groups[id], s.user(member).id)
	}
	return ids.Group(idPrefix + id)
}

// AddChannel makes a public channel that the bot is in.
func (s *Sim) AddChannel(name string) ids.Channel {
	return s.AddChannelWith(name, ChannelOptions{})
}

// ChannelOptions describe a channel other than a public one that the bot is in.
type ChannelOptions struct {
	Private    bool
	Shared     bool // with another organisation
	WithoutBot bool
}

// AddChannelWith makes any channel.
func (s *Sim) AddChannelWith(name string, opts ChannelOptions) ids.Channel {
	defer s.change()()
	c := &channel{name: name, kind: public, member: !opts.WithoutBot, shared: opts.Shared}
	if opts.Private {
		c.kind = private
	}
	return s.addChannel("C", c).ref()
}

// DMChannel is a person's DM with the bot.
func (s *Sim) DMChannel(with ids.User) ids.Channel {
	defer s.change()()
	u := s.user(with)
	if u.dm == nil {
		u.dm = s.addChannel("D", &channel{kind: direct, member: true})
	}
	return u.dm.ref()
}

// AddOthersDM makes a DM between two people, which the bot cannot see.
func (s *Sim) AddOthersDM() ids.Channel {
	defer s.change()()
	return s.addChannel("D", &channel{kind: direct}).ref()
}

func (s *Sim) addChannel(prefix string, c *channel) *channel {
	c.id = s.newID(prefix)
	s.channels[c.id] = c
	return c
}

// Invite adds the bot to a channel.
func (s *Sim) Invite(to ids.Channel) {
	defer s.change()()
	s.channel(string(to)).member = true
}

// Archive closes a channel to all writes.
func (s *Sim) Archive(c ids.Channel) {
	defer s.change()()
	s.channel(string(c)).archived = true
}

// Revoke ends BotToken, or AppToken and its sockets.
func (s *Sim) Revoke(token string) {
	done := s.change()
	s.revoked[token] = true
	done()
	if token == AppToken {
		s.DropSockets()
	}
}

// Reissue makes a revoked token good again, in place of the new one that an operator would fetch.
func (s *Sim) Reissue(token string) {
	defer s.change()()
	delete(s.revoked, token)
}

// The look-ups below take ids from a test, and panic at its mistakes.

func (s *Sim) user(id ids.User) *user {
	return must(s.users[strings.TrimPrefix(string(id), idPrefix)], string(id))
}

// channel takes the id of a channel, or of a thread or message in it.
func (s *Sim) channel(id string) *channel {
	name, _ := split(id)
	return must(s.channels[name], id)
}

// message finds deleted ones too.
func (s *Sim) message(id ids.Message) *message {
	_, ts := split(string(id))
	return must(s.channel(string(id)).find(ts), string(id))
}

func must[T any](found *T, id string) *T {
	if found == nil {
		panic("slacksim: there is no " + id)
	}
	return found
}

func split(id string) (channel, ts string) {
	channel, ts, _ = strings.Cut(strings.TrimPrefix(id, idPrefix), ":")
	return channel, ts
}

func (c *channel) ref() ids.Channel { return ids.Channel(idPrefix + c.id) }

func (c *channel) visible() bool { return c != nil && (c.member || c.kind == public) }

func (c *channel) position(ts string) (int, bool) {
	return slices.BinarySearchFunc(c.messages, micros(ts), func(m *message, at int64) int { return cmp.Compare(micros(m.ts), at) })
}

func (c *channel) find(ts string) *message {
	if i, ok := c.position(ts); ok && c.messages[i].ts == ts {
		return c.messages[i]
	}
	return nil
}

// root is the first message of the thread that holds ts, or nil. A deleted one
// lasts only if it has replies.
func (c *channel) root(ts string) *message {
	m := c.find(ts)
	if m != nil && m.threadTS != "" {
		m = c.find(m.threadTS)
	}
	if m == nil || m.deleted && !m.hasReplies {
		return nil
	}
	return m
}

// store puts a message in its channel, giving it a ts if it has none.
func (s *Sim) store(m *message) {
	if m.ts == "" {
		m.ts = s.newTS()
	}
	i, _ := m.in.position(m.ts)
	m.in.messages = slices.Insert(m.in.messages, i, m)
	if root := m.in.find(m.threadTS); root != nil {
		root.hasReplies = true
	}
}

func (s *Sim) newTS() string {
	s.lastTS = max(s.lastTS+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}

func micros(ts string) int64 {
	seconds, fraction, _ := strings.Cut(ts, ".")
	n, _ := strconv.ParseInt(seconds+(fraction + "000000")[:6], 10, 64)
	return n
}

func (m *message) id() ids.Message { return ids.Message(idPrefix + m.in.id + ":" + m.ts) }

// thread is where the adapter reports a message to be.
func (m *message) thread() ids.Thread {
	if m.in.kind == direct && m.threadTS == "" {
		return ids.Thread(m.in.ref())
	}
	return ids.Thread(idPrefix + m.in.id + ":" + cmp.Or(m.threadTS, m.ts))
}

func (m *message) ours() bool { return m.from.id == BotUser }

// wire is a message as events and the Web API show it.
func (s *Sim) wire(m *message) object {
	if m.deleted {
		return object{"type": "message", "subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted.", "ts": m.ts, "thread_ts": m.ts}
	}
	w := object{"type": "message", "user": m.from.id, "team": m.from.team, "text": m.text, "ts": m.ts}
	if m.threadTS != "" || m.hasReplies {
		w["thread_ts"] = cmp.Or(m.threadTS, m.ts)
	}
	if root := m.in.root(m.threadTS); m.threadTS != "" && root != nil {
		w["parent_user_id"] = root.from.id
	}
	if m.subtype != "" {
		w["subtype"] = m.subtype
	}
	if m.from.botID != "" {
		w["bot_id"] = m.from.botID
	} else {
		w["client_msg_id"] = "client-" + m.ts
	}
	if len(m.rawBlocks) > 0 {
		w["blocks"] = s.readBack(m)
	}
	if len(m.attachments) > 0 {
		w["attachments"] = m.attachments
	}
	var files []object
	for _, f := range m.files {
		shown := f.wire()
		if m.in.shared {
			shown = object{"id": f.id, "mode": "file_access", "file_access": "check_file_info"}
		}
		files = append(files, shown)
	}
	if files != nil {
		w["files"] = files
	}
	return w
}
