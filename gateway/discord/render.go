package discord

import (
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
	"chatbot/internal/markdown"
)

const (
	maxContent = 2000 // code points
	subtext    = "-# "
	// lineFloor is the room that pings leave to the heading, and again to the last note.
	lineFloor = 60
)

// outgoing is the body of every write. The library's own has no nonce.
type outgoing struct {
	Content      string                           `json:"content"`
	Components   []component                      `json:"components"`
	Mentions     discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags        discordgo.MessageFlags           `json:"flags"`
	Nonce        string                           `json:"nonce,omitempty"`
	EnforceNonce bool                             `json:"enforce_nonce,omitempty"`
	ReplyTo      *discordgo.MessageReference      `json:"message_reference,omitempty"`
}

// plain is a write that notifies nobody, unfurls nothing and has no buttons.
// Its empty lists matter: null would leave Discord's defaults, or the old buttons.
func plain(content string, flags discordgo.MessageFlags) outgoing {
	return outgoing{
		Content:    content,
		Components: []component{},
		Mentions:   discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		Flags:      flags | discordgo.MessageFlagsSuppressEmbeds,
	}
}

func (o outgoing) once(nonce string) outgoing {
	o.Nonce, o.EnforceNonce = nonce, nonce != ""
	return o
}

// render lays a post out. Whatever room the body leaves goes to the pings, the
// heading, and the notes from last to first.
func render(post gateway.Post) outgoing {
	out := plain("", 0)
	room := maxContent - markdown.Runes.Len(post.Body) - len("\n")
	var lines []string

	var pings string
	for _, group := range post.PingGroups {
		role := parseSnowflake(strings.TrimPrefix(string(group), prefix+"role:"))
		if more := pings + " <@&" + role.String() + ">"; group == groupID(role) && len(more) <= room-2*lineFloor {
			pings, out.Mentions.Roles = more, append(out.Mentions.Roles, role.String())
		}
	}
	for _, to := range post.Ping {
		var id snowflake
		if scan(to, &id) != nil || slices.Contains(out.Mentions.Users, id.String()) {
			continue
		}
		if more := pings + " " + mention(id); len(more) <= room-2*lineFloor && len(out.Mentions.Users) < 100 {
			pings, out.Mentions.Users = more, append(out.Mentions.Users, id.String())
		}
	}
	if pings != "" {
		lines = append(lines, subtext+pings[1:])
		room -= len(lines[0]) + len("\n")
	}

	// quiet takes a line's room, up to limit. It returns no line if nothing fits.
	quiet := func(text, style string, limit int) []string {
		text = literalLine(text, limit-len(subtext+style+style+"\n"))
		if text == "" {
			return nil
		}
		line := subtext + style + text + style
		room -= markdown.Runes.Len(line) + len("\n")
		return []string{line}
	}
	var notes []string
	earlier := post.Notes
	if last := len(earlier) - 1; last >= 0 {
		// The heading keeps up to half of the room from the last note.
		forHeading := min(room/2, markdown.Runes.Len(dialect.Literal(post.Heading))+len(subtext+"****\n"))
		notes, earlier = quiet(earlier[last], "", room-forHeading), earlier[:last]
	}
	lines = append(lines, quiet(post.Heading, "**", room)...)
	for i, note := range slices.Backward(earlier) {
		notes = append(quiet(note, "", max(room/(i+1), min(room, lineFloor))), notes...)
	}

	if strings.TrimSpace(post.Body) != "" {
		lines = append(lines, post.Body)
		if len(notes) > 0 {
			lines = append(lines, "") // or a list or quote might take the notes in
		}
	}
	out.Content = strings.Join(append(lines, notes...), "\n")
	if out.Content == "" {
		out.Content = subtext + "…" // Discord takes no empty message
	}
	out.Components = append(out.Components, rows(post)...)
	return out
}

// literalLine escapes text as one line of at most limit code points. It cuts before
// it escapes, so that no escape is cut in half.
func literalLine(text string, limit int) string {
	text = oneLine(text)
	for keep := limit; keep > 1; {
		line := dialect.Literal(markdown.Shorten(text, keep, markdown.Runes))
		size := markdown.Runes.Len(line)
		if size <= limit {
			return line
		}
		keep = keep * limit / size
	}
	return ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// label fits text into a field that Discord shows as it is, and that may not be empty.
func label(text string, limit int, ifEmpty string) string {
	if text = oneLine(text); text == "" {
		return ifEmpty
	}
	return markdown.Shorten(text, limit, markdown.UTF16)
}

func mention(user snowflake) string { return "<@" + user.String() + ">" }

// bodyOf undoes render: it drops the quiet lines around one of our own posts.
func bodyOf(content string) string {
	lines := strings.Split(content, "\n")
	for len(lines) > 0 && strings.HasPrefix(lines[0], subtext) {
		lines = lines[1:]
	}
	for len(lines) > 0 && strings.HasPrefix(lines[len(lines)-1], subtext) {
		lines = lines[:len(lines)-1]
	}
	return strings.Join(lines, "\n")
}
