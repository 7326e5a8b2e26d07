// Package markdown renders an agent's Markdown as pages that fit a chat
// platform, lose nothing and notify nobody.
package markdown

import (
	"strings"
	"unicode/utf16"
)

// Unit is what a platform counts when it measures text.
type Unit int

// The units of length.
const (
	Bytes Unit = iota
	Runes
	UTF16
)

// Len measures text.
func (u Unit) Len(text string) int {
	if u == Bytes {
		return len(text)
	}
	n := 0
	for _, r := range text {
		if u == UTF16 {
			n += utf16.RuneLen(r)
		} else {
			n++
		}
	}
	return n
}

// Dialect describes how one platform shows text.
type Dialect struct {
	PageSize int
	Unit     Unit
}

// Plain is for a terminal or a pipe.
var Plain Dialect

// Literal renders plain text so that it shows as written and notifies nobody.
func (d Dialect) Literal(text string) string { return Escape(text) }

// Page is the text of one post.
type Page struct {
	Text    string
	Inexact bool
}

// Pager splits one growing answer into pages.
type Pager struct{ d Dialect }

// NewPager returns a pager for one answer.
func NewPager(d Dialect) *Pager { return &Pager{d} }

// Pages renders the answer so far.
func (p *Pager) Pages(text string, done bool, limit int) (pages []Page, more bool) {
	for strings.TrimSpace(text) != "" {
		if limit > 0 && len(pages) == limit {
			return pages, true
		}
		n := len(text)
		if p.d.PageSize > 0 {
			n = min(n, p.d.PageSize)
		}
		pages, text = append(pages, Page{Text: text[:n]}), text[n:]
	}
	return pages, false
}

// Escape returns text as inline Markdown that renders literally.
func Escape(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "`", "\\`", "<", `\<`, "[", `\[`, "_", `\_`).Replace(text)
}

// Code returns text as an inline code span.
func Code(text string) string { return "`" + text + "`" }

// Fence returns code as a fenced block.
func Fence(lang, code string) string { return "```" + lang + "\n" + code + "\n```" }

// Shorten cuts text to at most limit units.
func Shorten(text string, limit int, unit Unit) string {
	if unit.Len(text) <= limit {
		return text
	}
	r := []rune(text)
	r = r[:min(len(r), limit)]
	for len(r) > 0 && unit.Len(string(r)+"…") > limit {
		r = r[:len(r)-1]
	}
	return string(r) + "…"
}
