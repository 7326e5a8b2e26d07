package outbox

import (
	"slices"

	"chatbot/internal/markdown"
)

// book renders one delivery's text, which only grows, and renders nothing twice.
// Each cut in the text starts a chapter, on a page of its own.
type book struct {
	dialect  markdown.Dialect
	chapters []chapter
	// endsAtCut is set when the last chapter had no page.
	endsAtCut bool
}

type chapter struct {
	pager *markdown.Pager
	// pages and more are the pager's answer to asked.
	asked request
	pages []markdown.Page
	more  bool
}

type request struct {
	length, limit int
	done          bool
}

// pages is [markdown.Pager.Pages], except that each cut allows one more page.
func (b *book) pages(text string, cuts []int, done bool, limit int) (pages []markdown.Page, more bool) {
	from := 0
	for i, to := range append(slices.Clip(cuts), len(text)) {
		if i == len(b.chapters) {
			b.chapters = append(b.chapters, chapter{})
		}
		c, to := &b.chapters[i], min(to, len(text))
		asked := request{length: to - from, limit: limit + i - len(pages), done: done || i < len(cuts)}
		if c.pager == nil || asked.length < c.asked.length {
			*c = chapter{pager: markdown.NewPager(b.dialect)}
		}
		if c.asked != asked {
			c.asked = asked
			c.pages, c.more = c.pager.Pages(text[from:to], asked.done, asked.limit)
		}
		pages, from, b.endsAtCut = append(pages, c.pages...), to, i > 0 && len(c.pages) == 0
		if c.more {
			return pages, true
		}
	}
	return pages, false
}
