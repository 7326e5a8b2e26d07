package sessions

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"chatbot/internal/ids"
)

const (
	// maxExchanges is how many turns a thread's transcript holds.
	maxExchanges = 2000
	// maxListed is how many threads are remembered for each person.
	maxListed = 100
)

// Exchange is one turn of a transcript.
type Exchange struct {
	// Number counts the thread's turns from 1.
	Number   int       `json:"number"`
	At       time.Time `json:"at"`
	Question Question  `json:"question"`
	// Prompted is set if the agent may have had the question.
	Prompted bool   `json:"prompted,omitempty"`
	Result   Result `json:"result"`
}

// Transcript yields a thread's turns, newest first.
func (s *Store) Transcript(ctx context.Context, id ids.Thread) iter.Seq2[Exchange, error] {
	return scan[Exchange](ctx, s.backend, Range{Log: transcriptLog(id), Backwards: true, Limit: 16})
}

// Exchange returns one turn of a thread, or the last if turn is empty.
func (s *Store) Exchange(ctx context.Context, id ids.Thread, turn TurnID) (Exchange, error) {
	for exchange, err := range s.Transcript(ctx, id) {
		if err != nil || turn == "" || exchange.Question.ID == turn {
			return exchange, err
		}
	}
	return Exchange{}, ErrNotFound
}

// ThreadsOf yields the threads that a person has asked in, latest joined first.
// Some may have expired since.
func (s *Store) ThreadsOf(ctx context.Context, user ids.User) iter.Seq2[ids.Thread, error] {
	return scan[ids.Thread](ctx, s.backend, Range{Log: threadsLog(user), Backwards: true, Limit: maxListed})
}

// scan yields all of a log from r on, reading r.Limit entries at a time. It ends
// after yielding an error.
func scan[T any](ctx context.Context, backend Reader, r Range) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		for {
			page, err := backend.Read(ctx, r)
			if err != nil {
				yield(none, err)
				return
			}
			for _, logged := range page {
				var entry T
				if err := json.Unmarshal(logged.Data, &entry); err != nil {
					yield(none, fmt.Errorf("read %s: %w", r.Log, err))
					return
				}
				if !yield(entry, nil) {
					return
				}
				r.Past = logged.At
			}
			if len(page) < r.Limit {
				return
			}
		}
	}
}
