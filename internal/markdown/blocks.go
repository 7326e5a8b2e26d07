package markdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
)

type kind int

const (
	textLine kind = iota
	headingLine
	codeLine
	ruleLine
	rowLine
)

// line is what pages are filled with. It holds all that is needed to show it at
// the top of a page.
type line struct {
	kind  kind
	spans []span // a codeLine has exactly one
	level int    // of a headingLine
	lang  string // of a codeLine
	row   *row   // of a rowLine

	boxes  []box // outermost first
	kept   int   // how many of the boxes were opened by earlier lines
	starts bool  // it is the first of its block
	gap    bool  // the agent left a blank line above it
	glued  bool  // it is the rest of a line that was too long for a window

	node    ast.Node
	from    int  // where its block's text starts in the window, or its own if it is code
	end     int  // the offset after it in the window
	settled bool // no further source line can change it, or a line before it
}

// box is a quote or a list item.
type box struct {
	marker string
	task   string
	number int
	first  bool // of its list
}

const (
	quoteMarker  = "> "
	bulletMarker = "- "
)

// opensItem reports whether the line carries the marker of a list item.
func (l *line) opensItem() bool {
	return slices.ContainsFunc(l.boxes[l.kept:], func(b box) bool { return b.marker != quoteMarker })
}

// walker flattens one window into lines.
type walker struct {
	*reader
	src   string
	bytes []byte
	lines []line
	kept  int // for the next line
}

func (r *reader) parse(src string) []line {
	w := walker{reader: r, src: src, bytes: []byte(src)}
	w.children(grammar.Parse(w.bytes), nil)
	return w.lines
}

func (w *walker) children(parent ast.Node, boxes []box) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		l := line{node: n, boxes: boxes, from: startOf(n), starts: true}
		switch n := n.(type) {
		case *ast.Blockquote:
			w.children(n, w.enter(boxes, box{marker: quoteMarker}))
		case *ast.List:
			w.list(n, boxes)
		case *ast.Paragraph:
			w.paragraph(n, l)
		case *ast.Heading:
			w.heading(n, l)
		case *ast.CodeBlock:
			w.code(n, l)
		case *gfm.Table:
			w.table(n, l)
		case *ast.ThematicBreak:
			l.kind = ruleLine
			w.emitWhole(l, n.Pos())
		}
	}
}

// startOf is where a block starts. goldmark's Pos is -1 for a paragraph of one line.
func startOf(n ast.Node) int {
	if p, ok := n.(*ast.Paragraph); ok {
		return p.Source()[0].Start
	}
	return n.Pos()
}

func (w *walker) enter(boxes []box, b box) []box {
	w.kept = min(w.kept, len(boxes))
	return append(slices.Clip(boxes), b)
}

func (w *walker) emit(l line) {
	l.kept, w.kept = min(w.kept, len(l.boxes)), len(l.boxes)
	if l.end <= len(w.carry) {
		return
	}
	if l.starts {
		above := lineStart(w.src, l.from)
		l.gap = above > 0 && strings.Trim(w.src[lineStart(w.src, above-1):above], "> \t\r\n") == ""
	}
	if l.glued = w.glued && len(w.lines) == 0; l.glued && len(l.spans) > 0 {
		l.spans[0].text = strings.TrimPrefix(l.spans[0].text, filler)
	}
	w.lines = append(w.lines, l)
}

// emitWhole emits a line that nothing after its last source line can change.
func (w *walker) emitWhole(l line, last int) {
	l.end, l.settled = lineEnd(w.src, last), true
	w.emit(l)
}

func (w *walker) list(list *ast.List, boxes []box) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if item.Pos() < len(w.carry) && len(boxes) < len(w.boxes) {
			number = w.boxes[len(boxes)].number
		}
		b := box{marker: bulletMarker, number: number, first: item == list.FirstChild()}
		if list.IsOrdered() {
			b.marker = strconv.Itoa(number) + ". "
		}
		if status, ok := extension.TaskStatusOf(item); ok {
			b.task = w.d.taskBox(status == extension.TaskStatusCompleted)
		}
		inside := w.enter(boxes, b)
		w.children(item, inside)
		if !item.HasChildren() { // never settled, since its text may start on the next line
			w.emit(line{node: item, boxes: inside, starts: true, from: item.Pos(), end: lineEnd(w.src, item.Pos())})
		}
		number++
	}
}

// paragraph settles a line only once there is a next, since that one could
// make it a heading or the header of a table.
func (w *walker) paragraph(p *ast.Paragraph, l line) {
	in := w.inlines(p)
	last := p.Source()[len(p.Source())-1]
	in.breaks = append(in.breaks, lineBreak{len(in.spans), last.Start, true})
	from := 0
	for _, b := range in.breaks {
		l.end = lineEnd(w.src, b.at)
		parts := splitLines(in.spans[from:b.spans])
		for i, part := range parts {
			l.spans = w.d.tidy(part)
			l.settled = i == len(parts)-1 && b.closed && l.end < len(w.src)
			w.emit(l)
			l.starts = false
		}
		from = b.spans
	}
}

func (w *walker) heading(h *ast.Heading, l line) {
	l.kind, l.level, l.spans = headingLine, h.Level, w.oneLine(h)
	if w.d.MaxHeading > 0 && h.Level > w.d.MaxHeading {
		l.kind, l.spans = textLine, emboldened(l.spans)
	}
	last := h.Pos()
	if h.HeadingKind == ast.HeadingKindSetext {
		last = lineEnd(w.src, h.Source()[0].Start)
	}
	w.emitWhole(l, last)
}

// code first emits a line of text for the opening fence. That shows the marker of
// a list item that starts here, and whatever follows the fence if it is more than
// a language.
func (w *walker) code(c *ast.CodeBlock, l line) {
	info := c.Info.Value(w.bytes)
	if l.lang = language(info); l.lang != info {
		l.spans = w.d.tidy([]span{{text: info, code: true}})
	}
	l.end = lineEnd(w.src, c.Pos())
	w.emit(l)
	l.kind, l.starts = codeLine, false
	for _, segment := range c.Value.Segments() {
		code := strings.TrimSuffix(strings.TrimSuffix(string(segment.Bytes(w.bytes)), "\n"), "\r")
		l.spans, l.from = []span{{text: code, code: true}}, min(segment.Start, len(w.src))
		w.emitWhole(l, segment.Stop-1)
	}
}
