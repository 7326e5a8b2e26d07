package slack

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

const (
	pageLength = 500
	maxPages   = 10

	historyLookups = 30
	historyNaming  = 5 * time.Second
)

var errTooLong = errors.New("the thread is too long to read to its end")

// History returns what was written in a thread before the given message.
func (p *Platform) History(ctx context.Context, thread ids.Thread, before ids.Message, limit int) ([]gateway.Quote, error) {
	latest := placeOf(before).ts
	end := timeOf(latest)
	if end.IsZero() {
		latest = "" // a command has no ts
	}
	var last []message
	err := p.scan(ctx, placeOf(thread), latest, func(m *message) {
		if m.written() && (end.IsZero() || timeOf(m.TS).Before(end)) {
			last = append(last, *m)
			last = last[max(0, len(last)-limit):]
		}
	})
	if err != nil {
		return nil, failure("read a thread", err)
	}
	naming, cancel := context.WithTimeout(ctx, historyNaming)
	defer cancel()
	r := reader{p, historyLookups}
	var quotes []gateway.Quote
	for _, m := range last {
		parts := []string{r.text(naming, &m)}
		for _, file := range r.attachments(naming, &m) {
			parts = append(parts, "(attached: "+file.Name+")")
		}
		quotes = append(quotes, gateway.Quote{From: r.author(naming, &m), Text: joinFilled(parts, "\n")})
	}
	return quotes, nil
}

// findOurs returns a message of the bot's in a thread that matches, or "". Where
// the thread is too long to tell, a second post is better than none.
func (p *Platform) findOurs(ctx context.Context, thread place, matches func(*message) bool) (ids.Message, error) {
	var found ids.Message
	err := p.scan(ctx, thread, "", func(m *message) {
		if p.wrote(m) && matches(m) {
			found = place{thread.channel, m.TS}.message()
		}
	})
	if found != "" || errors.Is(err, errTooLong) {
		return found, nil
	}
	return "", failure("look for an earlier attempt", err)
}

// scan visits a thread's messages once each, oldest first, up to about latest if
// that is set. Of the top level of a DM it visits the newest page.
func (p *Platform) scan(ctx context.Context, thread place, latest string, visit func(*message)) error {
	args := url.Values{"channel": {thread.channel}, "limit": {strconv.Itoa(pageLength)}, "include_all_metadata": {"true"}}
	if latest != "" {
		args.Set("latest", latest)
	}
	if thread.ts == "" {
		got, err := read[page](ctx, p.web, "conversations.history", args)
		for _, m := range slices.Backward(got.Messages) {
			visit(&m)
		}
		return err
	}
	args.Set("ts", thread.ts)
	for n := range maxPages {
		got, err := read[page](ctx, p.web, "conversations.replies", args)
		if err != nil {
			return err
		}
		for _, m := range got.Messages {
			if n == 0 || m.TS != thread.ts { // every page starts with the root
				visit(&m)
			}
		}
		if got.Metadata.NextCursor == "" {
			return nil
		}
		args.Set("cursor", got.Metadata.NextCursor)
	}
	return errTooLong
}
