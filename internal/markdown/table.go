package markdown

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
)

const (
	maxHeader  = 500 // bytes of source; a longer header is shown once, as a row
	maxPadding = 60  // a wider cell overhangs its column
)

// row is one row of a table.
type row struct {
	cells  [][]span
	header [][]span // nil if it is not to be repeated
	align  []gfm.Alignment
}

func (w *walker) table(t *gfm.Table, l line) {
	head := t.FirstChild()
	l.from = head.Pos()
	delimiter := lineEnd(w.src, l.from)
	header := row{cells: w.cells(head)}
	for c := range head.Children() {
		if cell, ok := c.(*gfm.TableCell); ok {
			header.align = append(header.align, cell.Alignment)
		}
	}
	l.end = lineEnd(w.src, delimiter)
	first := l
	first.kind, first.row = rowLine, &header
	rows := []line{first}
	if body := head.NextSibling(); body != nil {
		for n := range body.Children() {
			next := first
			next.starts, next.from, next.end = false, n.Pos(), lineEnd(w.src, n.Pos())
			next.row, next.settled = &row{cells: w.cells(n), align: header.align}, true
			if delimiter-l.from <= maxHeader {
				next.row.header = header.cells
			}
			rows = append(rows, next)
		}
	}
	if w.d.Tables == Aligned {
		rows = w.aligned(rows)
	} else if len(rows) > 1 && rows[1].row.header != nil {
		rows = rows[1:] // they bring their header along
	}
	w.emit(l) // shows the marker of a list item that starts here
	for _, r := range rows {
		r.starts = false
		w.emit(r)
	}
}

// cells returns the cells of a row. The parser drops those that have no header,
// so their source joins the last.
func (w *walker) cells(n ast.Node) (cells [][]span) {
	for c := range n.Children() {
		cells = append(cells, w.oneLine(c))
	}
	if last, ok := n.LastChild().(*gfm.TableCell); ok && len(last.Source()) > 0 {
		stop := last.Source()[0].Stop
		if extra := strings.Trim(w.src[stop:lineEnd(w.src, stop)], "| \t\r\n"); extra != "" {
			i := len(cells) - 1
			cells[i] = append(cells[i], w.d.tidy([]span{{text: "| " + extra}})...)
		}
	}
	return cells
}

// aligned turns rows into lines of text. Any row can widen a column, so none is
// settled before the table ends.
func (w *walker) aligned(rows []line) []line {
	widths := make([]int, len(rows[0].row.cells))
	texts := make([][]string, len(rows))
	for i, l := range rows {
		for column, cell := range l.row.cells {
			text, _ := w.d.inline(cell, inCell)
			texts[i] = append(texts[i], text)
			widths[column] = max(widths[column], min(displaywidth.String(text), maxPadding))
		}
	}
	dashes := make([]string, len(widths))
	for column, n := range widths {
		dashes[column] = strings.Repeat("─", n)
	}
	rows, texts = slices.Insert(rows, 1, rows[0]), slices.Insert(texts, 1, dashes)
	for i, cells := range texts {
		for column, text := range cells {
			pad := strings.Repeat(" ", max(0, widths[column]-displaywidth.String(text)))
			if cells[column] = text + pad; rows[i].row.align[column] == gfm.AlignRight {
				cells[column] = pad + text
			}
		}
		rows[i].kind, rows[i].settled = textLine, false
		rows[i].spans = []span{{text: strings.TrimRight(strings.Join(cells, "  "), " ")}}
	}
	return rows
}

// record turns a row into a list item, which unlike a row can be split.
func (l *line) record() {
	for i, cell := range l.row.cells {
		if len(cell) == 0 {
			cell = []span{{text: "–"}}
		}
		if len(l.spans) > 0 {
			l.spans = append(l.spans, span{text: " · "})
		}
		if l.row.header != nil && len(l.row.header[i]) > 0 {
			l.spans = append(append(l.spans, emboldened(l.row.header[i])...), span{text: ": "})
		}
		l.spans = append(l.spans, cell...)
	}
	l.kind, l.starts = textLine, true
	l.boxes = append(slices.Clip(l.boxes), box{marker: bulletMarker})
}

// nativeRow writes a row as Markdown, below its header if it is the first.
func (d *Dialect) nativeRow(r *row, first bool) (text string, inexact bool) {
	write := func(cells [][]span) string {
		out := "|"
		for _, cell := range cells {
			s, altered := d.inline(cell, inCell)
			out, inexact = out+" "+s+" |", inexact || altered
		}
		return out
	}
	text = write(r.cells)
	if !first {
		return text, inexact
	}
	head := []string{write(r.header), "\n|"}
	for _, a := range r.align {
		head = append(head, delimiters[a])
	}
	return strings.Join(head, "") + "\n" + text, inexact
}

var delimiters = map[gfm.Alignment]string{
	gfm.AlignNone: " --- |", gfm.AlignLeft: " :-- |", gfm.AlignRight: " --: |", gfm.AlignCenter: " :-: |",
}
