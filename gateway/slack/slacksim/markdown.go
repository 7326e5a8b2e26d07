package slacksim

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
)

var (
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace

	fenceLine   = regexp.MustCompile("^[ >]*(`{3,}|~{3,})(.*)$")
	headingLine = regexp.MustCompile(`^#{1,6} +(.*)$`)
	ruleLine    = regexp.MustCompile(`^(-{3,}|\*{3,}|_{3,}) *$`)
	tableRule   = regexp.MustCompile(`^[|: -]+$`)
	codeSpan    = regexp.MustCompile("`[^`\n]+`")

	mentionToken = regexp.MustCompile(`<(?:@([UW]\w+)|!subteam\^(\w+)|!(here|channel|everyone|group))(?:\|[^>]*)?>`)
	bareMention  = regexp.MustCompile(`(?:^|\W)@(here|channel|everyone)\b`)
	anyLink      = regexp.MustCompile(`(?i)https?://|www\.`)
)

// run is consecutive lines of Markdown that Slack treats alike.
type run struct {
	kind  string // "prose", "code", "header", "divider" or "table"
	lines []string
}

func runs(markdown string) (all []run) {
	fence := ""
	for line := range strings.SplitSeq(markdown, "\n") {
		kind, marker := "prose", fenceLine.FindStringSubmatch(line)
		switch {
		case fence != "" && marker != nil && strings.HasPrefix(marker[1], fence) && strings.TrimSpace(marker[2]) == "":
			fence, all = "", append(all, run{kind: "prose"})
			continue
		case fence != "":
			kind = "code"
		case marker != nil && !strings.Contains(marker[2], "`"):
			fence = marker[1]
			continue
		case headingLine.MatchString(line):
			kind, line = "header", headingLine.FindStringSubmatch(line)[1]
		case ruleLine.MatchString(line):
			kind = "divider"
		case strings.HasPrefix(line, "|"):
			kind = "table"
		}
		if len(all) == 0 || all[len(all)-1].kind != kind || kind == "header" || kind == "divider" {
			all = append(all, run{kind: kind})
		}
		all[len(all)-1].lines = append(all[len(all)-1].lines, line)
	}
	return all
}

// expand gives the blocks that Slack keeps in place of one. Inline markup stays as text.
func (s *Sim) expand(b block, raw json.RawMessage) (kept []json.RawMessage) {
	if b.Type != "markdown" || s.opts.MarkdownStaysWhole {
		return []json.RawMessage{raw}
	}
	var rich []object
	flush := func(next ...object) {
		if rich != nil {
			kept, rich = append(kept, marshal(object{"type": "rich_text", "elements": rich})), nil
		}
		for _, o := range next {
			kept = append(kept, marshal(o))
		}
	}
	for _, r := range runs(b.markdown) {
		text := strings.Trim(strings.Join(r.lines, "\n"), "\n")
		switch {
		case r.kind == "header":
			flush(object{"type": "header", "text": object{"type": "plain_text", "text": text}})
		case r.kind == "divider":
			flush(object{"type": "divider"})
		case r.kind == "table":
			flush(table(r.lines))
		case r.kind == "code":
			rich = append(rich, richText("rich_text_preformatted", text))
		case text != "":
			rich = append(rich, richText("rich_text_section", unescape(text)))
		}
	}
	flush()
	return kept
}

func richText(kind, text string) object {
	return object{"type": kind, "elements": []object{{"type": "text", "text": text}}}
}

func table(lines []string) object {
	var rows [][]object
	for _, line := range lines {
		if tableRule.MatchString(line) {
			continue
		}
		var row []object
		for cell := range strings.SplitSeq(strings.Trim(line, "| "), "|") {
			row = append(row, object{"type": "rich_text", "elements": []object{richText("rich_text_section", unescape(strings.TrimSpace(cell)))}})
		}
		rows = append(rows, row)
	}
	return object{"type": "table", "rows": rows}
}

// readBack gives a message's blocks as Slack returns them.
func (s *Sim) readBack(m *message) (blocks []json.RawMessage) {
	if !m.ours() {
		return m.rawBlocks
	}
	for i, b := range m.blocks {
		blocks = append(blocks, s.expand(b, m.rawBlocks[i])...)
	}
	return blocks
}

// mentioned lists whom content notifies, in the terms of [simtest.Chat].
func (s *Sim) mentioned(c content) []string {
	found := mentionsIn(c.text, c.linkNames)
	for _, b := range c.blocks {
		found = append(found, mentionsIn(s.liveMarkdown(b.markdown), !s.opts.InertBareMentions)...)
		for _, text := range b.allTexts() {
			if text.Type == "mrkdwn" || !s.opts.InertPlainText {
				found = append(found, mentionsIn(text.Text, text.Verbatim == nil || !*text.Verbatim)...)
			}
		}
	}
	return found
}

// liveMarkdown is the part of a markdown block in which Slack looks for mentions.
func (s *Sim) liveMarkdown(markdown string) string {
	if !s.opts.InertCode {
		return markdown
	}
	var lines []string
	for _, r := range runs(markdown) {
		if r.kind != "code" {
			lines = append(lines, r.lines...)
		}
	}
	return codeSpan.ReplaceAllString(strings.Join(lines, "\n"), " ")
}

func mentionsIn(text string, bare bool) (found []string) {
	broadcast := func(word string) string {
		if word == "here" {
			return word
		}
		return "everyone"
	}
	for _, match := range mentionToken.FindAllStringSubmatch(text, -1) {
		if match[3] != "" {
			found = append(found, broadcast(match[3]))
		} else {
			found = append(found, idPrefix+match[1]+match[2])
		}
	}
	if bare {
		for _, match := range bareMention.FindAllStringSubmatch(text, -1) {
			found = append(found, broadcast(match[1]))
		}
	}
	return found
}

// checkUnfurl faults a new message with a link that Slack would fetch.
func (s *Sim) checkUnfurl(what string, args url.Values, c content) {
	off := func(flag string) bool { return args.Get(flag) == "false" || args.Get(flag) == "0" }
	if (!off("unfurl_links") || !off("unfurl_media")) && anyLink.MatchString(c.text+string(marshal(c.raw))) {
		s.violate("%s: a link is left to unfurl", what)
	}
}
