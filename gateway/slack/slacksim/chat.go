package slacksim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"chatbot/gateway/simtest"
)

const maxText = 4000

var eventType = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// writable finds a channel that the bot may write in, or the reason why not.
func (s *Sim) writable(id string) (c *channel, code string) {
	switch c = s.channels[id]; {
	case !c.visible():
		return nil, "channel_not_found"
	case c.archived:
		return nil, "is_archived"
	case !c.member:
		return nil, "not_in_channel"
	}
	return c, ""
}

// compose starts a message of ours in the channel and thread of a request.
func (s *Sim) compose(r *request, channelArg string) (m *message, code string) {
	c, code := s.writable(r.arg(channelArg))
	if code != "" {
		return nil, code
	}
	m = &message{in: c, from: s.users[BotUser]}
	parent := r.arg("thread_ts")
	switch root := c.root(parent); {
	case parent == "":
	case root != nil:
		if m.threadTS = root.ts; root.ts != parent {
			s.violate("%s: thread_ts names a reply, not its root", r.method)
		}
	case s.opts.RefusesOrphans:
		return nil, "cannot_reply_to_message"
	}
	return m, ""
}

func (s *Sim) postMessage(r *request) response {
	m, code := s.compose(r, "channel")
	if code != "" {
		return refusal(code)
	}
	c, bad := s.readContent(r.args)
	if bad != nil {
		return s.reject(r, bad.code, bad.why)
	}
	if utf8.RuneCountInString(c.text) > maxText {
		s.violate("%s: text long enough to be split or cut", r.method)
	}
	if bad := m.stamp(r); bad != nil {
		return s.reject(r, bad.code, bad.why)
	}
	s.checkUnfurl(r.method, r.args, c)
	s.show(m, c)
	s.publish(m)
	return success(object{"channel": m.in.id, "ts": m.ts, "message": s.wire(m)})
}

// stamp gives a post the metadata of a request. With none, it keeps its own.
func (m *message) stamp(r *request) *flaw {
	raw := r.arg("metadata")
	if raw == "" {
		return nil
	}
	var meta struct {
		Type    string                     `json:"event_type"`
		Payload map[string]json.RawMessage `json:"event_payload"`
	}
	if json.Unmarshal([]byte(raw), &meta) != nil || !eventType.MatchString(meta.Type) || meta.Payload == nil {
		return &flaw{"invalid_metadata_format", raw}
	}
	m.metadata = json.RawMessage(raw)
	return nil
}

// show gives a post its content, and notifies those whom it newly mentions.
func (s *Sim) show(m *message, c content) {
	m.text, m.blocks, m.rawBlocks = c.text, c.blocks, c.raw
	body, _, _ := render(c.blocks)
	s.sightings = append(s.sightings, simtest.Sighting{Text: body, At: time.Now()})
	for _, who := range s.mentioned(c) {
		if !slices.Contains(m.pinged, who) {
			m.pinged, s.pings = append(m.pinged, who), append(s.pings, who)
		}
	}
}

// own finds the post of ours that a request names.
func (s *Sim) own(r *request, notOurs string) (m *message, code string) {
	c, code := s.writable(r.arg("channel"))
	if code != "" {
		return nil, code
	}
	switch m = c.find(r.arg("ts")); {
	case m == nil || m.deleted:
		return nil, "message_not_found"
	case !m.ours():
		return nil, notOurs
	}
	return m, ""
}

