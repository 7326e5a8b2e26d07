package slacksim

import (
	"cmp"
	"slices"
	"strings"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// Env holds both tokens.
func (*Sim) Env() []string {
	return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken}
}

// Threads lists a channel's threads that the bot has posted in, oldest first.
func (s *Sim) Threads(in ids.Channel) (threads []ids.Thread) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answered := map[ids.Thread]bool{}
	messages := s.channel(string(in)).messages
	for _, m := range messages {
		answered[m.thread()] = answered[m.thread()] || m.ours() && !m.deleted
	}
	for _, m := range messages {
		if answered[m.thread()] {
			threads, answered[m.thread()] = append(threads, m.thread()), false
		}
	}
	return threads
}

// Posts lists what the bot has in a thread, its root included. Mentions that
// stand on a quiet line are in Pings, and in Notes as "@name".
func (s *Sim) Posts(in ids.Thread) (posts []simtest.Post) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.channel(string(in)).messages {
		if m.ours() && !m.deleted && (m.thread() == in || string(m.id()) == string(in)) {
			posts = append(posts, s.seen(m))
		}
	}
	return posts
}

// Latest is the last of [Sim.Posts], at a cost that the others do not add to.
func (s *Sim) Latest(in ids.Thread) simtest.Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range slices.Backward(s.channel(string(in)).messages) {
		if m.ours() && !m.deleted && m.thread() == in {
			return s.seen(m)
		}
	}
	return simtest.Post{}
}

func (s *Sim) seen(m *message) simtest.Post {
	body, notes, controls := render(m.blocks)
	post := simtest.Post{ID: m.id(), Body: body, Edits: m.edits}
	if len(m.blocks) == 0 {
		post.Body = m.text
	}
	for _, note := range notes {
		post.Notes = append(post.Notes, s.onScreen(note))
	}
	for _, c := range controls {
		if c.Type == "button" {
			post.Buttons = append(post.Buttons, simtest.Button{Post: post.ID, Label: s.onScreen(c.Text.Text), Wire: string(marshal(c))})
		} else {
			post.Menus = append(post.Menus, s.seenMenu(m, c))
		}
	}
	for _, f := range m.files {
		post.FileName, post.File = f.name, f.content
	}
	return post
}

func (s *Sim) seenMenu(m *message, c control) simtest.Menu {
	placeholder := cmp.Or(c.Placeholder, &textObject{Text: "Select an item"})
	menu := simtest.Menu{Post: m.id(), Label: s.onScreen(cmp.Or(m.picks[c.key()], placeholder.Text)), Wire: string(marshal(c))}
	for _, o := range c.Options {
		menu.Choices = append(menu.Choices, s.onScreen(o.Text.Text))
	}
	return menu
}

// onScreen shows people by name, and zero-width spaces not at all.
func (s *Sim) onScreen(text string) string {
	text = mentionToken.ReplaceAllStringFunc(text, func(token string) string {
		if u := s.users[mentionToken.FindStringSubmatch(token)[1]]; u != nil {
			return "@" + u.name
		}
		return token
	})
	return strings.ReplaceAll(text, "\u200b", "")
}

func render(blocks []block) (body string, notes []string, controls []control) {
	var paragraphs []string
	for _, b := range blocks {
		switch b.Type {
		case "markdown":
			paragraphs = append(paragraphs, b.markdown)
		case "section":
			paragraphs = append(paragraphs, b.texts[0].Text)
		default:
			for _, text := range b.texts {
				notes = append(notes, text.Text)
			}
			for _, e := range b.controls {
				controls = append(controls, control{e, b.ID})
			}
		}
	}
	return strings.Join(paragraphs, "\n"), notes, controls
}

// Ephemeral is a message that one person saw.
type Ephemeral struct {
	// Text is the Markdown or mrkdwn that Slack was given.
	Text string
	// ThreadTS is empty at the top level.
	ThreadTS string
}

// Ephemerals lists what one person alone was shown, and where.
func (s *Sim) Ephemerals(to ids.User) []Ephemeral {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.private[s.user(to).id])
}

// Private lists the text of a person's Ephemerals.
func (s *Sim) Private(to ids.User) (texts []string) {
	for _, e := range s.Ephemerals(to) {
		texts = append(texts, e.Text)
	}
	return texts
}

// Pings lists whom the bot has notified, each once for each post.
func (s *Sim) Pings() []string { return snapshot(s, &s.pings) }

// Calls lists the gateway's HTTP requests, oldest first. A call that Slack
// refuses with "ok": false has status 200.
func (s *Sim) Calls() []simtest.Call { return snapshot(s, &s.calls) }

// Sightings lists each body that a post has come to show, oldest first.
func (s *Sim) Sightings() []simtest.Sighting { return snapshot(s, &s.sightings) }

// Violations lists what a correct client never does.
func (s *Sim) Violations() []string { return snapshot(s, &s.violations) }

func snapshot[T any](s *Sim, list *[]T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(*list)
}
