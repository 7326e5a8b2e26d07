package slack

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// Slack encodes exactly these three characters, so html's functions would do too much.
var (
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace

	// tokenForm matches a mention or a link.
	tokenForm = regexp.MustCompile(`<(?:[@#!]|[a-zA-Z][a-zA-Z0-9+.-]*:)[^<>]+>`)
)

// reader turns Slack's messages into what their authors meant. Names are a
// courtesy: when its context has ended or its look-ups are spent, ids stand in.
type reader struct {
	*Platform
	// lookups is how many more calls it may make. Without a bound, one message full
	// of mentions would use up the rate limit that access checks depend on.
	lookups int
}

func recall[V any](ctx context.Context, r *reader, from *lookup[V], id string) V {
	value, ok := from.cache.Get(id)
	if ok || r.lookups == 0 || ctx.Err() != nil {
		return value
	}
	r.lookups--
	value, err := from.get(ctx, id)
	if err != nil {
		r.log.DebugContext(ctx, "no name for a Slack id", "id", id, "error", err)
	}
	return value
}

func (r *reader) person(ctx context.Context, id string) gateway.Person {
	who := user{bot: true}
	if !isIntegration(id) {
		who = recall(ctx, r, r.users, id)
	}
	return gateway.Person{ID: ids.User(prefix + id), Name: cmp.Or(who.name, id), Bot: who.bot}
}

func (r *reader) author(ctx context.Context, m *message) gateway.Person {
	from := r.person(ctx, m.author())
	from.Name, from.Bot = cmp.Or(m.Username, from.Name), from.Bot || m.byBot()
	return from
}

// text is all that a message says, with what it forwards quoted below.
func (r *reader) text(ctx context.Context, m *message) string {
	parts := []string{r.trimMention(m.content(r.wrote(m)))}
	for _, attached := range m.Attachments {
		parts = append(parts, attached.quoted())
	}
	return r.decode(ctx, joinFilled(parts, "\n\n"))
}

// decode reads tokens and entities in one pass, so that nothing is decoded twice.
func (r *reader) decode(ctx context.Context, text string) string {
	var out strings.Builder
	done := 0
	for _, span := range tokenForm.FindAllStringIndex(text, -1) {
		target, label, _ := strings.Cut(unescape(text[span[0]+1:span[1]-1]), "|")
		out.WriteString(unescape(text[done:span[0]]))
		out.WriteString(r.token(ctx, target, label))
		done = span[1]
	}
	return out.String() + unescape(text[done:])
}

func (r *reader) token(ctx context.Context, target, label string) string {
	id := target[1:]
	switch target[0] {
	case '@':
		return "@" + cmp.Or(recall(ctx, r, r.users, id).name, label, id)
	case '#':
		if label == "" {
			label = recall(ctx, r, r.channels, id).name
		}
		return "#" + cmp.Or(label, id)
	case '!':
		if strings.HasPrefix(id, "date^") {
			return label
		}
		return "@" + strings.TrimPrefix(cmp.Or(label, strings.TrimPrefix(id, "subteam^")), "@")
	}
	_, address, _ := strings.Cut(target, ":")
	switch label {
	case "", target:
		return target
	case strings.TrimPrefix(address, "//"):
		return label // Slack made the link, as it does of "main.py"
	}
	return "[" + label + "](" + target + ")"
}

func (p *Platform) wrote(m *message) bool {
	return m.User == p.self.UserID || m.BotID != "" && m.BotID == p.self.BotID
}

// mentionsOfBot gives the start and end of each.
func (p *Platform) mentionsOfBot(text string) (spans [][]int) {
	for _, span := range tokenForm.FindAllStringIndex(text, -1) {
		if target, _, _ := strings.Cut(text[span[0]+1:span[1]-1], "|"); target == "@"+p.self.UserID {
			spans = append(spans, span)
		}
	}
	return spans
}

// trimMention removes the mention that addresses the bot, and leaves one that is
// part of a sentence.
func (p *Platform) trimMention(text string) string {
	text = strings.TrimSpace(text)
	start, end := 0, len(text)
	for _, span := range p.mentionsOfBot(text) {
		switch {
		case strings.TrimSpace(text[start:span[0]]) == "":
			start = len(text) - len(strings.TrimLeft(text[span[1]:], ":,"))
		case span[1] == len(text):
			end = span[0]
		}
	}
	return strings.TrimSpace(text[start:end])
}
