package markdown

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
)

var (
	halfFence = regexp.MustCompile("^[\\s>]*(?:`+|~+)$")
	halfBlock = regexp.MustCompile("^[\\s>#*+=~`|_-]*(?:\\d+[.)]\\s*)?(?:\\[[ x]?)?$")
	halfTable = regexp.MustCompile(`(?m)(?:^[ \t>]*\|.*\n?){1,2}\z`)
	halfToken = regexp.MustCompile(`(?:<(?:[@!#][^\s>]*|https?:[^\s>]*)?|&#?\w*|\\)$`)
	halfLink  = regexp.MustCompile(`(^|[^\w\\\]!])!?\[([^\[\]\n]*)(?:\](?:\([^)\n]*)?)?$`)
)

// mend guesses how half-written Markdown will end, so that no marker shows while
// the rest is on its way. The last line of src is given.
func mend(src string, last line) string {
	if at := runeStart(src, len(src)-1); !utf8.FullRuneInString(src[at:]) {
		src = src[:at]
	}
	start := lineStart(src, len(src))
	if _, code := last.node.(*ast.CodeBlock); code {
		if halfFence.MatchString(src[start:]) {
			return src[:start]
		}
		return src
	}
	if halfBlock.MatchString(src[start:]) {
		src = src[:start]
	}
	if last.from >= len(src) || last.end < len(src) {
		return src
	}
	if _, paragraph := last.node.(*ast.Paragraph); paragraph {
		from := max(lineStart(src, last.from), lineStart(src, max(0, lineStart(src, len(src)-1)-1)))
		if at := halfTable.FindStringIndex(src[from:]); at != nil {
			return src[:from+at[0]]
		}
	} else if strings.HasSuffix(src, "\n") {
		return src
	}
	return src[:last.from] + closeInlines(src[last.from:])
}

// closeInlines closes the code span and the styles that are open at the end of text.
func closeInlines(text string) string {
	var open []string
	closed := 0 // the offset after the last code span
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' {
			i++
		}
		if !strings.ContainsRune("`*_~", rune(c)) {
			continue
		}
		rest := strings.TrimLeft(text[i:], string(c))
		run := text[i : len(text)-len(rest)]
		spaced := i == 0 || text[i-1] <= ' '
		switch n := strings.Index(rest, run); {
		case c == '`' && n >= 0:
			i += n + len(run)
			closed = i + len(run)
		case c == '`' && strings.Trim(rest, "` \n") != "":
			return strings.TrimRight(text, "` \n") + run + closers(open)
		case c == '`' || rest == "":
			text = text[:i]
		case !spaced && len(open) > 0 && open[len(open)-1][0] == c && (c != '_' || !alphanumeric(rest[0])):
			for left := len(run); left > 0 && len(open) > 0; open = open[:len(open)-1] {
				left -= len(open[len(open)-1])
			}
		case (spaced || !alphanumeric(text[i-1])) && rest[0] > ' ' && (len(run) > 1 || c != '~' && alphanumeric(rest[0])):
			open = append(open, run)
		}
		i += len(run) - 1
	}
	closed = max(closed, lineStart(text, len(text)))
	tail := halfLink.ReplaceAllString(halfToken.ReplaceAllString(text[closed:], ""), "$1$2")
	text = strings.TrimRight(text[:closed]+tail, " \t\r\n")
	for len(open) > 0 && strings.HasSuffix(text, open[len(open)-1]) { // nothing is left inside
		text, open = strings.TrimRight(strings.TrimSuffix(text, open[len(open)-1]), " "), open[:len(open)-1]
	}
	return text + closers(open)
}

func closers(open []string) string {
	slices.Reverse(open)
	return strings.Join(open, "")
}
