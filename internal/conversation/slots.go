package conversation

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"chatbot/internal/ids"
)

// slots counts each person's turns on this replica. The zero value is ready.
type slots struct {
	mu     sync.Mutex // guards byUser, and each count of turns
	byUser map[ids.User]*userSlots
}

type userSlots struct {
	*semaphore.Weighted
	turns int // running or waiting
}

// slot holds a person to their limit of turns, and calls held if they must wait.
// Only other replicas need to hear of it, so one that is alone writes nothing.
func (t *tenure) slot(ctx context.Context, user ids.User, held func()) (release func(), err error) {
	here, err := t.slots.take(ctx, user, t.MaxTurnsPerUser, held)
	if err != nil || !t.Shared {
		return here, err
	}
	everywhere, err := t.Store.Slot(ctx, user, t.MaxTurnsPerUser, held)
	if err != nil {
		here()
		return nil, err
	}
	return func() {
		everywhere()
		here()
	}, nil
}

func (s *slots) take(ctx context.Context, user ids.User, limit int, held func()) (release func(), err error) {
	own := s.count(user, limit, 1)
	if !own.TryAcquire(1) {
		held()
		if err := own.Acquire(ctx, 1); err != nil {
			s.count(user, limit, -1)
			return nil, err
		}
	}
	return func() {
		own.Release(1)
		s.count(user, limit, -1)
	}, nil
}

// count keeps a person's slots for as long as they have turns.
func (s *slots) count(user ids.User, limit, turns int) *userSlots {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byUser == nil {
		s.byUser = map[ids.User]*userSlots{}
	}
	own := s.byUser[user]
	if own == nil {
		own = &userSlots{Weighted: semaphore.NewWeighted(int64(limit))}
		s.byUser[user] = own
	}
	if own.turns += turns; own.turns == 0 {
		delete(s.byUser, user)
	}
	return own
}
