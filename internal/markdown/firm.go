package markdown

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxBacktrack is how many words Firm gives up before it gives up the line.
const maxBacktrack = 40

var (
	closingFence = regexp.MustCompile("\\s*\n`{3,}$")
	delimiterRow = regexp.MustCompile(`^[\s>]*\|[\s:|-]+$`)
)

// Firm returns the start of a growing text that later text is unlikely to render
// differently: whole words, outside any style, code span, link or table row.
func Firm(text string) string {
	start := lineStart(text, len(text))
	// A header is not a table until it has a row.
	if above := lineStart(text, max(start-1, 0)); above > 0 && delimiterRow.MatchString(text[above:start]) {
		return text[:lineStart(text, above-1)]
	}
	line := text[start:]
	if strings.HasPrefix(strings.TrimLeft(line, " \t>"), "|") || len(line) > maxWindow {
		return text[:start]
	}
	for range maxBacktrack {
		at := strings.LastIndexFunc(line, endsWord)
		if at < 0 {
			break
		}
		_, size := utf8.DecodeRuneInString(line[at:])
		if words := strings.TrimRight(line[:at+size], " \t"); closeInlines(words) == words {
			return text[:start+at+size]
		}
		line = line[:at]
	}
	return text[:start]
}

// endsWord allows for the scripts that are written without spaces.
func endsWord(r rune) bool {
	return r == ' ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// Unclosed returns a growing text's last page less the fence that closes its code,
// which more code would go before. Code that is left open is still code.
func Unclosed(page string) string {
	if !strings.HasSuffix(page, "```") {
		return page
	}
	return closingFence.ReplaceAllString(page, "")
}

// Break returns the last offset at which a growing text can be cut into two that
// read as it does, or 0. That is the start of a block that is outside any
// list or quote; or the end of a word, in a paragraph of more than long bytes.
func Break(text string, long int) int {
	text = Firm(text[:min(len(text), maxWindow)])
	r := reader{d: &Dialect{Markup: true, Tables: Native}}
	lines := r.parse(text)
	for i, l := range slices.Backward(lines) {
		if l.kind > headingLine || len(l.boxes) > 0 {
			continue
		}
		if i == len(lines)-1 && l.kind == textLine && len(text)-l.from > long && !strings.HasSuffix(text, "\n") {
			return len(text)
		}
		if i > 0 && l.starts && lines[i-1].kind != headingLine {
			return lineStart(text, l.from)
		}
	}
	return 0
}
