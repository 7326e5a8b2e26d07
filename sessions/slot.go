package sessions

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"chatbot/internal/ids"
)

// slotPoll is how often a turn that waits for a slot looks again.
const slotPoll = 250 * time.Millisecond

// Slot waits until fewer than limit of a person's turns are running, on all
// replicas together, and counts one more until release is called. It calls held
// once if it has to wait. Like a lease, the slot of a replica that dies expires.
func (s *Store) Slot(ctx context.Context, of ids.User, limit int, held func()) (release func(), err error) {
	held = sync.OnceFunc(held)
	for {
		first := rand.N(limit) // likelier to be free than the lowest
		for n := range limit {
			if release, err := s.trySlot(ctx, slotKey(of, (first+n)%limit)); !errors.Is(err, ErrDuplicate) {
				return release, err
			}
		}
		held()
		select {
		case <-time.After(slotPoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *Store) trySlot(ctx context.Context, key string) (release func(), err error) {
	mine := []Value{{Key: key, Data: NewID(), TTL: leaseTTL}}
	if err := s.backend.Write(ctx, Write{Absent: []string{key}, Values: mine}); err != nil {
		return nil, err
	}
	// ifMine allows for a pause, after which the slot may be someone else's.
	ifMine := func(values []Value) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewEvery)
		defer cancel()
		if holder, _ := s.backend.Get(ctx, key); holder == mine[0].Data {
			_ = s.backend.Write(ctx, Write{Values: values}) // at worst it expires
		}
	}
	done := make(chan struct{})
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for {
			select {
			case <-time.After(renewEvery):
				ifMine(mine)
			case <-done:
				ifMine([]Value{{Key: key}})
				return
			}
		}
	})
	return func() {
		close(done)
		keeper.Wait()
	}, nil
}
