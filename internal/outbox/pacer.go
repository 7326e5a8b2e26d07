package outbox

import (
	"context"
	"sync"
	"time"

	"chatbot/gateway"
	"chatbot/sessions"
)

// Pacer keeps a replica's calls within budgets that all replicas share. Callers
// that wait for the same budgets are served in order, and only the first of them
// asks the store.
type Pacer struct {
	store  *sessions.Store
	factor float64

	mu    sync.Mutex // guards lines
	lines map[lineKey]*line
}

type lineKey struct {
	budget string
	urgent bool
}

type line struct {
	head    chan struct{} // held by the caller at the front
	callers int
}

// NewPacer returns a pacer over the store's token buckets, which fill factor times
// as fast as their budgets say.
func NewPacer(store *sessions.Store, factor float64) *Pacer {
	return &Pacer{store: store, factor: factor, lines: map[lineKey]*line{}}
}

// Spend blocks until it has taken one call from each budget, reserves included.
func (p *Pacer) Spend(ctx context.Context, budgets ...gateway.Budget) error {
	return p.spend(ctx, true, budgets)
}

// spend leaves each budget's reserve alone unless the call is urgent. That is all
// there is to priority, and it holds across replicas.
func (p *Pacer) spend(ctx context.Context, urgent bool, budgets []gateway.Budget) error {
	if len(budgets) == 0 {
		return ctx.Err()
	}
	key := lineKey{budgets[0].Key, urgent}
	l := p.join(key)
	defer p.leave(key)
	select {
	case l.head <- struct{}{}:
		defer func() { <-l.head }()
	case <-ctx.Done():
		return ctx.Err()
	}
	buckets := make([]sessions.Bucket, len(budgets))
	for i, budget := range budgets {
		if buckets[i] = p.bucket(budget); !urgent {
			buckets[i].Spare = budget.Reserve
		}
	}
	for {
		wait, err := p.store.Take(ctx, buckets)
		if err != nil || wait == 0 {
			return err
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// Obey makes every thread and replica wait as long as the platform asked.
func (p *Pacer) Obey(ctx context.Context, limit *gateway.RateLimitError, budgets []gateway.Budget) error {
	for i, budget := range budgets {
		if i > 0 && !limit.Global {
			break
		}
		if err := p.store.Pause(ctx, p.bucket(budget), limit.RetryAfter); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pacer) join(key lineKey) *line {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lines[key] == nil {
		p.lines[key] = &line{head: make(chan struct{}, 1)}
	}
	p.lines[key].callers++
	return p.lines[key]
}

func (p *Pacer) leave(key lineKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lines[key].callers--; p.lines[key].callers == 0 {
		delete(p.lines, key)
	}
}

func (p *Pacer) bucket(b gateway.Budget) sessions.Bucket {
	return sessions.Bucket{Key: b.Key, Every: max(time.Duration(float64(b.Every)/p.factor), time.Microsecond), Burst: b.Burst}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
