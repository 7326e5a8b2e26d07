package markdown

import "slices"

// Page is the text of one post.
type Page struct {
	Text string
	// Inexact says that code on the page may not show byte for byte: it held a
	// mention, a control character or a line too long for a page, for example.
	Inexact bool
	// Open marks a page before the last that later text may still change.
	Open bool
}

// Pager splits one growing answer into pages. It is not safe for concurrent use.
type Pager struct {
	reader reader
	packer packer
}

// NewPager returns a pager for one answer.
func NewPager(d Dialect) *Pager {
	return &Pager{reader{d: &d}, packer{sheet: sheet{d: &d}}}
}

// Pages renders text, which is the whole answer so far and only grows between
// calls. It returns at most limit pages, or all if limit is 0; more says that the
// limit left some out. Blank text has no pages.
//
// Every page but the last is finished unless it is open: it never changes, and does
// not depend on how the text arrived. A page is open while the line that overflows
// it is still being written.
func (p *Pager) Pages(text string, done bool, limit int) (pages []Page, more bool) {
	for limit == 0 || len(p.packer.pages) < limit {
		lines, ok := p.reader.next(text)
		if !ok {
			break
		}
		p.packer.add(lines...)
	}
	// The rest is laid out on a copy, since the next call reads it again.
	draft := p.packer
	finished := len(draft.pages)
	if limit == 0 || finished < limit {
		settled, open := p.reader.rest(text, done)
		draft.add(settled...)
		finished = len(draft.pages)
		draft.stop = limit
		draft.add(open...)
	}
	if limit > 0 && finished >= limit {
		return slices.Clone(draft.pages[:limit]), true
	}
	if len(draft.lines) > 0 {
		draft.turn()
	}
	if pages = slices.Clone(draft.pages); limit > 0 {
		pages = pages[:min(limit, len(pages))]
	}
	for i := finished; i < len(pages)-1; i++ {
		pages[i].Open = true
	}
	return pages, false
}
