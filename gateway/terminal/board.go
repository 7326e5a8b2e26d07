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
)

// board holds the posts, and keeps the screen up to date with them.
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
		b.releaseHeld()
		b.add(nil, lines)
	})
}

// echo prints what the person entered.
func (b *board) echo(text string, question bool) {
	b.show(func() {
		switch card := b.frontCard(); {
		case question && b.screen.live && b.growing():
			b.held = append(b.held, personLines(text)...)
		case !question && card != nil && card == b.last:
			b.add(card, personLines(text))
		default:
			b.add(nil, personLines(text))
		}
	})
}

func (b *board) growing() bool {
	return slices.ContainsFunc(b.posts, func(p *post) bool { return p.Growing })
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
		b.releaseHeld()
	})
	b.show(func() {
		if b.screen.live {
			_ = b.screen.write(b.screen.erase() + pasteOff) // nothing is left to tell
		}
		b.screen.live = false
	})
}
