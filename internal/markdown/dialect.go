// Package markdown renders an agent's Markdown as pages that fit a chat
// platform, lose nothing and notify nobody.
//
// The answer is parsed a window at a time (reader.go), each window is flattened
// into lines (blocks.go, spans.go, table.go), and the lines are laid on pages
// (packer.go, sheet.go). Nothing the agent wrote reaches a page as markup: all
// markup is written anew, around escaped text (inline.go, escape.go).
package markdown

import "regexp"

// Dialect describes how one platform shows text. The zero value is [Plain].
type Dialect struct {
	// PageSize is the most that a page holds, in Unit. Zero means no limit. With
	// Markup it must be a few hundred, to hold a link inside a nested list.
	PageSize int
	Unit     Unit
	// MaxStandalone is the most headings, rules and tables on a page. Zero means
	// no limit.
	MaxStandalone int

	// Markup is set when the platform reads Markdown. Without it, styles are
	// dropped and nothing is escaped.
	Markup bool
	// Entities is set when the platform decodes "&lt;" and its like.
	Entities bool
	// AngleLinks wraps every address in <>.
	AngleLinks bool
	// FixedFence is set when any three backticks open or close a code block.
	FixedFence bool
	// Greedy is set when a marker pairs with the next closer, even if the marker
	// is inside a word and the closer inside code.
	Greedy bool
	// MaxHeading is the deepest heading; deeper ones turn bold. Zero means all.
	MaxHeading int
	// Rules and Tasks are set when the platform draws rules and task boxes. If
	// not, they are drawn with characters.
	Rules, Tasks bool
	Tables       TableStyle

	// Mention matches what the platform may take for a mention, even in code. A
	// match starts with "<" or "@", and is broken by an invisible space after that.
	Mention *regexp.Regexp
	// Doubtful matches harmless code, from a "&" or "<" on, that may not show as written.
	// It is left alone, and its page is [Page.Inexact].
	Doubtful *regexp.Regexp
}

// TableStyle is a way to show a table.
type TableStyle int

// The ways to show a table.
const (
	Aligned TableStyle = iota // columns padded with spaces, for a fixed-width font
	Native                    // a Markdown table
	Records                   // a bullet for each row, each cell after its header
)

// Plain is for a terminal or a pipe: one page of unescaped text.
var Plain Dialect
