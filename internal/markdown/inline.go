package markdown

import (
	"bytes"
	"strings"
	"unicode"
)

// place is where text stands, which decides what in it needs escaping.
type place int

const (
	midLine place = iota
	atLineStart
	inCell // also a link's label, which a bracket would end
)

var styleMarkers = []struct {
	style  style
	marker string
}{{bold, "**"}, {italic, "*"}, {struck, "~~"}}

// inlineWriter writes spans with markers that nest, and never touch a space on
// their inner side.
type inlineWriter struct {
	d     *Dialect
	out   []byte
	open  []opened
	space string // held back until the markers before it are closed
}

// opened is a style or a link that is waiting for its closer.
type opened struct {
	style  style
	url    string
	closer string
}

// inline renders one line, and reports whether code in it may not show exactly.
func (d *Dialect) inline(spans []span, where place) (text string, inexact bool) {
	w := inlineWriter{d: d}
	for i, s := range spans {
		trailing := ""
		if !s.code && d.Markup {
			core := strings.TrimLeftFunc(s.text, unicode.IsSpace)
			w.space += s.text[:len(s.text)-len(core)]
			if s.text = strings.TrimRightFunc(core, unicode.IsSpace); s.text == "" {
				continue
			}
			trailing = core[len(s.text):]
		}
		at := where
		if at == atLineStart && len(w.out) > 0 {
			at = midLine
		}
		if s.bare && d.AngleLinks {
			w.restyle(span{style: s.style}, 0)
			w.out = append(w.out, "<"+s.url+">"...)
			continue
		}
		if d.Greedy && s.code && strings.ContainsAny(s.text, "*~") {
			s.style = 0
		}
		if d.Markup {
			w.restyle(s, spans[min(i+1, len(spans)-1)].style)
		}
		if s.code && d.Markup && bytes.HasSuffix(w.out, []byte("`")) { // or the two would be one run
			w.out = append(w.out, invisible...)
		}
		shown, altered := d.content(s, at)
		w.out, w.space, inexact = append(w.out, shown...), trailing, inexact || altered
	}
	w.closeFrom(0)
	return d.breakMentions(string(w.out)), inexact
}

func (d *Dialect) content(s span, where place) (text string, inexact bool) {
	if !s.code {
		if s.url != "" {
			where = inCell
		}
		return d.escape(printable(s.text), where), false
	}
	code, inexact := d.safeCode(s.text)
	if d.FixedFence && spanTicks(code) >= minFence {
		code, inexact = breakRuns(code, "``"), true
	}
	if where == inCell && d.Markup {
		code = strings.ReplaceAll(code, "|", `\|`)
	}
	return Code(code), inexact
}

// restyle closes and opens what it takes to write s. Styles that last into the
// next span open first.
func (w *inlineWriter) restyle(s span, next style) {
	for i, o := range w.open {
		if o.style&^s.style != 0 || o.url != "" && o.url != s.url {
			w.closeFrom(i)
			break
		}
	}
	if len(w.out) > 0 {
		w.out = append(w.out, printable(w.space)...)
	}
	w.space = ""
	for _, o := range w.open {
		if s.style &^= o.style; o.url != "" {
			s.url = ""
		}
	}
	if s.url != "" {
		w.openLink(s.url)
	}
	for _, styles := range []style{s.style & next, s.style &^ next} {
		for _, m := range styleMarkers {
			if styles&m.style != 0 {
				w.out, w.open = append(w.out, m.marker...), append(w.open, opened{style: m.style, closer: m.marker})
			}
		}
	}
}

func (w *inlineWriter) openLink(url string) {
	if n := len(w.out); n > 0 && w.out[n-1] == '!' { // or it would be an image
		w.out = append(w.out[:n-1], `\!`...)
	}
	closer := "](" + url + ")"
	if w.d.AngleLinks {
		closer = "](<" + url + ">)"
	}
	w.out, w.open = append(w.out, '['), append(w.open, opened{url: url, closer: closer})
}

func (w *inlineWriter) closeFrom(depth int) {
	for i := len(w.open) - 1; i >= depth; i-- {
		w.out = append(w.out, w.open[i].closer...)
	}
	w.open = w.open[:depth]
}
