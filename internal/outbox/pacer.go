package outbox

import (
	"context"
	"sync"
	"time"

	"chatbot/gateway"
	"chatbot/sessions"
)

const (
	// horizon is the time over which progress spreads what a budget has saved up:
	// about that of a long answer.
	horizon = 15 * time.Second
	// waryFor is how long a 429 is remembered.
	waryFor = 10 * time.Minute
)

// Pacer keeps a replica's calls within budgets that all replicas share. Callers
// that wait for the same budgets are served in order, and only the first of them
// asks the store.
type Pacer struct {
	store  *sessions.Store
	factor float64
	// bursts holds a smaller burst for each budget that the platform has lately refused.
	bursts *gateway.Cache[string, int]

	mu    sync.Mutex // guards lines
	lines map[lineKey]*line
}

type lineKey struct {
	budget string
	kind   lineKind
}

// lineKind is what the callers in a line are doing.
type lineKind int

const (
	urgent  lineKind = iota // spending, reserves included
	patient                 // spending, but not reserves
	sharing                 // with progress to show, whether or not it is their turn
	holding                 // keeping something that they will need the budget to end
)

type line struct {
	head    chan struct{} // held by the caller at the front
	callers int
}

// NewPacer returns a pacer over the store's token buckets, which fill factor times
// as fast as their budgets say.
func NewPacer(store *sessions.Store, factor float64) *Pacer {
	return &Pacer{store: store, factor: factor, bursts: gateway.NewCache[string, int](1000, waryFor), lines: map[lineKey]*line{}}
}

// Spend blocks until it has taken one call from each budget, reserves included.
func (p *Pacer) Spend(ctx context.Context, budgets ...gateway.Budget) error {
	return p.spend(ctx, urgent, budgets)
}

// spend leaves each budget's reserve alone unless the call is urgent. That is all
// there is to priority, and it holds across replicas.
func (p *Pacer) spend(ctx context.Context, kind lineKind, budgets []gateway.Budget) error {
	if len(budgets) == 0 {
		return ctx.Err()
	}
	key := lineKey{budgets[0].Key, kind}
	l := p.join(key)
	defer p.leave(key)
	select {
	case l.head <- struct{}{}:
		defer func() { <-l.head }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		wait, err := p.store.Take(ctx, p.buckets(kind, budgets))
		if err != nil || wait == 0 {
			return err
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// try takes one call from each budget, if that needs no wait.
func (p *Pacer) try(ctx context.Context, kind lineKind, budgets []gateway.Budget) bool {
	wait, err := p.store.Take(ctx, p.buckets(kind, budgets))
	return err == nil && wait == 0
}

// share waits for a caller's turn at a budget: at least gap after its last, and
// longer the more callers there are. Were progress to take all that it could, it
// would use the burst at once and then crawl.
func (p *Pacer) share(ctx context.Context, budgets []gateway.Budget, last time.Time, gap time.Duration) (leave func(), err error) {
	if len(budgets) == 0 {
		return func() {}, sleep(ctx, time.Until(last.Add(gap)))
	}
	// Only the widest is shared with other threads.
	budget := budgets[len(budgets)-1]
	key, every := lineKey{budget.Key, sharing}, p.bucket(budget).Every
	each := horizon / (horizon/every + time.Duration(p.burst(budget)-budget.Reserve*p.burst(budget)/budget.Burst))
	p.join(key)
	for wait := time.Nanosecond; wait > 0 && err == nil; {
		wait = time.Until(last.Add(max(gap, each*time.Duration(p.callers(key)))))
		err = sleep(ctx, min(wait, time.Second/2)) // others may leave meanwhile
	}
	return func() { p.leave(key) }, err
}

// hold counts a caller among those that will need a budget, unless there are too many.
func (p *Pacer) hold(budget gateway.Budget, most int) (leave func(), ok bool) {
	key := lineKey{budget.Key, holding}
	p.join(key)
	return func() { p.leave(key) }, p.callers(key) <= min(most, p.burst(budget))
}

// Obey makes every thread and replica wait as long as the platform asked. A refusal
// also shows that the platform's bursts are smaller than assumed, so they are halved.
func (p *Pacer) Obey(ctx context.Context, limit *gateway.RateLimitError, budgets []gateway.Budget) error {
	for i, budget := range budgets {
		if !limit.Foreseen && budget.Burst > 2 {
			p.bursts.Put(budget.Key, max(p.burst(budget)/2, 2))
		}
		if i > 0 && !limit.Global {
			continue
		}
		for _, bucket := range p.buckets(urgent, budgets[i:i+1]) {
			if err := p.store.Pause(ctx, bucket, limit.RetryAfter); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pacer) burst(b gateway.Budget) int {
	if burst, ok := p.bursts.Get(b.Key); ok {
		return burst
	}
	return b.Burst
}

// buckets gives a smaller burst a bucket of its own: replicas that differed on the
// size of one would differ on when its pause ends.
func (p *Pacer) buckets(kind lineKind, budgets []gateway.Budget) (all []sessions.Bucket) {
	for _, budget := range budgets {
		b := p.bucket(budget)
		if kind != urgent {
			b.Spare = budget.Reserve
		}
		if all = append(all, b); p.burst(budget) < b.Burst {
			b.Key, b.Burst = b.Key+":wary", p.burst(budget)
			b.Spare = min(b.Spare, b.Burst/2)
			all = append(all, b)
		}
	}
	return all
}

func (p *Pacer) callers(key lineKey) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lines[key].callers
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
