package discordsim

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
	"unicode/utf16"
)

// threadWrite is the body that starts or changes a thread.
type threadWrite struct {
	Name    string
	Minutes int `json:"auto_archive_duration"`
	Message json.RawMessage
}

func (s *Sim) readThreadWrite(r *request) (w threadWrite, refusal *answer) {
	switch err := json.Unmarshal(r.payload, &w); {
	case err != nil || !slices.Contains([]int{0, 60, 1440, 4320, 10080}, w.Minutes):
		return w, new(s.invalid(r, "%s", r.payload))
	case !fits(w.Name, 100), !s.opts.NamesInCodePoints && len(utf16.Encode([]rune(w.Name))) > 100:
		return w, new(s.invalid(r, "the name %q is empty or too long", w.Name))
	}
	return w, nil
}

func (s *Sim) startThread(r *request) answer {
	w, refusal := s.readThreadWrite(r)
	switch {
	case refusal != nil:
		return *refusal
	case w.Message != nil:
		return s.invalid(r, "a thread that hangs from a message brings another")
	case r.channel.kind != textChannel:
		return failure(http.StatusBadRequest, 50024, "Cannot execute action on this channel type")
	case r.channel.denies(StartThreads):
		return noPermission
	case s.channels[r.message.id] != nil:
		return failure(http.StatusBadRequest, 160004, "A thread has already been created for this message")
	}
	return answer{http.StatusCreated, s.channelJSON(s.hangThread(r.message, s.bot, w.Name))}
}

func (s *Sim) hangThread(from *message, by *user, name string) *channel {
	thread := s.addChannel(&channel{id: from.id, kind: publicThread, name: name, parent: from.in, owner: by})
	s.add(&message{in: thread, kind: starterMessage, author: by})
	return thread
}

func (s *Sim) startPost(r *request) answer {
	w, refusal := s.readThreadWrite(r)
	switch {
	case refusal != nil:
		return *refusal
	case r.channel.kind != forumChannel || w.Message == nil:
		return s.invalid(r, "a post outside a forum, or with no message")
	case r.channel.denies(Send):
		return noPermission
	}
	m := &message{author: s.bot}
	shown, refusal := s.show(r, w.Message, m)
	if refusal != nil {
		return *refusal
	}
	s.notify(shown, m)
	return answer{http.StatusCreated, s.channelJSON(s.addPost(r.channel, w.Name, m).in)}
}

// addPost starts a thread in a forum, with m inside it under the same id.
func (s *Sim) addPost(forum *channel, title string, m *message) *message {
	m.id = s.newID()
	m.in = s.addChannel(&channel{id: m.id, kind: publicThread, name: title, parent: forum, owner: m.author})
	forum.lastID = m.id
	return s.add(m)
}

// rename has a limit of its own, which no header announces and no option lifts.
func (s *Sim) rename(r *request) answer {
	w, refusal := s.readThreadWrite(r)
	c := r.channel
	switch {
	case refusal != nil:
		return *refusal
	case c.owner != s.bot:
		s.violate("rename: %q is not the bot's own thread", c.name)
		return noPermission
	case c.locked:
		return threadLocked
	case c.archived:
		return threadArchived
	}
	if left, wait := s.count("rename"+str(c.id), 2, 10*time.Minute); left < 0 {
		return s.tooMany(r, wait, false)
	}
	c.name = w.Name
	s.raise("THREAD_UPDATE", intentGuilds, s.channelJSON(c))
	s.add(&message{in: c, kind: renamedMessage, author: s.bot, content: c.name})
	return ok(s.channelJSON(c))
}
