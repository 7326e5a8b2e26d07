package agents

import (
	"context"
	"slices"
	"sync"
	"time"

	"chatbot/internal/ids"
)

// Pool bounds the agent processes of one replica. A thread's process stays after
// its turn, until it has been idle too long or another thread needs the room.
type Pool struct {
	size     int
	idleFor  time.Duration
	retiring sync.WaitGroup

	mu       sync.Mutex // guards the lists, and each seat that is not taken
	taken    []*Seat
	idle     []*Seat // least recently used first
	waiting  []*Seat // first come first
	closing  []*Seat // their threads get no other process meanwhile
	reserved []*Reservation
}

// Seat is the right to run one process, for one thread.
type Seat struct {
	// Process is the thread's process, or nil. The seat's holder may replace it,
	// after ending it.
	Process *Process

	pool    *Pool
	thread  ids.Thread
	granted chan struct{}
	// evict ends another process, which must be gone before this one's starts.
	evict    func()
	released time.Time
	expiry   *time.Timer
	closed   chan struct{}
}

// NewPool returns a pool of size processes.
func NewPool(size int, idleFor time.Duration) *Pool {
	return &Pool{size: size, idleFor: idleFor}
}

// Size is the most processes that it runs.
func (p *Pool) Size() int { return p.size }

// IdleFor is how long it keeps a process that is not used.
func (p *Pool) IdleFor() time.Duration { return p.idleFor }

// Take waits for a seat, and calls held first if there is none at once. A thread
// takes one seat at a time, and must release it.
func (p *Pool) Take(ctx context.Context, thread ids.Thread, held func()) (*Seat, error) {
	seat := &Seat{pool: p, thread: thread, granted: make(chan struct{}), closed: make(chan struct{})}
	p.mu.Lock()
	p.waiting = append(p.waiting, seat)
	p.grant()
	waits := slices.Contains(p.waiting, seat)
	p.mu.Unlock()
	if waits {
		held()
	}
	select {
	case <-seat.granted:
	case <-ctx.Done():
		p.mu.Lock()
		gaveUp := remove(&p.waiting, func(s *Seat) bool { return s == seat }) != nil
		p.mu.Unlock()
		if gaveUp {
			return nil, ctx.Err()
		}
	}
	if seat.evict != nil {
		seat.evict()
		seat.evict = nil
	}
	return seat, nil
}

// Release gives the seat back, leaving its process idle.
func (s *Seat) Release() {
	if s.Process != nil && !s.Process.Alive() {
		s.Vacate()
	}
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	remove(&p.taken, func(other *Seat) bool { return other == s })
	remove(&p.closing, func(other *Seat) bool { return other == s })
	if s.Process != nil {
		p.idle, s.released = append(p.idle, s), time.Now()
		p.retiring.Add(1)
		s.expiry = time.AfterFunc(p.idleFor, func() {
			defer p.retiring.Done()
			p.retire(func(other *Seat) bool { return other == s })
		})
	}
	p.grant()
}

// Vacate ends the seat's process, if it has one.
func (s *Seat) Vacate() {
	if s.Process != nil {
		s.Process.Close()
		s.Process = nil
	}
}

// close ends the process of a seat that is closing, and gives the seat up.
func (s *Seat) close() {
	s.Vacate()
	s.Release()
	close(s.closed)
}

// End returns once a thread has no process, other than in a seat that it has taken.
func (p *Pool) End(thread ids.Thread) {
	sameThread := func(s *Seat) bool { return s.thread == thread }
	p.retire(sameThread)
	p.mu.Lock()
	closing := slices.Clone(p.closing)
	p.mu.Unlock()
	if i := slices.IndexFunc(closing, sameThread); i >= 0 {
		<-closing[i].closed
	}
}

// Drain ends all processes. No seat may be taken.
func (p *Pool) Drain() {
	p.mu.Lock()
	for _, seat := range p.idle {
		p.retiring.Go(func() { p.End(seat.thread) })
	}
	p.mu.Unlock()
	p.retiring.Wait()
}

// retire ends an idle process, which counts against the pool until it is gone.
func (p *Pool) retire(match func(*Seat) bool) {
	p.mu.Lock()
	seat := p.wake(match)
	if seat != nil {
		p.taken, p.closing = append(p.taken, seat), append(p.closing, seat)
	}
	p.mu.Unlock()
	if seat != nil {
		seat.close()
	}
}

// grant seats whoever it can, in order of arrival.
func (p *Pool) grant() {
	p.waiting = slices.DeleteFunc(p.waiting, func(seat *Seat) bool {
		sameThread := func(s *Seat) bool { return s.thread == seat.thread }
		if len(p.taken) >= p.size || slices.ContainsFunc(p.closing, sameThread) {
			return false
		}
		if own := p.wake(sameThread); own != nil {
			seat.Process = own.Process
		} else if p.full() {
			seat.evict = p.makeRoom()
		}
		p.taken = append(p.taken, seat)
		close(seat.granted)
		return true
	})
}

func (p *Pool) full() bool { return len(p.taken)+len(p.idle)+len(p.reserved) >= p.size }

// makeRoom picks the process that will be missed least, and returns what ends it.
func (p *Pool) makeRoom() (evict func()) {
	if len(p.reserved) > 0 && !slices.ContainsFunc(p.idle, (*Seat).cold) {
		return remove(&p.reserved, func(*Reservation) bool { return true }).evict
	}
	seat := p.wake(func(*Seat) bool { return true })
	p.closing = append(p.closing, seat)
	return seat.close
}

// wake takes the first matching seat off the idle list.
func (p *Pool) wake(match func(*Seat) bool) *Seat {
	seat := remove(&p.idle, match)
	if seat != nil && seat.expiry.Stop() {
		p.retiring.Done()
	}
	return seat
}

func remove[T Seat | Reservation](list *[]*T, match func(*T) bool) *T {
	i := slices.IndexFunc(*list, match)
	if i < 0 {
		return nil
	}
	found := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return found
}
