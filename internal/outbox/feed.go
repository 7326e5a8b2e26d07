package outbox

import (
	"sync"

	"chatbot/internal/view"
	"chatbot/sessions"
)

// Feed carries a running turn's progress to the outbox. It holds only the newest,
// so the turn never waits for a platform. The zero value is ready.
type Feed struct {
	mu       sync.Mutex // guards all below
	turn     sessions.TurnID
	progress view.Progress
	moved    chan struct{} // nil while nobody is waiting
}

// Show replaces the progress.
func (f *Feed) Show(turn sessions.TurnID, p view.Progress) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.turn, f.progress = turn, p
	if f.moved != nil {
		close(f.moved)
		f.moved = nil
	}
}

// watch returns a turn's progress, and a channel that is closed when there is more.
func (f *Feed) watch(turn sessions.TurnID) (view.Progress, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.moved == nil {
		f.moved = make(chan struct{})
	}
	if f.turn != turn {
		return view.Progress{}, f.moved
	}
	return f.progress, f.moved
}
