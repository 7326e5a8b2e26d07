package markdown

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// packer decides where pages end. It looks at no line after the one that
// overflows, so a page that a settled line ends is finished.
//
// Its slices are only appended to or replaced, so a copy can be filled and thrown
// away.
type packer struct {
	pages []Page
	stop  int // if not 0, lines are dropped once there are this many pages
	sheet sheet
	lines []line // those on the sheet

	// The last start of a block in the second half of the sheet, and the sheet then.
	mark   int
	marked sheet

	starts, gap bool // handed on by a line that showed nothing
}

func (p *packer) add(lines ...line) {
	for _, l := range lines {
		l.starts, l.gap = l.starts || p.starts, l.gap || p.gap
		p.starts, p.gap = false, false
		d := p.sheet.d
		if l.kind == rowLine && (d.Tables == Records || l.row.header == nil) {
			l.record()
		}
		if l.kind <= headingLine && blank(l.spans) {
			if !l.opensItem() {
				p.starts, p.gap = l.starts, l.gap
				continue
			}
			// Alone, a marker could be read as a rule or an underline.
			if l.kind, l.spans = textLine, nil; d.Markup {
				l.spans = []span{{text: invisible}}
			}
			p.starts = true
		}
		// Parts of a line that were escaped apart could join into a token.
		if l.glued && (d.Markup || d.PageSize > 0) && len(p.lines) > 0 {
			p.sheet.inexact = p.sheet.inexact || l.kind == codeLine
			p.turn()
		}
		p.place(l)
	}
}

func blank(spans []span) bool {
	for _, s := range spans {
		if s.code || strings.TrimSpace(s.text) != "" {
			return false
		}
	}
	return true
}

func (p *packer) place(l line) {
	for p.stop == 0 || len(p.pages) < p.stop {
		if l.starts && l.kept == 0 && p.sheet.halfFull() && p.sheet.last != headingLine {
			p.mark, p.marked = len(p.lines), p.sheet
		}
		if next := p.sheet.with(&l); next.fits() {
			p.keep(l, next)
			return
		}
		switch {
		case p.mark > 0:
			moved := p.lines[p.mark:]
			p.sheet = p.marked
			p.turn()
			for _, m := range moved {
				p.place(m)
			}
		case len(p.lines) > 0 && (l.kind > headingLine || sheet{d: p.sheet.d}.with(&l).fits()):
			p.turn()
		case l.kind == rowLine:
			l.record()
		default:
			if !p.split(&l) {
				return
			}
		}
	}
}

func (p *packer) keep(l line, next sheet) {
	p.sheet = next
	endless := next.d.PageSize == 0 && next.d.MaxStandalone == 0
	if !endless || len(p.lines) == 0 { // an endless page never has to move a line
		p.lines = append(p.lines, l)
	}
}

func (p *packer) turn() {
	p.pages = append(p.pages, p.sheet.page())
	p.sheet, p.lines, p.mark = sheet{d: p.sheet.d}, nil, 0
}

// split ends the page with as much of a line as fits. It leaves the rest in l,
// and reports whether there is any.
func (p *packer) split(l *line) bool {
	text := textOf(l.spans)
	head := *l
	overflows := func(at int) bool {
		head.spans, _ = cutSpans(l.spans, at)
		return !p.sheet.with(&head).fits()
	}
	room := min(len(text), p.sheet.d.PageSize*utf8.UTFMax)
	room = sort.Search(room, func(n int) bool { return overflows(runeStart(text, n+1)) })
	at, word := 0, false
	// A shorter text can escape to a longer one, so each choice is checked.
	for ; room > 0; room = at - 1 {
		if at, word = lastSpace(l.spans, room); !word {
			at = cutPoint(text, room)
		}
		if at == 0 || !overflows(at) {
			break
		}
	}
	if len(p.lines) > 0 && (!word || room <= 0) {
		p.turn()
		return true
	}
	if at == 0 { // the page is too small for anything, but the answer must end
		_, at = utf8.DecodeRuneInString(text)
	}
	head.spans, l.spans = cutSpans(l.spans, at)
	p.keep(head, p.sheet.with(&head))
	if blank(l.spans) {
		return false
	}
	p.sheet.inexact = p.sheet.inexact || l.spans[0].code && head.spans[len(head.spans)-1].code
	p.turn()
	l.kept, l.starts = len(l.boxes), false
	return true
}

// lastSpace finds the last space up to limit that follows a word and is not code.
func lastSpace(spans []span, limit int) (at int, ok bool) {
	offset := 0
	for _, s := range spans {
		if offset > limit {
			break
		}
		part := s.text[:min(len(s.text), limit-offset+1)]
		if i := strings.LastIndexAny(part, " \t"); i >= 0 && !s.code {
			at = offset + len(strings.TrimRightFunc(part[:i], unicode.IsSpace))
		}
		offset += len(s.text)
	}
	return at, at > 0
}
