package markdown

import (
	"unicode/utf16"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v3/graphemes"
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
	if u == Runes {
		return utf8.RuneCountInString(text)
	}
	n := 0
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// Shorten returns text if it is at most limit units long, and otherwise as many
// of its graphemes as fit beside an ellipsis.
func Shorten(text string, limit int, unit Unit) string {
	const ellipsis = "…"
	if unit.Len(text) <= limit {
		return text
	}
	room := limit - unit.Len(ellipsis)
	if room < 0 {
		return ""
	}
	return text[:wholeGraphemes(text, room, unit)] + ellipsis
}

// wholeGraphemes returns the offset of the last grapheme boundary within limit.
func wholeGraphemes(text string, limit int, unit Unit) int {
	for g := graphemes.FromString(text); g.Next(); {
		if limit -= unit.Len(g.Value()); limit < 0 {
			return g.Start()
		}
	}
	return len(text)
}

// runeStart moves an offset back to the start of the character that it is in.
func runeStart(text string, at int) int {
	for i := at; i >= 0 && i > at-utf8.UTFMax && i < len(text); i-- {
		if utf8.RuneStart(text[i]) {
			return i
		}
	}
	return at
}

// cutPoint returns the best offset up to limit at which to cut a word: between
// graphemes, or between characters if the first grapheme is too long.
func cutPoint(text string, limit int) int {
	if at := wholeGraphemes(text, limit, Bytes); at > 0 {
		return at
	}
	return runeStart(text, limit)
}
