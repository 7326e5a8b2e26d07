package discordsim

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// Threads implements [simtest.Chat].
func (s *Sim) Threads(in ids.Channel) (threads []ids.Thread) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.sorted() {
		if id := s.threadID(last(in), c.id); c.parent != nil && c.parent.id == last(in) && len(s.posts(id)) > 0 {
			threads = append(threads, id)
		}
	}
	return threads
}

// ThreadName is "" for a thread that does not exist.
func (s *Sim) ThreadName(thread ids.Thread) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.channels[last(thread)]; c != nil {
		return c.name
	}
	return ""
}

// Posts implements [simtest.Chat]. It includes the message that the thread hangs
// from if that is the bot's, and leaves the bot's plain replies to [Sim.Private].
func (s *Sim) Posts(in ids.Thread) []simtest.Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.posts(in)
}

func (s *Sim) posts(in ids.Thread) (posts []simtest.Post) {
	var messages []*message
	if starter := s.starter(in); starter != nil {
		messages = append(messages, starter)
	}
	if c := s.channels[last(in)]; c != nil {
		messages = append(messages, c.messages...)
	}
	for _, m := range messages {
		if m.author != s.bot || m.kind != 0 {
			continue
		}
		post := simtest.Post{ID: m.ID(), Edits: m.edits}
		post.Body, post.Notes = s.read(m.content)
		post.Menus, post.Buttons = m.controls()
		for _, id := range m.files {
			post.FileName, post.File = s.attached[id].Name, s.attached[id].Content
		}
		posts = append(posts, post)
	}
	return posts
}

var (
	onlyMentions = regexp.MustCompile(`^(<@\d+> ?)+$`)
	opensBlock   = regexp.MustCompile(`^\s*(>|[-*] |\d+\. )`)
	// inlineMarkup is an escape, a link in angle brackets, or a marker that does not show.
	inlineMarkup = regexp.MustCompile(`\\([^0-9A-Za-z\s])|<(https?://[^\s>]+)>|\*\*|__|~~|\|\||` + "`|\u200b")
)

// read splits content as Discord's client would: a line is subtext unless code, a
// quote or a list has taken it in. A line of nothing but mentions is no note.
func (s *Sim) read(content string) (body string, notes []string) {
	var (
		lines                  []string
		code, quoted, attached bool
	)
	for line := range strings.SplitSeq(content, "\n") {
		if note, ok := strings.CutPrefix(line, "-# "); ok && !code && !quoted && !attached {
			if !onlyMentions.MatchString(note) {
				notes = append(notes, inlineMarkup.ReplaceAllString(note, "$1$2"))
			}
			continue
		}
		lines = append(lines, line)
		quoted = quoted || !code && strings.HasPrefix(line, ">>> ")
		code = code != (strings.Count(line, "```")%2 == 1)
		attached = !s.opts.BlocksEndAtLine && line != "" && (attached || !code && opensBlock.MatchString(line))
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n"), notes
}

// Private implements [simtest.Chat]: ephemeral replies, and the bot's plain
// replies to the person's messages or that start with a mention of them.
func (s *Sim) Private(to ids.User) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.private[last(to)])
}

// Pings implements [simtest.Chat].
func (s *Sim) Pings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pings)
}

// Calls implements [simtest.Chat]. The kinds of its own are "download" and those that [Sim.Fail] lists.
func (s *Sim) Calls() []simtest.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Sightings implements [simtest.Chat].
func (s *Sim) Sightings() []simtest.Sighting {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sightings)
}

// Violations implements [simtest.Chat].
func (s *Sim) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := slices.Clone(s.violations)
	for _, i := range s.interactions {
		if i.heard && !i.tried && time.Since(i.made) > callbackTime {
			found = append(found, "an interaction got no callback in time")
		}
	}
	return found
}

// Unanswered counts the commands and clicks that show as loading, thinking or failed.
func (s *Sim) Unanswered() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.interactions {
		if !i.acked || i.thinking {
			n++
		}
	}
	return n
}
