package slack

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// node is a block or any element in one. Slack hands our Markdown back as rich
// text, headers and tables, so reading our own posts means reading those.
type node struct {
	Type     string   `json:"type"`
	Text     nodeText `json:"text"`
	Elements []node   `json:"elements"`
	Fields   []node   `json:"fields"`
	Rows     [][]node `json:"rows"`
	// Style is a word on a list, and a set of flags on text.
	Style   json.RawMessage `json:"style"`
	Indent  int             `json:"indent"`
	URL     string          `json:"url"`
	User    string          `json:"user_id"`
	Channel string          `json:"channel_id"`
	Emoji   string          `json:"name"`
}

// nodeText is a string, or a text object that holds one.
type nodeText string

func (t *nodeText) UnmarshalJSON(data []byte) error {
	var object struct {
		Text string `json:"text"`
	}
	err := errors.Join(decodeLoosely(data, &object), decodeLoosely(data, &object.Text))
	*t = nodeText(object.Text)
	return err
}

// flatten writes blocks as the text of a message, in Slack's encoding.
func flatten(blocks []node, skipContext bool) string {
	var parts []string
	for _, block := range blocks {
		if block.Type != "context" || !skipContext {
			parts = append(parts, block.flat())
		}
	}
	return joinFilled(parts, "\n\n")
}

func flatEach(nodes []node) []string {
	parts := make([]string, len(nodes))
	for i, n := range nodes {
		parts[i] = n.flat()
	}
	return parts
}

func (n *node) flat() string {
	text, inner := string(n.Text), flatEach(n.Elements)
	switch n.Type {
	case "markdown", "mrkdwn", "plain_text":
		return text
	case "section":
		return joinFilled(append([]string{text}, flatEach(n.Fields)...), "\n")
	case "header":
		return "# " + text
	case "context":
		return joinFilled(inner, " ")
	case "table":
		return n.table()
	case "rich_text":
		return joinFilled(inner, "\n")
	case "rich_text_section":
		return strings.Join(inner, "")
	case "rich_text_preformatted":
		return "```\n" + strings.TrimSuffix(strings.Join(inner, ""), "\n") + "\n```"
	case "rich_text_quote":
		return quote(strings.Join(inner, ""))
	case "rich_text_list":
		return n.list(inner)
	default:
		return n.inline()
	}
}

func (n *node) inline() string {
	text := escape(string(n.Text))
	switch n.Type {
	case "text", "raw_text":
		var style struct {
			Code bool `json:"code"`
		}
		if json.Unmarshal(n.Style, &style) == nil && style.Code {
			return "`" + text + "`"
		}
		return text
	case "link":
		return "<" + escape(n.URL) + "|" + cmp.Or(text, escape(n.URL)) + ">"
	case "user":
		return "<@" + n.User + ">"
	case "channel":
		return "<#" + n.Channel + ">"
	case "emoji":
		return ":" + n.Emoji + ":"
	}
	return ""
}

func (n *node) list(items []string) string {
	const deepest = 8
	for i, item := range items {
		marker := "- "
		if string(n.Style) == `"ordered"` {
			marker = strconv.Itoa(i+1) + ". "
		}
		items[i] = strings.Repeat("    ", min(max(n.Indent, 0), deepest)) + marker + item
	}
	return strings.Join(items, "\n")
}

func (n *node) table() string {
	var lines []string
	for i, row := range n.Rows {
		lines = append(lines, "| "+strings.Join(flatEach(row), " | ")+" |")
		if i == 0 {
			lines = append(lines, strings.Repeat("| --- ", len(row))+"|")
		}
	}
	return strings.Join(lines, "\n")
}

func quote(text string) string { return "&gt; " + strings.ReplaceAll(text, "\n", "\n&gt; ") }
