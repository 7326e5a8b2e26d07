package terminal

import (
	"slices"
	"strings"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// post is a post, and how much of it has been printed for good.
type post struct {
	gateway.Post
	id   ids.Message
	body []line

	headed  bool
	printed []line         // of the body
	noted   []string       // the notes that were printed
	menus   []gateway.Menu // as they were printed
	stale   bool           // it has changed since it was printed

	// For a card: when it may be shown, when it was, and whether it has its answer.
	due, shown time.Time
	answered   bool
	filled     []gateway.Action // of the buttons whose forms were taken
}

// changing reports whether the post is an answer that grows, or a sign of waiting
// that will be taken down.
func (p *post) changing() bool { return p.Growing || p.Passing }

// isCard reports whether the post needs an answer.
func (p *post) isCard() bool {
	return slices.ContainsFunc(p.Buttons, func(b gateway.Button) bool { return b.Need != gateway.Optional })
}

// stays reports whether the post is a card that no turn waits for. Any other line than
// a choice passes over it, and from then on only its shortcuts answer it.
func (p *post) stays() bool {
	return slices.ContainsFunc(p.Buttons, func(b gateway.Button) bool { return b.Need == gateway.Offered })
}

// rest returns the part of the body that is still to be printed. A printed line
// that has since come to say something else is among it.
func (p *post) rest() []line {
	n := 0
	for n < min(len(p.printed), len(p.body)) && sameWords(p.printed[n].text, p.body[n].text) {
		n++
	}
	rest := p.body[n:]
	if n == len(p.printed)-1 && len(rest) > 0 && !rest[0].code {
		rest = slices.Clone(rest)
		rest[0].text = strings.TrimPrefix(rest[0].text, p.printed[n].text)
	}
	return rest
}

// padding is what changes in earlier lines as a table widens or a fence lengthens.
var padding = strings.NewReplacer(" ", "", "-", "", "─", "", "`", "")

func sameWords(a, b string) bool { return a == b || padding.Replace(a) == padding.Replace(b) }

// take returns the heading and the next n lines of the body, and counts them as printed.
func (p *post) take(n int) []line {
	var lines []line
	if p.Heading != "" && !p.headed {
		heading := gatewayLine(p.Heading, bold)
		if p.isCard() {
			heading.style = yellow
		}
		lines, p.headed = append(lines, heading), true
	}
	if rest := p.rest(); n > 0 {
		lines = append(lines, rest[:n]...)
		p.printed = p.body[:len(p.body)-len(rest)+n]
	}
	return lines
}

// finishedParagraphs counts the lines of the rest that come before its last blank one.
func (p *post) finishedParagraphs() int {
	for i, l := range slices.Backward(p.rest()) {
		if l.text == "" {
			return i
		}
	}
	return 0
}

// ending returns what follows the body, if it is new. With hints, the last note
// says how to press the buttons of a post that is not a card.
func (p *post) ending(hints bool) []line {
	if slices.Equal(p.noted, p.Notes) && !p.isCard() {
		return nil
	}
	p.noted = p.Notes
	lines := noteLines(p.Notes)
	if p.isCard() {
		return append(lines, p.cardLines()...)
	}
	for _, b := range p.Buttons {
		if hints && len(lines) > 0 {
			lines[len(lines)-1].text += " · " + shortcut(b)
		}
	}
	return lines
}

func shortcut(b gateway.Button) string { return "/" + strings.ToLower(b.Label) }
