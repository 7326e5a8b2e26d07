package terminal

import (
	"fmt"
	"slices"
	"time"

	"chatbot/gateway"
)

// card is a post that waits for an answer, as it was at one moment.
type card struct {
	post    *post
	choices []choice
	shown   time.Time
}

// frontCard returns the oldest post that has not been settled. Later ones wait for it,
// so that there is never a doubt which one a number answers.
func (b *board) frontCard() *post {
	if i := slices.IndexFunc(b.posts, func(p *post) bool { return p.isCard() && (!p.answered || !p.stays()) }); i >= 0 {
		return b.posts[i]
	}
	return nil
}

// remark adds a line of ours under a card.
func (b *board) remark(c *card, text string) { b.under(c, gatewayLine(text, normal)) }

func (b *board) under(c *card, lines ...line) { b.show(func() { b.add(c.post, lines) }) }

// state returns the card that can be answered now, if any, and whether a post is
// sure to change again.
func (b *board) state() (open *card, unfinished bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.frontCard()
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
