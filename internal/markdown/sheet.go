package markdown

import (
	"bytes"
	"strings"
)

// sheet is a page being written. A copy stays valid while the original grows.
type sheet struct {
	d          *Dialect
	text       []byte
	size       int // of text and code
	standalone int
	inexact    bool

	last kind
	// indented has a bit for each list item whose marker is in sight. Indenting
	// under any other would make a code block.
	indented uint

	// The open code block, whose fence depends on lines still to come.
	code  []byte
	lang  string
	ticks int
}

func (s sheet) length() int {
	if s.ticks == 0 {
		return s.size
	}
	return s.size + 2*s.ticks + len(s.lang) + len(s.codeEnd())
}

func (s sheet) fits() bool {
	return (s.d.PageSize == 0 || s.length() <= s.d.PageSize) && (s.d.MaxStandalone == 0 || s.standalone <= s.d.MaxStandalone)
}

func (s sheet) halfFull() bool {
	return s.length() > s.d.PageSize/2 || s.standalone > s.d.MaxStandalone/2 && s.d.MaxStandalone > 0
}

func (s sheet) page() Page {
	return Page{Text: resolve(string(s.text) + s.fenced()), Inexact: s.inexact}
}

func (s sheet) fenced() string {
	if s.ticks == 0 {
		return ""
	}
	fence := strings.Repeat("`", s.ticks)
	return fence + s.lang + string(s.code) + s.codeEnd() + fence
}

// codeEnd gives a block of empty lines a space. A greedy parser would otherwise
// take the closing fence for its content, and turn later code into Markdown.
func (s sheet) codeEnd() string {
	if s.d.Greedy && len(bytes.TrimLeft(s.code, "\n")) == 0 {
		return " \n"
	}
	return "\n"
}

// with returns the sheet with one more line. Code, rules and tables stand at the
// margin even inside a list or quote: platforms would count indentation as code.
func (s sheet) with(l *line) sheet {
	continues := s.length() > 0 && l.kind == s.last && !l.starts
	if !continues && s.ticks > 0 {
		s.text, s.size = append(s.text, s.fenced()...), s.length()
		s.code, s.ticks = nil, 0
	}
	if s.size > 0 && !l.glued && (l.kind != codeLine || !continues) {
		s.write(s.separator(l, continues), false)
	}
	if l.kind > headingLine {
		s.indented = 0
	}
	if l.kind != textLine && l.kind != codeLine && !continues {
		s.standalone++
	}
	switch l.kind {
	case textLine, headingLine:
		s.writeText(l)
	case codeLine:
		s.writeCode(l, continues)
	case ruleLine:
		s.write(s.d.rule(), false)
	case rowLine:
		s.write(s.d.nativeRow(l.row, !continues))
	}
	s.last = l.kind
	return s
}

func (s *sheet) write(text string, inexact bool) {
	s.text = append(s.text, text...)
	s.size += s.d.Unit.Len(text)
	s.inexact = s.inexact || inexact
}

func (s *sheet) writeText(l *line) {
	if !l.glued || s.size == 0 {
		s.write(s.margin(l.boxes[:l.kept]), false)
	}
	s.indented &= 1<<l.kept - 1
	for i, b := range l.boxes[l.kept:] {
		s.write(b.marker+b.task, false)
		s.indented |= 1 << (l.kept + i)
	}
	if l.kind == headingLine {
		s.write(strings.Repeat("#", l.level)+" ", false)
	}
	s.write(s.d.inline(l.spans, atLineStart))
}

func (s *sheet) writeCode(l *line, continues bool) {
	code, inexact := s.d.safeCode(textOf(l.spans))
	if !l.glued || !continues {
		code = "\n" + code
	}
	s.code, s.lang, s.ticks = append(s.code, code...), l.lang, max(s.ticks, fenceLength(code))
	s.size += s.d.Unit.Len(code)
	s.inexact = s.inexact || inexact
}

// margin is what keeps a line inside boxes that are already open.
func (s *sheet) margin(boxes []box) (margin string) {
	for i, b := range boxes {
		if b.marker == quoteMarker {
			margin += quoteMarker
		} else if s.indented&(1<<i) != 0 {
			margin += strings.Repeat(" ", len(b.marker))
		}
	}
	return margin
}

// separator leaves a blank line where the agent did, or Markdown needs one.
func (s *sheet) separator(l *line, continues bool) string {
	if continues || !l.gap && s.mayTouch(l) {
		return "\n"
	}
	if margin := s.margin(l.boxes[:l.kept]); l.kind <= headingLine && s.last <= headingLine && strings.Contains(margin, quoteMarker) {
		return "\n" + margin + "\n"
	}
	return "\n\n"
}

func (s *sheet) mayTouch(l *line) bool {
	switch {
	case s.last > codeLine || l.kind > codeLine:
		return false
	case s.last != textLine:
		return true
	case !l.opensItem():
		return l.kind != textLine
	}
	// Only these can follow a line of text without joining it.
	b := l.boxes[l.kept]
	return b.marker == bulletMarker || b.number == 1 || !b.first && s.indented&(1<<l.kept) != 0
}

func (d *Dialect) rule() string {
	if d.Rules {
		return "---"
	}
	return strings.Repeat("─", 20)
}

func (d *Dialect) taskBox(checked bool) string {
	unticked, ticked := "☐ ", "☑ "
	if d.Tasks {
		unticked, ticked = "[ ] ", "[x] "
	}
	if checked {
		return ticked
	}
	return unticked
}
