package simtest

import (
	"sync"
	"testing"
	"time"
)

// patience is long enough for a real agent to start on a busy machine. Only a
// failing test waits that long.
const patience = 60 * time.Second

// Changer is anything that signals its changes, as a [Chat] does.
type Changer interface {
	Changed() <-chan struct{}
}

// Await checks done after every change of c, and fails the test if it never holds.
func Await(t testing.TB, c Changer, what string, done func() bool) {
	t.Helper()
	timeout := time.After(patience)
	for {
		changed := c.Changed()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Signal is a [Changer] for simulators to embed. The zero value is ready.
type Signal struct {
	mu   sync.Mutex // guards next
	next chan struct{}
}

// Changed is closed at the next Notify.
func (s *Signal) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Notify wakes all who wait.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
