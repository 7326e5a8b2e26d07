package terminal

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

const (
	// cardDelay lets the words that led up to a card arrive before it is shown.
	cardDelay = 4 * editGap
	// keptPosts is how many finished posts can still be edited.
	keptPosts = 16
	// unsettledLines end a growing body: a line half written, and a closing fence.
	unsettledLines = 2
)

// board decides which parts of the posts are final, and keeps the screen up to date.
type board struct {
	// changed gets a value after any change.
	changed chan struct{}

	mu     sync.Mutex // guards all below, and orders writes
	screen screen
	posts  []*post
	// offers are the buttons under the latest answer.
	offers []gateway.Button
	// panel is the post whose menus /pick chooses from.
	panel *post
	// filling is set while the lines that are typed go to a form.
	filling bool
	// held are follow-ups, kept below the answer that is growing so as not to split it.
	held  []line
	draft draft
	// onCard, if set, is called just before a card is printed.
	onCard func()

	final []line // printed by the next draw
	// last is the post that was printed last, or nil if something else was.
	last *post
	// gap is set once anything has been printed, and a blank line can set off the next.
	gap bool
	err error // of the first write that failed
}

// card is a post that waits for an answer, as it was at one moment.
type card struct {
	post    *post
	choices []choice
	shown   time.Time
}

func newBoard(out io.Writer) *board {
	return &board{changed: make(chan struct{}, 1), screen: screen{out: out}}
}

// update makes a change and shows its effect.
func (b *board) update(change func()) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.screen.measure()
	change()
	b.draw()
	select {
	case b.changed <- struct{}{}:
	default:
	}
	if b.err != nil {
		return fmt.Errorf("%w: %w", gateway.ErrThreadGone, b.err)
	}
	return nil
}

// show is update for callers that leave a failure for [board.state] to report.
func (b *board) show(change func()) { _ = b.update(change) }

func (b *board) refresh() { b.show(func() {}) }

func (b *board) create(id ids.Message, content gateway.Post) error {
	return b.update(func() {
		if b.find(id) != nil {
			return
		}
		if old := slices.IndexFunc(b.posts, func(p *post) bool { return !p.changing() && !p.isCard() && p != b.panel }); old >= 0 && len(b.posts) > keptPosts {
			b.posts = slices.Delete(b.posts, old, old+1)
		}
		p := &post{id: id}
		b.posts = append(b.posts, p)
		b.set(p, content)
	})
}

func (b *board) edit(id ids.Message, content gateway.Post) error {
	var p *post
	err := b.update(func() {
		if p = b.find(id); p != nil {
			b.set(p, content)
		}
	})
	if p == nil {
		return gateway.ErrPostGone
	}
	return err
}

func (b *board) find(id ids.Message) *post {
	if i := slices.IndexFunc(b.posts, func(p *post) bool { return p.id == id }); i >= 0 {
		return b.posts[i]
	}
	return nil
}

func (b *board) set(p *post, content gateway.Post) {
	p.Post, p.body, p.stale = content, bodyLines(content.Body), true
	switch {
	case p.Growing:
		b.offers = nil
	case p.isCard():
		p.due, p.shown, p.answered = time.Now().Add(cardDelay), time.Time{}, p.answered && !p.stays()
		time.AfterFunc(cardDelay, b.refresh)
	case len(p.Buttons) > 0:
		b.offers = p.Buttons
	}
}

// print adds lines that belong to no post.
func (b *board) print(lines ...line) error {
	return b.update(func() { b.add(nil, lines) })
}

// reply prints the answer to what the person typed last, and that too if it was held.
func (b *board) reply(lines ...line) {
	b.show(func() {
		b.release()
		b.add(nil, lines)
	})
}

// remark adds a line of ours under a card.
func (b *board) remark(c *card, text string) { b.under(c, gatewayLine(text, normal)) }

func (b *board) under(c *card, lines ...line) { b.show(func() { b.add(c.post, lines) }) }

// echo prints what the person entered.
func (b *board) echo(text string, question bool) {
	b.show(func() {
		switch card := b.card(); {
		case question && b.screen.live && b.growing():
			b.held = append(b.held, personLines(text)...)
		case !question && card != nil && card == b.last:
			b.add(card, personLines(text))
		default:
			b.add(nil, personLines(text))
		}
	})
}

func (b *board) release() {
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

func (b *board) growing() bool {
	return slices.ContainsFunc(b.posts, func(p *post) bool { return p.Growing })
}

// card returns the oldest post that has not been settled. Later ones wait for it,
// so that there is never a doubt which one a number answers.
func (b *board) card() *post {
	if i := slices.IndexFunc(b.posts, func(p *post) bool { return p.isCard() && (!p.answered || !p.stays()) }); i >= 0 {
		return b.posts[i]
	}
	return nil
}

func (b *board) draw() {
	var presented *post
	for _, p := range b.posts {
		if !p.stale || p.changing() || p.isCard() && (p != b.card() || time.Now().Before(p.due)) {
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
		b.release()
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
	card := b.card()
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

// state returns the card that can be answered now, if any, and whether a post is
// sure to change again.
func (b *board) state() (open *card, unfinished bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.card()
	if p != nil && !p.stale && !p.answered {
		open = &card{p, p.choices(), p.shown}
	}
	if b.err != nil {
		err = fmt.Errorf("write the output: %w", b.err)
	}
	return open, b.growing() || p != nil && p.stale, err
}

// dismiss takes no more answers for a card.
func (b *board) dismiss(c *card) { b.show(func() { c.post.answered = true }) }

// filled notes that one of a card's forms was taken. The last of them answers it.
func (b *board) filled(c *card, action gateway.Action) {
	b.show(func() {
		p := c.post
		p.filled = append(p.filled, action)
		p.answered = !slices.ContainsFunc(c.choices, func(c choice) bool { return c.OpensForm && !slices.Contains(p.filled, c.Action) })
	})
}

func (b *board) setFilling(on bool) { b.show(func() { b.filling = on }) }

// keepsDraft reports whether Ctrl-C is meant for the turn alone, and spares the draft.
func (b *board) keepsDraft() bool {
	_, unfinished, _ := b.state()
	b.mu.Lock()
	defer b.mu.Unlock()
	return unfinished && !b.filling
}

// pickable returns the choices of the latest panel.
func (b *board) pickable() []choice {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.panel == nil {
		return nil
	}
	return b.panel.choices()
}

// offered returns the buttons under the latest answer.
func (b *board) offered() []gateway.Button {
	b.mu.Lock()
	defer b.mu.Unlock()
	offers := slices.Clone(b.offers)
	for _, p := range slices.Backward(b.posts) {
		if p.stays() && p.answered {
			offers = append(offers, p.Buttons...)
		}
	}
	return offers
}

func (b *board) setDraft(d draft) { b.show(func() { b.draft = d }) }

// goLive starts redrawing, on a terminal that is in raw mode.
func (b *board) goLive() {
	b.show(func() {
		b.screen.live, b.screen.styled = true, os.Getenv("NO_COLOR") == ""
		b.err = b.screen.write(pasteOn)
	})
}

// close prints what there is of unfinished answers, and ends redrawing.
func (b *board) close() {
	b.show(func() {
		b.printGrowing(func(p *post) int { return len(p.rest()) })
		b.release()
	})
	b.show(func() {
		if b.screen.live {
			_ = b.screen.write(b.screen.erase() + pasteOff) // nothing is left to tell
		}
		b.screen.live = false
	})
}