func (s *Sim) update(r *request) response {
	m, code := s.own(r, "cant_update_message")
	if code != "" {
		return refusal(code)
	}
	if s.live(m) {
		return s.reject(r, "streaming_state_conflict", "the stream has not ended")
	}
	c, bad := s.readContent(r.args)
	if bad != nil {
		return s.reject(r, bad.code, bad.why)
	}
	tooLong := len(c.text) > maxText
	if s.opts.TextInRunes {
		tooLong = len(c.blocks) == 0 && utf8.RuneCountInString(c.text) > maxText
	}
	if tooLong {
		return s.reject(r, "msg_too_long", "text over 4,000")
	}
	if !s.opts.EditsNeverUnfurl && address.MatchString(c.text) {
		s.violate("%s: a link in text, which no flag keeps from unfurling", r.method)
	}
	previous := s.wire(m)
	if bad := m.stamp(r); bad != nil {
		return s.reject(r, bad.code, bad.why)
	}
	s.show(m, c)
	m.edits++
	s.raise(s.changedEvent(m, previous))
	return success(object{"channel": m.in.id, "ts": m.ts, "text": m.text, "message": s.wire(m)})
}

func (s *Sim) deleteMessage(r *request) response {
	m, code := s.own(r, "cant_delete_message")
	if code != "" {
		return refusal(code)
	}
	if s.live(m) && !s.opts.DeletesLiveStreams {
		return s.reject(r, "streaming_state_conflict", "the stream has not ended")
	}
	s.remove(m)
	return success(object{"channel": m.in.id, "ts": m.ts})
}

func (s *Sim) postEphemeral(r *request) response {
	in, code := s.writable(r.arg("channel"))
	if code != "" {
		return refusal(code)
	}
	to := s.users[r.arg("user")]
	if to == nil || in.kind == direct && to.dm != in {
		return refusal("user_not_in_channel")
	}
	c, bad := s.readContent(r.args)
	if bad != nil {
		return s.reject(r, bad.code, bad.why)
	}
	threadTS := r.arg("thread_ts")
	if root := in.find(threadTS); threadTS != "" && (root == nil || !root.hasReplies) {
		s.violate("%s: nobody sees it, in a thread that has no replies", r.method)
	} else {
		s.checkUnfurl(r.method, r.args, c)
		s.whisper(to.id, threadTS, c)
	}
	return success(object{"message_ts": s.newTS()})
}

func (s *Sim) whisper(to, threadTS string, c content) {
	body, notes, _ := render(c.blocks)
	text := strings.Join(append(notes, cmp.Or(body, c.text)), "\n")
	s.private[to] = append(s.private[to], Ephemeral{Text: text, ThreadTS: threadTS})
}

// responseURL answers one command or click.
type responseURL struct {
	user    string
	clicked *message
	uses    int
	expires time.Time
}

func (s *Sim) newResponseURL(user string, clicked *message) string {
	path := "/commands/" + teamID + "/" + s.newID("secret-response-")
	s.responses[path] = &responseURL{user: user, clicked: clicked, expires: time.Now().Add(30 * time.Minute)}
	return "https://hooks.slack.com" + path
}

func (s *Sim) responseRoute(r *request) func(*request) response {
	r.method = "response_url"
	return func(r *request) response {
		to := s.responses[r.URL.Path]
		if to == nil || to.uses == 5 || time.Now().After(to.expires) {
			s.violate("response_url: unknown, spent or expired")
			return response{status: http.StatusNotFound, text: "used_url"}
		}
		to.uses++
		if !s.respond(to, r.body) {
			return response{status: http.StatusInternalServerError}
		}
		return response{status: http.StatusOK, text: "ok"}
	}
}

// respond shows what came through a response URL or in an ack.
func (s *Sim) respond(to *responseURL, body []byte) bool {
	args := jsonArguments(body)
	c, bad := s.readContent(args)
	switch {
	case bad != nil:
		s.violate("response: %s: %s", bad.code, bad.why)
	case args.Has("markdown_text"),
		!s.opts.MarkdownInResponses && slices.ContainsFunc(c.blocks, func(b block) bool { return b.Type == "markdown" }):
		s.violate("response: Markdown is not taken here")
	case args.Get("response_type") == "in_channel":
		s.violate("response: shown to the whole channel")
	case to.clicked != nil && args.Get("replace_original") != "false":
		s.violate("response: replaces the post that was clicked")
	default:
		s.checkUnfurl("response", args, c)
		s.whisper(to.user, args.Get("thread_ts"), c)
		return true
	}
	return false
}
