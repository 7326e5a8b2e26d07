package slack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
)

// Lengths are in bytes, which are never fewer than whatever Slack counts.
const (
	maxBlockText = 2900
	// maxPostText stays under the 13,200 or so that Slack takes in all blocks together.
	maxPostText = 13000
	maxHeading  = 500
	maxSummary  = 200
	maxBlocks   = 50
	maxNotes    = 10 // the most elements in one context block
	maxPings    = 30
)

// layout is a post as Slack takes it. The gateway's own lines are context
// blocks, small and grey, which no Markdown can produce.
func layout(post gateway.Post) slackapi.MsgOption {
	var blocks []slackapi.Block
	pings := mentions(post.Ping, post.PingGroups)
	if pings != "" {
		blocks = append(blocks, slackapi.NewContextBlock("", verbatim(pings)))
	}
	heading := fit(post.Heading, maxHeading)
	if heading != "" {
		blocks = append(blocks, slackapi.NewContextBlock("", plain(heading)))
	}
	if strings.TrimSpace(post.Body) != "" {
		blocks = append(blocks, slackapi.NewMarkdownBlock("", post.Body))
	}
	below, lastNote := footing(post, maxPostText-len(pings)-len(heading)-len(post.Body), maxBlocks-len(blocks)-expansion(post.Body))
	blocks = append(blocks, below...)
	text := strings.TrimSpace(pings + " " + summary(cmp.Or(heading, strings.TrimSpace(post.Body), lastNote)))
	return slackapi.MsgOptionCompose(slackapi.MsgOptionBlocks(blocks...), slackapi.MsgOptionText(text, false), slackapi.MsgOptionParse(false))
}

// footing lays out a post's notes and controls, in so many bytes and blocks.
func footing(post gateway.Post, room, free int) (blocks []slackapi.Block, lastNote string) {
	actions, room := controls(post, room)
	notes := fitNotes(post.Notes, room)
	if len(notes) > 0 {
		lastNote = notes[len(notes)-1]
	}
	return append(noteBlocks(notes, free-len(actions)), actions...), lastNote
}

func mentions(people []ids.User, groups []ids.Group) string {
	var tokens []string
	for _, group := range groups {
		if id, kind, err := ParseID(bare(group)); err == nil && kind == gateway.GroupID && len(tokens) < maxPings {
			tokens = append(tokens, "<!subteam^"+id+">")
		}
	}
	for _, person := range people {
		id, kind, err := ParseID(bare(person))
		if err == nil && kind == gateway.UserID && !isIntegration(id) && len(tokens) < maxPings {
			tokens = append(tokens, "<@"+id+">")
		}
	}
	return strings.Join(tokens, " ")
}

// fitNotes keeps as many notes as there is room for, counting from the last.
func fitNotes(notes []string, room int) (kept []string) {
	const shortest = 20
	for _, note := range slices.Backward(notes) {
		if len(kept) == maxNotes || room < shortest {
			break
		}
		if note = fit(note, min(room, maxBlockText)); note != "" {
			kept, room = append(kept, note), room-len(note)
		}
	}
	slices.Reverse(kept)
	return kept
}

// noteBlocks gives each note a line. With too few blocks free, the first ones share a line.
func noteBlocks(notes []string, free int) (blocks []slackapi.Block) {
	for len(notes) > 0 {
		var line []slackapi.MixedElement
		for _, note := range notes[:max(1, len(notes)-max(free, 1)+1)] {
			line = append(line, plain(note))
		}
		blocks, notes = append(blocks, slackapi.NewContextBlock("", line...)), notes[len(line):]
	}
	return blocks
}

var standalone = regexp.MustCompile(`(?m)^[ >]*(?:#|\||---|\*\*\*|___)`)

// expansion is the most blocks that Slack adds for a body's headings, rules and tables.
func expansion(body string) int {
	return 2 * len(standalone.FindAllStringIndex(body, dialect.MaxStandalone))
}

// fit cuts before it searches for mentions too, so that a huge text costs little.
func fit(text string, limit int) string {
	return markdown.Shorten(inert(markdown.Shorten(strings.TrimSpace(text), limit, markdown.Bytes)), limit, markdown.Bytes)
}

var mentionStart = regexp.MustCompile(`(?i)<[@!#]|@(?:here|channel|everyone)`)

// inert breaks up mentions with an invisible character. Slack does not promise
// that plain_text ignores mentions, nor that it decodes entities.
func inert(text string) string {
	return mentionStart.ReplaceAllStringFunc(strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")), func(match string) string {
		return match[:1] + "\u200b" + match[1:]
	})
}

// unsummarised matches addresses, which an edit has no flag to keep from
// unfurling, and markers that would show as they are.
var unsummarised = regexp.MustCompile(`(?i)\(?(?:[a-z]+://|www\.)\S*|\*\*|\\|` + "```\\w*")

// summary is the line that notifications and screen readers get in place of blocks.
func summary(text string) string {
	start := unescape(markdown.Shorten(text, 4*maxSummary, markdown.Bytes))
	// Twice, because taking out a marker can join an address.
	start = unsummarised.ReplaceAllString(unsummarised.ReplaceAllString(start, ""), "")
	return cmp.Or(escape(fit(strings.Join(strings.Fields(start), " "), maxSummary)), "…")
}

func plain(text string) *slackapi.TextBlockObject {
	return &slackapi.TextBlockObject{Type: slackapi.PlainTextType, Text: text, Emoji: new(false)}
}

// verbatim is mrkdwn in which only explicit tokens mention or link.
func verbatim(text string) *slackapi.TextBlockObject {
	return &slackapi.TextBlockObject{Type: slackapi.MarkdownType, Text: text, Verbatim: true}
}
