package redisstore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/redis/go-redis/v9"

	"chatbot/sessions"
)

// mergePage is how many entries are read, or written, at a time.
const mergePage = 128

// Merge implements [sessions.Target]. A stream only grows at its end, so the two
// logs are merged into a draft, which then takes the log's place.
func (b *Backend) Merge(ctx context.Context, log string, from sessions.Reader, ttl time.Duration) error {
	page := sessions.Range{Log: log, Limit: mergePage}
	incoming, existing := &cursor{from: from, next: page}, &cursor{from: b, next: page}
	d := &draft{link: b.link, key: draftKey(sessions.NewID()), existing: existing}
	for {
		millis := min(incoming.peek(ctx), existing.peek(ctx))
		merged := union(incoming.take(ctx, millis), existing.take(ctx, millis))
		if err := errors.Join(incoming.err, existing.err); err != nil {
			return err
		}
		if len(merged) == 0 {
			return d.flush(ctx, ttl)
		}
		for seq, data := range merged {
			d.page = append(d.page, streamID(sessions.Position{Millis: millis, Seq: uint64(seq)}), data)
		}
		if len(d.page) >= 2*mergePage {
			if err := d.flush(ctx, 0); err != nil {
				return err
			}
		}
	}
}

// union is all of first, and then what second has besides.
func union(first, second []string) []string {
	copies := map[string]int{}
	for _, data := range first {
		copies[data]++
	}
	for _, data := range second {
		if copies[data]--; copies[data] < 0 {
			first = append(first, data)
		}
	}
	return first
}

// cursor reads a log by the millisecond, and ends early on an error.
type cursor struct {
	from  sessions.Reader
	next  sessions.Range
	page  []sessions.Logged
	read  int
	ended bool
	err   error
}

// peek returns the time of the next entry, or the end of time.
func (c *cursor) peek(ctx context.Context) uint64 {
	if len(c.page) == 0 && !c.ended {
		c.page, c.err = c.from.Read(ctx, c.next)
		c.ended = len(c.page) < c.next.Limit
	}
	if len(c.page) == 0 {
		return math.MaxUint64
	}
	return c.page[0].At.Millis
}

func (c *cursor) take(ctx context.Context, millis uint64) (entries []string) {
	for c.peek(ctx) == millis && len(c.page) > 0 {
		entries = append(entries, string(c.page[0].Data))
		c.next.Past, c.page, c.read = c.page[0].At, c.page[1:], c.read+1
	}
	return entries
}

type draft struct {
	link     *link
	key      string
	existing *cursor
	length   int
	page     []any // ids and data, by turns
}

// flush runs merge.lua. A ttl makes this page the last.
func (d *draft) flush(ctx context.Context, ttl time.Duration) error {
	keys := []string{receiptKey(sessions.NewID()), d.key, logKey(d.existing.next.Log)}
	args := append([]any{receiptTTL.Milliseconds(), d.length, ttl.Milliseconds(), d.existing.read, "(" + streamID(d.existing.next.Past)}, d.page...)
	result, err := call(ctx, d.link, func(c redis.Cmdable) (string, error) { return mergeScript.Run(ctx, c, keys, args...).Text() })
	if err != nil {
		return fmt.Errorf("write to Redis: %w", err)
	}
	if result != "ok" {
		return errors.New("the log changed in Redis meanwhile")
	}
	d.length, d.page = d.length+len(d.page)/2, nil
	return nil
}

func streamID(p sessions.Position) string { return fmt.Sprintf("%d-%d", p.Millis, p.Seq) }
