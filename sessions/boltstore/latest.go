package boltstore

import (
	"context"

	"chatbot/internal/ids"
)

// Latest implements [sessions.Reader].
func (b *Backend) Latest(_ context.Context, n int) (threads []ids.Thread, err error) {
	err = b.view(func(f file) {
		threads = f.threads(true)
		c := f.expiry.Cursor()
		for due, _ := c.Last(); f.live(due) && len(threads) < n; due, _ = c.Prev() {
			if key := due[8:]; key[0] == recordKind {
				threads = append(threads, ids.Thread(key[1:]))
			}
		}
	})
	return threads[:min(n, len(threads))], err
}
