package boltstore

import (
	"context"
	"maps"
	"sync"
	"time"

	"chatbot/sessions"
)

// tokens holds the token buckets, in memory, since there is no other replica to
// share them with. Each is the time at which it will be full again.
type tokens struct {
	mu    sync.Mutex // guards all below
	full  map[string]time.Time
	swept time.Time
}

// Take implements [sessions.Backend].
func (t *tokens) Take(_ context.Context, buckets []sessions.Bucket) (time.Duration, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	var wait time.Duration
	for _, b := range buckets {
		wait = max(wait, t.debt(b, now)-time.Duration(b.Burst-b.Spare-1)*b.Every)
	}
	if wait > 0 {
		return wait, nil
	}
	for _, b := range buckets {
		t.owe(b, now, t.debt(b, now)+b.Every)
	}
	return 0, nil
}

// Pause implements [sessions.Backend].
func (t *tokens) Pause(_ context.Context, b sessions.Bucket, d time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	t.owe(b, now, max(t.debt(b, now), d+time.Duration(b.Burst-1)*b.Every))
	return nil
}

// debt is the time until a bucket is full.
func (t *tokens) debt(b sessions.Bucket, now time.Time) time.Duration {
	return max(t.full[b.Key].Sub(now), 0)
}

func (t *tokens) owe(b sessions.Bucket, now time.Time, debt time.Duration) {
	if t.full == nil {
		t.full = map[string]time.Time{}
	}
	t.full[b.Key] = now.Add(debt)
	if now.Sub(t.swept) > time.Minute {
		t.swept = now
		maps.DeleteFunc(t.full, func(_ string, full time.Time) bool { return full.Before(now) })
	}
}
