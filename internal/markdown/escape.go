package markdown

import (
	"regexp"
	"strings"
	"unicode"
)

// invisible is a zero-width space.
const invisible = "\u200b"

// maybe holds the place of a backslash that is needed only if the page turns out
// to have a closer. Text cannot hold it, as it is not printable.
const maybe = "\x00"

var (
	// blockStart matches up to the character that makes a line a heading, quote,
	// list item, rule or table.
	blockStart = regexp.MustCompile(`^(?:(#)#*(?:\s|$)|(>)|([-+])(?:\s|$)|([-=:])[-=:|\s]*$|\d+([.)])(?:\s|$))`)
	entity     = regexp.MustCompile(`^&#?\w{1,32}(?:;|$)`)
	underscore = regexp.MustCompile(`(?:^|[^\\])(?:\\\\)*_\b`) // one that can close italics
)

// Escape returns text as inline Markdown that renders literally, wherever in a
// line it is put. The result is one line.
func Escape(text string) string {
	d := Dialect{Markup: true, Entities: true}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, l := range lines {
		lines[i] = d.escape(l, atLineStart)
	}
	text = strings.Join(lines, "&#10;")
	// Space at either end would indent the text, or undo a style around it.
	spaces := strings.NewReplacer(" ", "&#32;", "\t", "&#9;")
	core := strings.Trim(text, " \t")
	before, after, _ := strings.Cut(text, core)
	return spaces.Replace(before) + core + spaces.Replace(after)
}

// Literal renders plain text so that it shows as written and notifies nobody.
// Line breaks stay; space at either end of a line does not.
func (d Dialect) Literal(text string) string {
	lines := strings.Split(text, "\n")
	for i, l := range lines {
		lines[i], _ = d.inline(d.tidy([]span{{text: l}}), atLineStart)
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), maybe, `\`) // any page may follow
}

// resolve decides each maybe on a finished page.
func resolve(page string) string {
	if !strings.Contains(page, maybe) {
		return page
	}
	if underscore.MatchString(page) {
		page = strings.ReplaceAll(page, maybe+"_", `\_`)
	}
	if strings.Contains(page, "](") {
		page = strings.ReplaceAll(page, maybe+"[", `\[`)
	}
	return strings.ReplaceAll(page, maybe, "")
}

// escape disarms what could be read as markup, and leaves the rest alone. It
// assumes the worst of whatever stands beside text.
func (d *Dialect) escape(text string, where place) string {
	if !d.Markup {
		return text
	}
	marker := -1
	if where == atLineStart {
		if m := blockStart.FindStringSubmatchIndex(text); m != nil {
			for i := 2; marker < 0; i += 2 {
				marker = m[i]
			}
		}
	}
	out := make([]byte, 0, len(text)+8)
	inAngle, unsure := false, ""
	if d.Greedy {
		unsure = maybe
	}
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case d.Entities && c == '<':
			out, inAngle = append(out, "&lt;"...), true
		case d.Entities && c == '>' && inAngle:
			out, inAngle = append(out, "&gt;"...), false
		case d.Entities && c == '&' && entity.MatchString(text[i:min(i+40, len(text))]):
			out = append(out, "&amp;"...)
		case c == '[' && i > 0 && where != inCell && isSubscript(text[i:]):
			n := strings.IndexByte(text[i:], ']')
			out, i = append(out, unsure+text[i:i+n+1]...), i+n
		case i == marker || isMarkup(text, i):
			out = append(out, '\\', c)
		case c == '_':
			out = append(out, unsure+"_"...)
		default:
			out = append(out, c)
		}
	}
	return string(out)
}

// isSubscript reports whether text starts like "[0]", and not like a link.
func isSubscript(text string) bool {
	i := 1
	for i < len(text) && alphanumeric(text[i]) {
		i++
	}
	return strings.HasPrefix(text[i:], "]") && !strings.HasPrefix(text[i:], "](")
}

func isMarkup(text string, i int) bool {
	var before, after byte
	if i > 0 {
		before = text[i-1]
	}
	if i+1 < len(text) {
		after = text[i+1]
	}
	switch text[i] {
	case '`', '[', ']', '|':
		return true
	case '*', '~':
		return before != ' ' || after != ' '
	case '_':
		return !alphanumeric(before) || !alphanumeric(after)
	case '\\':
		return !alphanumeric(after)
	case '<':
		return after != ' '
	case '#': // small print after a hyphen, or the end of a heading
		return before == '-' || (before == ' ' || before == '#') && after == 0
	}
	return false
}

func alphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// printable replaces invalid bytes, and control characters other than the tab,
// with symbols that show them.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || !unicode.IsControl(r):
			return r
		case r < ' ':
			return '␀' + r
		}
		return unicode.ReplacementChar
	}, text)
}

func (d *Dialect) breakMentions(text string) string {
	if d.Mention == nil || !strings.ContainsAny(text, "<@") {
		return text
	}
	var b strings.Builder
	for at := d.Mention.FindStringIndex(text); at != nil; at = d.Mention.FindStringIndex(text) {
		b.WriteString(text[:at[0]+1] + invisible)
		text = text[at[0]+1:]
	}
	return b.String() + text
}
