package outbox

import (
	"math"
	"sync"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
	"chatbot/sessions"
)

// Stopwatch times an agent's words on their way to the platform. A nil one does nothing.
type Stopwatch struct {
	firstText, lag func(ids.Platform, time.Duration)

	mu    sync.Mutex // guards the laps' fields
	turns *gateway.Cache[sessions.TurnID, *lap]
}

// lap is how far one turn's text has got, in bytes.
type lap struct {
	heard, shown int
	// waiting is when the oldest text that is not shown came.
	started, waiting time.Time
}

// NewStopwatch reports to firstText how long a turn ran before it showed words,
// and to lag how long the oldest new words of each post or edit had waited.
func NewStopwatch(firstText, lag func(ids.Platform, time.Duration)) *Stopwatch {
	return &Stopwatch{firstText: firstText, lag: lag, turns: gateway.NewCache[sessions.TurnID, *lap](4096, 24*time.Hour)}
}

// Heard notes that a turn's text has reached a length.
func (s *Stopwatch) Heard(turn *sessions.Turn, length int) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l, ok := s.turns.Get(turn.ID)
	if !ok {
		l = &lap{started: turn.Started}
		s.turns.Put(turn.ID, l)
	}
	if l.heard == l.shown {
		l.waiting = time.Now()
	}
	l.heard = length
}

// shown notes a successful call, made at sent, for a delivery whose text so far had this length.
func (s *Stopwatch) shown(on ids.Platform, d *sessions.Delivery, length int, sent time.Time) {
	if s == nil || d.Answer == nil {
		return
	}
	if !d.Growing() {
		length = math.MaxInt
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l, ok := s.turns.Get(d.Answer.Turn)
	if !ok || min(length, l.heard) <= l.shown {
		return
	}
	if l.shown == 0 {
		s.firstText(on, time.Since(l.started))
	}
	s.lag(on, time.Since(l.waiting))
	l.shown, l.waiting = min(length, l.heard), sent // what the call left out came no earlier
}
