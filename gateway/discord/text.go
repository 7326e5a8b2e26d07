package discord

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// token matches code first, in which Discord too leaves tokens as they were typed.
var token = regexp.MustCompile("(?s)```.*?```|``.+?``|`[^`]+`|" +
	`<(@[!&]?|#|a?:\w+:|/[^:<>\n]+:|t:)(\d+)(?::[a-zA-Z])?>`)

// textOf returns a message as its author meant it.
func (p *Platform) textOf(t thread, m message) string {
	text := p.decode(t.guild, p.withoutAddress(t.guild, m.Content), m.Mentions)
	for _, f := range m.Forwarded {
		text += "\n\n> " + strings.ReplaceAll(p.decode(t.guild, f.Message.Content, f.Message.Mentions), "\n", "\n> ")
	}
	if m.ID == m.Channel { // a forum post, whose title is often the question
		if post, ok := p.channels.Get(m.ID); ok {
			text = post.Name + "\n\n" + text
		}
	}
	return strings.TrimSpace(text)
}

// mentionsUs also counts the role that Discord made for the bot, which has the
// same name and is easily picked in its place.
func (p *Platform) mentionsUs(guild snowflake, m message) bool {
	return slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == p.self }) ||
		slices.ContainsFunc(m.Roles, func(id snowflake) bool { return p.roles.find(guild, id).Tags.Bot == p.self })
}

// withoutAddress removes a leading or trailing mention of the bot.
func (p *Platform) withoutAddress(guild snowflake, text string) string {
	addresses := []string{mention(p.self), "<@!" + p.self.String() + ">"}
	for _, r := range p.roles.of(guild) {
		if r.Tags.Bot == p.self {
			addresses = append(addresses, "<@&"+r.ID.String()+">")
		}
	}
	for _, address := range addresses {
		text = strings.TrimSpace(text)
		if rest, ok := strings.CutPrefix(text, address); ok {
			text = strings.TrimPrefix(strings.TrimPrefix(rest, ", "), ": ")
		}
		text = strings.TrimSuffix(text, address)
	}
	return text
}

// decode turns Discord's tokens into what a reader sees. An id stands in for a
// name that is not at hand.
func (p *Platform) decode(guild snowflake, text string, people []user) string {
	return token.ReplaceAllStringFunc(text, func(found string) string {
		parts := token.FindStringSubmatch(found)
		kind, digits, id := parts[1], parts[2], parseSnowflake(parts[2])
		switch kind {
		case "":
			return found
		case "@", "@!":
			if i := slices.IndexFunc(people, func(u user) bool { return u.ID == id }); i >= 0 {
				return "@" + people[i].person(people[i].Member).Name
			}
			return "@" + digits
		case "@&":
			return "@" + cmp.Or(strings.TrimPrefix(p.roles.find(guild, id).Name, "@"), digits)
		case "#":
			// Anyone can type an id, so the names of other guilds' channels stay unsaid.
			if c, ok := p.channels.Get(id); ok && c.Guild == guild && c.Name != "" {
				return "#" + c.Name
			}
			return "#" + digits
		case "t:":
			unix, _ := strconv.ParseInt(digits, 10, 64)
			return time.Unix(unix, 0).UTC().Format("2006-01-02 15:04:05 MST")
		}
		if kind[0] == '/' {
			return strings.TrimSuffix(kind, ":")
		}
		return strings.TrimPrefix(kind, "a") // a custom emoji
	})
}
