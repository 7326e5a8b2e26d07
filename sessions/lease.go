package sessions

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// leaseTTL is how long others wait for a silent replica.
	leaseTTL = 10 * time.Second
	// leaseMargin makes a replica give up before others may take over.
	leaseMargin = 2 * time.Second
	renewEvery  = 2 * time.Second
)

// What a lease says of its replica.
const (
	alive   = "alive"
	leaving = "leaving"
)

// ErrLeaseLost says that other replicas may have taken this one's threads.
var ErrLeaseLost = errors.New("this replica's lease has lapsed")

// ReplicaID names a state directory, and so the one process that may use it.
type ReplicaID string

// Lease tells other replicas that this one is alive. There is one per replica,
// not per thread, so idle threads cost nothing. Once it lapses it stays lapsed.
type Lease struct {
	store    *Store
	replica  ReplicaID
	deadline atomic.Pointer[time.Time]
	leaving  atomic.Bool
}

// Lease announces a replica. The caller keeps the lease with [Lease.Keep].
func (s *Store) Lease(ctx context.Context, replica ReplicaID) (*Lease, error) {
	l := &Lease{store: s, replica: replica}
	return l, l.renew(ctx)
}

// Check returns ErrLeaseLost unless it is safe to act as an owner. A term fences
// only the store, so an owner checks before each prompt, grant and post.
func (l *Lease) Check() error {
	if time.Now().Before(*l.deadline.Load()) {
		return nil
	}
	return ErrLeaseLost
}

// Keep renews the lease until it lapses, or until ctx ends, which returns nil.
func (l *Lease) Keep(ctx context.Context) error {
	var failure error
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(renewEvery, time.Until(*l.deadline.Load()))):
		}
		if err := l.Check(); err != nil {
			return errors.Join(err, failure)
		}
		attempt, cancel := context.WithDeadline(ctx, *l.deadline.Load())
		failure = l.renew(attempt)
		cancel()
	}
}

// Leave tells other replicas to take this one's idle threads, when they next have
// work. Those that it is working on stay its own.
func (l *Lease) Leave(ctx context.Context) error {
	l.leaving.Store(true)
	return l.renew(ctx)
}

// Release lets other replicas take over at once. Keep must have returned.
func (l *Lease) Release(ctx context.Context) error {
	l.deadline.Store(&time.Time{})
	return l.store.backend.Write(ctx, Write{Values: []Value{{Key: leaseKey(l.replica)}}})
}

func (l *Lease) renew(ctx context.Context) error {
	deadline := time.Now().Add(leaseTTL - leaseMargin)
	state := alive
	if l.leaving.Load() {
		state = leaving
	}
	err := l.store.backend.Write(ctx, Write{Values: []Value{{Key: leaseKey(l.replica), Data: state, TTL: leaseTTL}}})
	if err != nil {
		return fmt.Errorf("renew lease: %w", err)
	}
	if l.deadline.Load() == nil || l.Check() == nil {
		l.deadline.Store(&deadline)
	}
	return nil
}
