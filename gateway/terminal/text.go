package terminal

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// A margin says who is speaking. Margins need no colour, and no text can forge
// one, since every row of it starts with its own.
const (
	gatewayMargin = "┃ "
	personMargin  = "› "
	textMargin    = "  "
	// wrapMargin tells a wrapped line of code from a new one, which matters to
	// someone approving a command.
	wrapMargin  = "↪ "
	marginWidth = 2
)

// style is the parameter of an SGR sequence.
type style string

const (
	normal style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "1;33"
	cyan   style = "36"
)

// line is one line of output, before it is made safe and cut into rows. One with
// no margin is left for the terminal to wrap, so that it can be copied whole.
type line struct {
	margin string
	text   string
	style  style
	code   bool
}

func gatewayLine(text string, s style) line {
	return line{margin: gatewayMargin, text: strings.Join(strings.Fields(text), " "), style: s}
}

func noteLines(notes []string) []line {
	lines := make([]line, len(notes))
	for i, note := range notes {
		lines[i] = gatewayLine(note, dim)
	}
	return lines
}

func personLines(text string) []line {
	var lines []line
	for text := range strings.SplitSeq(text, "\n") {
		lines = append(lines, line{margin: personMargin, text: text, style: bold})
	}
	return lines
}

// bodyLines styles a page, in which the only markup left is fences and headings.
func bodyLines(page string) []line {
	var lines []line
	var fence, language string
	for text := range strings.Lines(page) {
		l := line{margin: textMargin, text: strings.TrimSuffix(text, "\n"), code: fence != ""}
		switch {
		case l.code && l.text == fence:
			fence, l.style = "", dim
		case l.code && language == "diff":
			l.style = diffStyle(text)
		case l.code:
		case strings.HasPrefix(text, "```"):
			language = strings.TrimLeft(l.text, "`")
			fence, l.style = strings.TrimSuffix(l.text, language), dim
		case strings.HasPrefix(text, "#") && strings.HasPrefix(strings.TrimLeft(text, "#"), " "):
			l.style = bold
		}
		lines = append(lines, l)
	}
	return lines
}

func diffStyle(text string) style {
	switch {
	case strings.HasPrefix(text, "+"):
		return green
	case strings.HasPrefix(text, "-"):
		return red
	case strings.HasPrefix(text, "@@"):
		return cyan
	}
	return normal
}

// printable puts symbols in place of invalid bytes, and of all that a terminal
// would obey but tabs and the carriage return of a CRLF.
func printable(text string) string {
	rest := strings.TrimSuffix(text, "\r")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
		case r < ' ':
			return '␀' + r
		case unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return unicode.ReplacementChar
		}
		return r
	}, rest) + text[len(rest):]
}

// paper turns lines into rows.
type paper struct {
	width  int // zero if nothing is to be wrapped
	styled bool
}

func (p paper) rows(lines ...line) []string {
	var rows []string
	for _, l := range lines {
		text := printable(l.text)
		parts := []string{text}
		if p.width > 0 && l.margin != "" {
			parts = wrap(flatten(text), p.room(), !l.code)
		}
		for i, part := range parts {
			margin := l.margin
			if i > 0 && l.code {
				margin = wrapMargin
			}
			if part == "" && margin == textMargin {
				margin = ""
			}
			rows = append(rows, p.paint(margin, marginStyles[margin])+p.paint(part, l.style))
		}
	}
	return rows
}

var marginStyles = map[string]style{gatewayMargin: dim, wrapMargin: dim, personMargin: cyan}

// room is the width of a row's text. It spares a column, since terminals differ
// on the width of some emoji.
func (p paper) room() int { return max(p.width-marginWidth-1, 2) }

func (p paper) paint(text string, s style) string {
	if !p.styled || s == normal || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[m"
}

// flatten rids printable text of the characters whose width depends on where they are.
func flatten(text string) string {
	return strings.ReplaceAll(strings.TrimSuffix(text, "\r"), "\t", "    ")
}

// wrap cuts text into rows of at most width columns: between graphemes, and for
// prose at a space if the row has one.
func wrap(text string, width int, prose bool) []string {
	var rows []string
	for {
		end, used := 0, 0
		for g := displaywidth.StringGraphemes(text); g.Next(); end += len(g.Value()) {
			if used += g.Width(); used > width && end > 0 {
				break
			}
		}
		if end == len(text) {
			return append(rows, text)
		}
		next := end
		if space := strings.LastIndexByte(text[:end+1], ' '); prose && space > 0 {
			end, next = space, space+1
		}
		rows, text = append(rows, text[:end]), text[next:]
	}
}
