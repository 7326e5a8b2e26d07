package terminal

import (
	"slices"
	"time"
)

// unsettledLines end a growing body: a line half written, and a closing fence.
const unsettledLines = 2

// draw prints what has become final, and redraws the rest.
func (b *board) draw() {
	var presented *post
	for _, p := range b.posts {
		if !p.stale || p.changing() || p.isCard() && (p != b.frontCard() || time.Now().Before(p.due)) {
			continue
		}
		if p.isCard() {
			if presented = p; b.onCard != nil {
				b.onCard()
			}
			b.printGrowing(func(p *post) int { return len(p.rest()) })
		}
		b.add(p, slices.Concat(p.take(len(p.rest())), b.menuLines(p), p.ending(b.screen.live)))
		p.stale = false
	}
	if !b.growing() {
		b.releaseHeld()
	}
	var changing []string
	if b.screen.live {
		b.printGrowing(b.overflow)
		changing = b.screen.rows(b.changingLines()...)
	} else {
		b.printGrowing((*post).finishedParagraphs)
	}
	if b.err == nil {
		b.err = b.screen.draw(b.screen.rows(b.final...), changing, b.draft)
	}
	b.final = nil
	if presented != nil {
		presented.shown = time.Now()
	}
}

// menuLines returns what is new in a panel. Its numbers are then those for /pick.
func (b *board) menuLines(p *post) []line {
	if p.isCard() {
		return nil
	}
	lines, listed := p.panelLines()
	if listed {
		b.panel = p
	}
	return lines
}

// printGrowing prints the next few lines of each growing answer for good.
func (b *board) printGrowing(count func(*post) int) {
	for _, p := range b.posts {
		if p.Growing {
			b.add(p, p.take(count(p)))
		}
	}
}

// overflow counts the lines of a growing answer that have no room on the screen.
func (b *board) overflow(p *post) int {
	excess := len(b.screen.rows(b.changingLines()...)) - b.screen.room(b.draft)
	rest, n := p.rest(), 0
	for ; excess > 0 && n < len(rest)-unsettledLines; n++ {
		excess -= len(b.screen.rows(rest[n]))
	}
	return n
}

// changingLines returns what is redrawn above the draft.
func (b *board) changingLines() []line {
	card := b.frontCard()
	asking := b.filling || card != nil && !card.stale && !card.answered
	var lines, waiting []line
	for _, p := range b.posts {
		switch {
		case p.Growing && asking:
			lines = append(lines, b.setOff(p, p.rest())...)
		case p.Growing:
			notes := noteLines(p.Notes)
			if len(notes) > 0 {
				notes[len(notes)-1].text += " · Ctrl-C stops"
			}
			lines = append(lines, b.setOff(p, slices.Concat(p.rest(), notes))...)
		case p.changing():
			waiting = append(waiting, noteLines(p.Notes)...)
		}
	}
	lines = slices.Concat(lines, b.setOff(nil, slices.Concat(b.held, waiting)))
	if b.filling {
		return append(lines, gatewayLine("Ctrl-C leaves the form", dim))
	}
	if asking {
		if b.last != card || len(lines) > 0 {
			lines = append(lines, line{}, gatewayLine("Still open: "+card.Heading, yellow))
		}
		return append(lines, gatewayLine("Type a number or a name, then Enter · Ctrl-C stops", dim))
	}
	return append(lines, line{})
}

// releaseHeld queues the follow-ups that were held.
func (b *board) releaseHeld() {
	b.add(nil, b.held)
	b.held = nil
}

// add queues lines for printing, after a blank one unless they carry on a post.
func (b *board) add(p *post, lines []line) {
	if len(lines) == 0 {
		return
	}
	b.final = append(b.final, b.setOff(p, lines)...)
	b.last, b.gap = p, true
}

func (b *board) setOff(p *post, lines []line) []line {
	if len(lines) == 0 || !b.gap || p != nil && p == b.last || lines[0].text == "" {
		return lines
	}
	return append([]line{{}}, lines...)
}
