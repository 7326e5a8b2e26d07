package markdown

import "strings"

// A window starts small, so that streaming parses little twice, and doubles until
// it holds a settled line. The upper bound keeps the cost linear where the
// parser's is not; its price is that no inline style can be longer.
const (
	minWindow = 1 << 9
	maxWindow = 1 << 14
)

// reader parses an answer in windows whose bounds depend on the text alone, never
// on how it arrived.
type reader struct {
	d    *Dialect
	pos  int // how much of the answer has been read
	size int // of the next window to try

	// carry is Markdown that shows nothing and reopens the blocks open at pos.
	carry string
	boxes []box // the quotes and list items among those blocks
	glued bool  // pos is in the middle of a line
}

// next returns the settled lines of the next window, if text fills that window.
func (r *reader) next(text string) (lines []line, ok bool) {
	r.size = min(max(r.size, minWindow, len(r.carry)), maxWindow)
	if len(text)-r.pos <= r.size {
		return nil, false
	}
	window := text[r.pos : r.pos+r.size]
	src, lines := r.completeLines(window)
	switch n := countSettled(lines); {
	case n > 0:
		lines = lines[:n]
	case r.size < maxWindow:
		r.size *= 2
		return nil, true
	case len(lines) == 0:
		return r.partOfLine(window), true
	}
	last := lines[len(lines)-1]
	*r = reader{d: r.d, pos: r.pos + last.end - len(r.carry), carry: reopen(src, last.node), boxes: last.boxes}
	return lines, true
}

// completeLines parses a window up to its last line break.
func (r *reader) completeLines(window string) (src string, lines []line) {
	src = r.carry + window[:lineStart(window, len(window))]
	if len(src) == len(r.carry) {
		return src, nil
	}
	return src, r.parse(src)
}

// partOfLine reads the start of a line that is longer than any window.
func (r *reader) partOfLine(window string) []line {
	at := strings.LastIndexByte(window, ' ')
	if at < len(window)/2 {
		at = cutPoint(window, len(window)-8)
	}
	src := r.carry + window[:at]
	lines := r.parse(src)
	*r = reader{d: r.d, pos: r.pos + at, size: maxWindow}
	if len(lines) > 0 {
		last := lines[len(lines)-1]
		r.carry, r.boxes, r.glued = reopenLine(src, last), last.boxes, true
	}
	return lines
}

// rest returns the lines after the last full window: those that no later text
// can change, and the others.
func (r *reader) rest(text string, done bool) (settled, open []line) {
	src := r.carry + text[r.pos:]
	if done {
		return r.parse(src), nil
	}
	complete, lines := r.completeLines(text[r.pos:])
	n := countSettled(lines)
	if settled = lines[:n]; complete != src {
		lines = r.parse(src)
	}
	if len(lines) == 0 {
		return nil, nil
	}
	if mended := mend(src, lines[len(lines)-1]); mended != src {
		lines = r.parse(mended)
	}
	return settled, lines[min(n, len(lines)):]
}

func countSettled(lines []line) int {
	n := len(lines)
	for n > 0 && !lines[n-1].settled {
		n--
	}
	return n
}

// lineStart returns the offset of the line that holds an offset.
func lineStart(src string, at int) int {
	return strings.LastIndexByte(src[:min(at, len(src))], '\n') + 1
}

// lineEnd returns the offset after the line that holds an offset.
func lineEnd(src string, at int) int {
	if i := strings.IndexByte(src[min(at, len(src)):], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(src)
}
