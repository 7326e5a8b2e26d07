package markdown

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
)

type style uint8

const (
	bold style = 1 << iota
	italic
	struck
)

// span is a run of unescaped text that looks the same throughout.
type span struct {
	text  string
	style style
	code  bool
	url   string // safe to write as it is
	bare  bool   // the text is the address itself
}

// lineBreak ends a line of a paragraph.
type lineBreak struct {
	spans  int  // how many come before it
	at     int  // an offset in the line that it ends
	closed bool // nothing before it can pair with a marker after it
}

// inlines collects the text of one block.
type inlines struct {
	*walker
	spans  []span
	breaks []lineBreak
	// loose holds the source of the text outside all styles since the last break.
	loose   []byte
	pending bool // loose has held a marker that may yet be closed
}

var (
	plainBrackets = regexp.MustCompile(`\[[^\[\]]*\](?:[^(\[]|$)`)
	opener        = regexp.MustCompile("[`\\[]|[*~][^ ]|[*~]$|(?:^|[^[:alnum:]])_")
)

func (w *walker) inlines(block ast.Node) *inlines {
	in := &inlines{walker: w}
	in.collect(block, 0)
	return in
}

// oneLine returns the text of a block that cannot hold a line break.
func (w *walker) oneLine(block ast.Node) []span {
	spans := w.inlines(block).spans
	for i := range spans {
		spans[i].text = strings.ReplaceAll(spans[i].text, "\n", " ")
	}
	return w.d.tidy(spans)
}

func (in *inlines) collect(parent ast.Node, s style) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		from := len(in.spans)
		switch n := n.(type) {
		case *ast.Text:
			in.text(n, s)
		case *ast.CodeSpan:
			in.spans = append(in.spans, span{text: n.Value.Value(in.bytes), style: s, code: true})
		case *ast.Strong:
			in.collect(n, s|bold)
		case *ast.Emphasis:
			in.collect(n, s|italic)
		case *gfm.Strikethrough:
			in.collect(n, s|struck)
		case *ast.Link:
			in.collect(n, s)
			in.link(from, s, n.Destination.Value(in.bytes), n.Title.Value(in.bytes))
		case *ast.Image:
			in.collect(n, s)
			in.link(from, s, n.Destination.Value(in.bytes), n.Title.Value(in.bytes))
		case *ast.AutoLink:
			label := n.Label.Value(in.bytes)
			if !linkable.MatchString(label) { // such as <std::string>
				label = "<" + label + ">"
			}
			in.spans = append(in.spans, span{text: label, style: s})
		}
	}
}

func (in *inlines) text(t *ast.Text, s style) {
	in.spans = append(in.spans, span{text: t.Value.Value(in.bytes), style: s})
	_, outside := t.Parent().(*ast.Paragraph)
	raw := t.Value.Bytes(in.bytes)
	if outside {
		in.loose = append(in.loose, raw...)
	} else {
		in.pending = in.pending || slices.Contains(raw, '`') || slices.Contains(raw, '[')
	}
	if !t.SoftLineBreak() && !t.HardLineBreak() || t.NextSibling() == nil && outside {
		return
	}
	if !in.pending && strings.ContainsAny(string(in.loose), "`[*~_") {
		in.pending = slices.Contains(in.loose, '`') || opener.Match(plainBrackets.ReplaceAllFunc(in.loose, unbracket))
	}
	in.loose = in.loose[:0]
	at := t.Value.Index().Stop
	// A backslash breaks the line only if the paragraph goes on.
	closed := outside && !in.pending && !strings.HasPrefix(in.src[at:], `\`)
	in.breaks = append(in.breaks, lineBreak{len(in.spans), at, closed})
}

func unbracket(pair []byte) []byte { return pair[1:] }

// link makes the spans from an index on the label of a link. Where that cannot be
// done, or the label could pass for another address, the target follows as text.
func (in *inlines) link(from int, s style, target, title string) {
	label := in.spans[from:]
	shown := strings.TrimSpace(textOf(label))
	url, ok := in.d.address(target)
	switch {
	case shown == "":
		in.spans = append(in.spans, span{text: target, style: s})
	case ok && !strings.Contains(shown, "://") && !slices.ContainsFunc(label, in.d.endsLabel):
		for i := range label {
			label[i].url = url
		}
	case shown != target && target != "":
		in.spans = append(in.spans, span{text: " (" + target + ")", style: s})
	}
	if title != "" {
		in.spans = append(in.spans, span{text: " (" + title + ")", style: s})
	}
}

func (d *Dialect) endsLabel(s span) bool {
	return s.url != "" || d.Greedy && s.code && strings.ContainsAny(s.text, "[]")
}

// tidy prepares a line: it trims the ends, joins spans that look the same, so
// that no token hides across two, and finds bare addresses.
func (d *Dialect) tidy(spans []span) []span {
	spans = slices.DeleteFunc(spans, func(s span) bool { return s.text == "" })
	var out []span
	for len(spans) > 0 {
		s, n := spans[0], 1
		for n < len(spans) && spans[n].style == s.style && spans[n].code == s.code && spans[n].url == s.url {
			n++
		}
		s.text, spans = textOf(spans[:n]), spans[n:]
		if !s.code && len(out) == 0 {
			s.text = strings.TrimLeftFunc(s.text, unicode.IsSpace)
		}
		if !s.code && len(spans) == 0 {
			s.text = strings.TrimRightFunc(s.text, unicode.IsSpace)
		}
		out = d.appendLinked(out, s)
	}
	return out
}

func textOf(spans []span) string {
	if len(spans) == 1 {
		return spans[0].text
	}
	var b strings.Builder
	for _, s := range spans {
		b.WriteString(s.text)
	}
	return b.String()
}

// cutSpans splits spans at an offset into their text.
func cutSpans(spans []span, at int) (head, tail []span) {
	for i, s := range spans {
		if at == 0 {
			return spans[:i], spans[i:]
		}
		if at < len(s.text) {
			before, after := s, s
			before.text, after.text = s.text[:at], s.text[at:]
			before.bare, after.bare = false, false
			return append(slices.Clip(spans[:i]), before), append([]span{after}, spans[i+1:]...)
		}
		at -= len(s.text)
	}
	return spans, nil
}

// splitLines splits spans at the line breaks that entities decoded to.
func splitLines(spans []span) [][]span {
	lines := [][]span{nil}
	for _, s := range spans {
		for i, part := range strings.Split(s.text, "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			s.text = part
			lines[len(lines)-1] = append(lines[len(lines)-1], s)
		}
	}
	return lines
}

func emboldened(spans []span) []span {
	spans = slices.Clone(spans)
	for i := range spans {
		spans[i].style |= bold
	}
	return spans
}
