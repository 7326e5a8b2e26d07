package discord

import (
	"context"
	"slices"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

const (
	pageSize = 100
	// maxPages bounds one reading of one channel.
	maxPages = 5
)

// History implements [gateway.Directory]. It includes the message that the thread
// hangs from, and leaves out the quiet lines of our own posts.
func (p *Platform) History(ctx context.Context, id ids.Thread, before ids.Message, limit int) ([]gateway.Quote, error) {
	t, err := parseThread(id)
	if err != nil {
		return nil, err
	}
	var end messageRef
	if before != "" {
		if end, err = parseMessage(before); err != nil {
			return nil, err
		}
	}
	if limit <= 0 || end.id == t.id {
		return nil, nil
	}
	var quotes []gateway.Quote
	wantMore := func(m message) bool {
		if m.Author.ID == p.self {
			m.Content = bodyOf(m.Content)
		}
		if text := p.textOf(t, m); m.written() && text != "" {
			quotes = append(quotes, gateway.Quote{From: m.from(), Text: text})
		}
		return len(quotes) < limit
	}
	if err := p.readBack(ctx, t, end.id, wantMore); err != nil {
		return nil, err
	}
	slices.Reverse(quotes)
	return quotes, nil
}

// readBack passes messages to wantMore, newest first, starting before the given
// one or else at the end. After a thread's own comes the one that it hangs from.
// A thread that does not exist yet has only that.
func (p *Platform) readBack(ctx context.Context, t thread, before snowflake, wantMore func(message) bool) error {
	for range maxPages {
		r := get("/channels/%v/messages?limit=%v", t.id, pageSize)
		if before != 0 {
			r.path += "&before=" + before.String()
		}
		var page []message
		if err := p.rest.patiently(ctx, r, &page); err != nil && codeOf(err) != discordgo.ErrCodeUnknownChannel {
			return err
		}
		for _, m := range page {
			if before = m.ID; !wantMore(m) {
				return nil
			}
		}
		if len(page) == pageSize {
			continue
		}
		if t.parent == t.id || before == t.id {
			return nil
		}
		var starter message
		err := p.rest.patiently(ctx, get("/channels/%v/messages/%v", t.parent, t.id), &starter)
		if refused(err) {
			return nil // deleted, or the thread was made without one
		}
		if err == nil {
			wantMore(starter)
		}
		return err
	}
	p.log.Warn("a channel has more messages than are read at once; the oldest are left out", "channel", channelID(t.id), "read", maxPages*pageSize)
	return nil
}
