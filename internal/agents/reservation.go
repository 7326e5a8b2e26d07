package agents

import (
	"time"

	"chatbot/internal/ids"
)

// coldAfter is how long a thread's process may be idle before a new thread is
// likelier than its next turn.
const coldAfter = time.Minute

// Reservation is room in a pool for a process that is no thread's yet. It gives
// way to any thread that needs the room.
type Reservation struct {
	pool     *Pool
	giveWay  func()
	released chan struct{}
}

// Reserve returns nil unless there is room that no thread would miss. If one comes
// to need it, giveWay is called, and that thread waits for Release.
func (p *Pool) Reserve(giveWay func()) *Reservation {
	p.retire(func(s *Seat) bool { return p.full() && s.cold() })
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.full() || len(p.waiting) > 0 {
		return nil
	}
	r := &Reservation{pool: p, giveWay: giveWay, released: make(chan struct{})}
	p.reserved = append(p.reserved, r)
	return r
}

// Assign turns the reservation into the seat of a thread that has no process. It
// returns nil if it is too late, and the reservation is still to be released.
func (r *Reservation) Assign(thread ids.Thread, process *Process) *Seat {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if !r.unlist() {
		return nil
	}
	seat := &Seat{Process: process, pool: p, thread: thread, closed: make(chan struct{})}
	p.taken = append(p.taken, seat)
	return seat
}

// Release gives the room back. Its process must have ended.
func (r *Reservation) Release() {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	r.unlist()
	close(r.released)
}

func (r *Reservation) unlist() bool {
	return remove(&r.pool.reserved, func(other *Reservation) bool { return other == r }) != nil
}

func (r *Reservation) evict() {
	r.giveWay()
	<-r.released
}

func (s *Seat) cold() bool { return time.Since(s.released) > coldAfter }
