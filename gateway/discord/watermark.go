package discord

import (
	"sync"
	"time"
)

// settleTime is how long a message may arrive after one with a higher id.
const settleTime = 2 * time.Second

// watermark is the message id up to which nothing is missing or unstored.
type watermark struct {
	mu sync.Mutex // guards all below
	// seen is the highest id that arrived. It becomes the candidate, and then is
	// settled once the link has outlived it by settleTime.
	seen, candidate, settled snowflake
	candidateAt              time.Time
	// held counts the work in progress on messages after each id.
	held map[snowflake]int
	// stuck is the lowest id after which such work failed, or zero.
	stuck snowflake
}

func (w *watermark) saw(id snowflake) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = max(w.seen, id)
}

// tick notes that a frame arrived.
func (w *watermark) tick(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now.Sub(w.candidateAt) >= settleTime {
		w.settled = max(w.settled, w.candidate)
		w.candidate, w.candidateAt = w.seen, now
	}
	if now.Sub(w.stuck.time()) > maxGap {
		w.stuck = 0 // too old to be fetched
	}
}

// hold keeps the mark from passing id until release.
func (w *watermark) hold(id snowflake) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held[id]++
}

// release ends a hold. If its work is not done, the mark stays put until the next session.
func (w *watermark) release(id snowflake, done bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held[id]--; w.held[id] == 0 {
		delete(w.held, id)
	}
	if !done && (w.stuck == 0 || id < w.stuck) {
		w.stuck = id
	}
}

func (w *watermark) value() snowflake {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.lowest()
}

func (w *watermark) lowest() snowflake {
	mark := w.settled
	if w.stuck != 0 {
		mark = min(mark, w.stuck)
	}
	for id := range w.held {
		mark = min(mark, id)
	}
	return mark
}

// rewind prepares for a new session, whose gap starts at the mark. Another
// replica, or an earlier start, may vouch for everything up to floor.
func (w *watermark) rewind(floor snowflake) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.settled = max(w.lowest(), floor)
	w.seen, w.candidate, w.stuck = 0, 0, 0
}
