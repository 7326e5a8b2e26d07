package outbox

import (
	"context"
	"math"
	"sync"
	"time"

	"chatbot/internal/view"
	"chatbot/sessions"
)

// A text flows once it has grown flowBeats times, each at least a beat after the
// last. One that comes all at once never does.
const (
	beat      = 80 * time.Millisecond
	flowBeats = 4
)

// Feed carries a running turn's progress to the outbox. It holds only the newest,
// so the turn never waits for a platform. The zero value is ready.
type Feed struct {
	mu       sync.Mutex // guards all below
	turn     sessions.TurnID
	progress view.Progress
	beats    int
	lastBeat time.Time
	moved    chan struct{} // nil while nobody is waiting
}

// Show replaces the progress.
func (f *Feed) Show(turn sessions.TurnID, p view.Progress) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.turn != turn {
		f.progress, f.beats = view.Progress{}, 0
	}
	if len(p.Text) > len(f.progress.Text) && time.Since(f.lastBeat) >= beat {
		f.beats, f.lastBeat = f.beats+1, time.Now()
	}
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

// await reports whether a turn's progress became as wanted within the time.
func (f *Feed) await(ctx context.Context, turn sessions.TurnID, within time.Duration, wanted func(view.Progress) bool) bool {
	for late := time.After(within); ; {
		progress, moved := f.watch(turn)
		if wanted(progress) {
			return true
		}
		select {
		case <-moved:
		case <-late:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// until returns a context that ends once a turn's progress is as wanted. The caller
// must call stop.
func (f *Feed) until(ctx context.Context, turn sessions.TurnID, wanted func(view.Progress) bool) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		defer cancel()
		f.await(ctx, turn, math.MaxInt64, wanted)
	})
	return ctx, func() {
		cancel()
		watcher.Wait()
	}
}

func spoken(p view.Progress) bool { return p.Text != "" }

func (f *Feed) flows(turn sessions.TurnID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.turn == turn && f.beats >= flowBeats
}
