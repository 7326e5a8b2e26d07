package outbox

import (
	"context"
	"time"

	"chatbot/gateway"
	"chatbot/internal/markdown"
	"chatbot/sessions"
)

// These keep a thread readable: few instalments, none a scrap.
const (
	instalmentGap  = 7 * time.Second
	maxInstalments = 4
	minInstalment  = 200
	// longParagraph is the length past which a paragraph is cut between words.
	longParagraph = 1200
)

// instalments is a way to deliver an answer when edits are scarce: what is finished
// of its text goes out as a new post, which never needs an edit.
type instalments struct{ *sender }

func (in instalments) run(ctx, current context.Context, d *sessions.Delivery) error {
	if !in.postsHaveTheirOwnBudget() {
		return nil
	}
	if starved, err := in.starve(ctx, current, d); !starved || err != nil {
		return err
	}
	for len(in.posted.Cuts) < maxInstalments && !in.posted.NoPages {
		if sent, err := in.send(ctx, current, d); !sent || err != nil {
			return err
		}
		if err := sleep(current, time.Until(in.called.Add(instalmentGap))); err != nil {
			return err
		}
	}
	return nil
}

// starve goes on with edits until there is an instalment, and its text has waited
// too long for one. It reports false once the answer can no longer go apart.
func (in instalments) starve(ctx, current context.Context, d *sessions.Delivery) (bool, error) {
	for in.movable() {
		if err := in.show(ctx, current, d, func(p planned) bool { return len(p.text) > in.shown }); err != nil {
			return false, err
		}
		shown := in.shown
		patience, cancel := context.WithTimeout(current, instalmentGap)
		err := in.showWhile(ctx, current, patience, d, func(planned) bool { return in.shown > shown })
		cancel()
		if _, ready := in.next(d); err != nil || ready && in.shown == shown && in.movable() {
			return true, err
		}
	}
	return false, nil
}

// next returns the text up to the end of the next instalment, if there is one.
func (in instalments) next(d *sessions.Delivery) (string, bool) {
	progress, _ := in.Feed.watch(d.Follows())
	from := 0
	if n := len(in.posted.Cuts); n > 0 {
		from = min(in.posted.Cuts[n-1], len(progress.Text))
	}
	length := markdown.Break(progress.Text[from:], longParagraph)
	return progress.Text[:from+length], length >= minInstalment
}

// send posts one instalment. It reports false if there is none: edited posts then
// show the rest.
func (in instalments) send(ctx, current context.Context, d *sessions.Delivery) (bool, error) {
	if _, ready := in.next(d); !ready {
		return false, nil
	}
	if err := in.awaitPlace(current); err != nil {
		return false, err
	}
	if in.Pacer.spend(current, patient, in.budgets(gateway.CallCreate)) != nil {
		return false, current.Err()
	}
	text, ready := in.next(d)
	if !ready {
		return false, nil
	}
	in.goApart()
	in.posted.Cuts = append(in.posted.Cuts, len(text))
	if err := in.save(ctx, func(t *sessions.Thread) { t.Draft(in.id, text) }); err != nil {
		return false, err
	}
	if p, ok := in.plan(d); ok && p.call == gateway.CallCreate {
		if err := in.attempt(ctx, current, d, p); err != nil {
			return false, err
		}
	}
	pages, _ := in.book.pages(text, in.posted.Cuts, false, in.limits.MaxPosts)
	return true, in.show(ctx, current, d, func(planned) bool { return len(in.posted.Posts) >= len(pages) || in.posted.NoPages })
}
