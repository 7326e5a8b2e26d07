package discordsim

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

const (
	intentGuilds          = 1 << 0
	intentGuildMessages   = 1 << 9
	intentGuildReactions  = 1 << 10
	intentDirectMessages  = 1 << 12
	intentDirectReactions = 1 << 13
	intentMessageContent  = 1 << 15
	// otherPrivileged is members and presences, whose switches are off.
	otherPrivileged = 1<<1 | 1<<8

	dailyIdentifies = 1000
)

// gateway is the state of all sockets.
type gateway struct {
	links    map[*link]bool
	sessions []*session
	refusing bool
	// interrupt is the frame that answers the next identify or resume, if any.
	interrupt           object
	identifies, resumes int
	identifiesLeft      int
}

// session outlives its link, and keeps every event for a resume.
type session struct {
	id      string
	intents int
	events  [][]byte // the one with sequence number n is at n-1
	link    *link
}

func (s *session) listening() bool { return s.link != nil && !s.link.silent }

func (s *session) dispatch(event string, data object) {
	raw, _ := json.Marshal(object{"op": 0, "t": event, "s": len(s.events) + 1, "d": data})
	s.events = append(s.events, raw)
	if s.link != nil {
		s.link.write(raw)
	}
}

// audience returns the sessions that get an event which needs the intent.
func (s *Sim) audience(intent int) []*session {
	all := slices.DeleteFunc(slices.Clone(s.sessions), func(session *session) bool { return session.intents&intent != intent })
	if s.opts.OneSessionHears && intent != intentGuilds && len(all) > 1 {
		return all[len(all)-1:]
	}
	return all
}

func (s *Sim) raise(event string, intent int, data object) {
	for _, session := range s.audience(intent) {
		session.dispatch(event, data)
	}
}

func (s *Sim) getGateway(*request) answer {
	// Raising the concurrency is how a client learns that it may identify sooner.
	concurrency := max(1, s.opts.Speedup)
	if s.opts.Unlimited {
		concurrency = 10_000
	}
	return ok(object{"url": "wss://" + gatewayHost, "shards": 1, "session_start_limit": object{
		"total": dailyIdentifies, "remaining": s.identifiesLeft, "reset_after": time.Hour.Milliseconds(), "max_concurrency": concurrency,
	}})
}

type greeting struct {
	Token      string
	Intents    *int
	Properties object
	Session    string `json:"session_id"`
	Seq        int
}

func (s *Sim) greet(l *link, op int, g greeting) {
	switch {
	case l.session != nil:
		s.violate("a second identify or resume on one socket")
		l.close(4005)
	case s.revoked, strings.TrimPrefix(g.Token, "Bot ") != s.token:
		l.close(4004)
	case s.interrupt != nil:
		l.send(s.interrupt)
		s.interrupt = nil
	case op == 2:
		s.identify(l, g)
	default:
		s.resume(l, g)
	}
}

func (s *Sim) identify(l *link, g greeting) {
	s.identifies++
	if s.identifiesLeft--; s.identifiesLeft <= 0 {
		s.violate("the day's identifies are used up, so Discord has reset the token")
		l.close(4004)
		return
	}
	if g.Intents == nil || g.Properties == nil {
		s.violate("an identify without intents or properties")
		l.close(4013)
		return
	}
	if *g.Intents&otherPrivileged != 0 || *g.Intents&intentMessageContent != 0 && s.opts.NoMessageContent {
		l.close(4014)
		return
	}
	if left, _ := s.count("identify", 1, 5*time.Second); left < 0 && !s.opts.Unlimited {
		l.send(object{"op": 9, "d": false})
		return
	}
	l.session = &session{id: rand.Text(), intents: *g.Intents, link: l}
	s.sessions = append(s.sessions, l.session)
	l.session.dispatch("READY", object{
		"v": 10, "user": s.bot.json(), "session_id": l.session.id, "resume_gateway_url": "wss://" + resumeHost,
		"application": object{"id": str(s.app)}, "guilds": []object{{"id": str(s.guild), "unavailable": true}},
	})
	if *g.Intents&intentGuilds != 0 {
		l.session.dispatch("GUILD_CREATE", s.guildJSON())
	}
}

func (s *Sim) resume(l *link, g greeting) {
	i := slices.IndexFunc(s.sessions, func(session *session) bool { return session.id == g.Session })
	if l.host != resumeHost {
		s.violate("a resume at %s, and not at resume_gateway_url", l.host)
		i = -1
	}
	if i < 0 {
		l.send(object{"op": 9, "d": false})
		return
	}
	session := s.sessions[i]
	if g.Seq < 1 || g.Seq > len(session.events) {
		s.violate("a resume from sequence number %d of %d", g.Seq, len(session.events))
		l.close(4007)
		return
	}
	if session.link != nil {
		session.link.close(0)
	}
	s.resumes++
	l.session, session.link = session, l
	for _, raw := range session.events[g.Seq:] {
		l.write(raw)
	}
	session.dispatch("RESUMED", object{})
}

// Connected implements [simtest.Chat].
func (s *Sim) Connected() bool { return s.Connections() > 0 }

// Connections counts the sessions that are listening.
func (s *Sim) Connections() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		if session.listening() {
			n++
		}
	}
	return n
}

// Handshakes counts the identifies that were sent, and the resumes that succeeded.
func (s *Sim) Handshakes() (identifies, resumes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.identifies, s.resumes
}

// SetIdentifiesLeft sets what remains of the day's allowance.
func (s *Sim) SetIdentifiesLeft(n int) {
	defer s.change()()
	s.identifiesLeft = n
}

// Drop breaks every socket, with no close frame. The sessions can be resumed.
func (s *Sim) Drop() { s.CloseWith(0) }

// DropSessions breaks every socket and forgets every session, so that what
// happens before the next identify is never sent.
func (s *Sim) DropSessions() {
	defer s.change()()
	s.sessions = nil
	for l := range s.links {
		l.close(0)
	}
}

// CloseWith closes every socket with a code.
func (s *Sim) CloseWith(code int) { s.eachLink(func(l *link) { l.close(code) }) }

// Silence makes every open socket a dead link: it stays open, and nothing arrives on it.
func (s *Sim) Silence() { s.eachLink(func(l *link) { l.silent = true }) }

// SendOp sends a frame on every socket, such as op 7, or op 9 with true or false.
func (s *Sim) SendOp(op int, data any) {
	s.eachLink(func(l *link) { l.send(object{"op": op, "d": data}) })
}

// Interrupt answers the next identify or resume with this frame and no other.
func (s *Sim) Interrupt(op int, data any) {
	defer s.change()()
	s.interrupt = object{"op": op, "d": data}
}

// Refuse turns new sockets away, or lets them in again, to make a gap last.
func (s *Sim) Refuse(refuse bool) {
	defer s.change()()
	s.refusing = refuse
}

// Outage makes the guild unavailable while during runs. None of its events are sent.
func (s *Sim) Outage(during func()) {
	done := s.change()
	s.raise("GUILD_DELETE", intentGuilds, object{"id": str(s.guild), "unavailable": true})
	sessions := s.sessions
	s.sessions = nil
	done()
	during()
	defer s.change()()
	s.sessions = append(sessions, s.sessions...)
	s.raise("GUILD_CREATE", intentGuilds, s.guildJSON())
}

func (s *Sim) eachLink(do func(*link)) {
	defer s.change()()
	for l := range s.links {
		do(l)
	}
}
