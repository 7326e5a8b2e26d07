package discord

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"chatbot/gateway"
)

// clockSlack is how far our clock may run ahead of Discord's.
const clockSlack = 5 * time.Second

// sendOnce makes a post unless an earlier attempt did.
//
// Discord honours a nonce for a few minutes and never shows it again. So each
// attempt first notes in the ledger what it sends and after which message, and a
// later one looks for that among the thread's newest. Nothing is sent without its
// note, since an outage of the store can outlast the nonce.
func (p *Platform) sendOnce(ctx context.Context, in snowflake, to gateway.Destination, out outgoing, file *gateway.File) (messageRef, error) {
	key := prefix + "attempts:" + to.Nonce
	newest, _ := p.opened.Get(in)
	after, sent := max(newest, snowflakeAt(time.Now().Add(-clockSlack))), []string(nil)
	if to.Again {
		note, err := p.cfg.Ledger.Recall(ctx, key)
		if err != nil {
			return messageRef{}, err
		}
		if fields := strings.Fields(note); len(fields) > 0 {
			after, sent = parseSnowflake(fields[0]), fields[1:]
			found, err := p.findPost(ctx, in, after, sent)
			if found != 0 || err != nil && !refused(err) {
				return messageRef{in, found}, err
			}
		}
	}
	shown := out.Content
	if file != nil {
		shown += file.Name
	}
	if mark := fingerprint(shown); !slices.Contains(sent, mark) {
		sent = append(sent[max(0, len(sent)-20):], mark)
		if err := p.cfg.Ledger.Remember(ctx, key, after.String()+" "+strings.Join(sent, " "), maxGap); err != nil {
			return messageRef{}, err
		}
	}
	return p.send(ctx, in, out.once(to.Nonce), file)
}

// findPost returns our first post after the given id that has one of the fingerprints, or zero.
func (p *Platform) findPost(ctx context.Context, in, after snowflake, fingerprints []string) (snowflake, error) {
	var page []message
	err := p.rest.do(ctx, get("/channels/%v/messages?limit=%v", in, pageSize), &page)
	for _, m := range slices.Backward(page) {
		shown := m.Content
		if len(m.Attachments) > 0 {
			shown += m.Attachments[0].Filename
		}
		if m.ID > after && m.Author.ID == p.self && m.written() && slices.Contains(fingerprints, fingerprint(shown)) {
			return m.ID, nil
		}
	}
	return 0, err
}

// fingerprint covers only letters and digits, since Discord may strip or replace the rest.
func fingerprint(text string) string {
	return digest(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text))
}

// digest is short enough for a nonce.
func digest(text string) string { return strconv.FormatUint(xxhash.Sum64String(text), 36) }
