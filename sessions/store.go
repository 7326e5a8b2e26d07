package sessions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"chatbot/internal/ids"
)

// ErrNotFound says that a thread, or a turn of one, is not stored.
var ErrNotFound = errors.New("not stored")

// Retention is how long things are kept.
type Retention struct {
	// Transcript covers all that was said, and an idle thread's record.
	Transcript time.Duration
	// Audit covers who did what.
	Audit time.Duration
}

// Store keeps threads in a backend. It is safe for concurrent use.
type Store struct {
	backend Backend
	keep    Retention
}

// Open returns a store over the backend, unless a newer format has been written there.
func Open(ctx context.Context, backend Backend, keep Retention) (*Store, error) {
	stored, err := backend.Get(ctx, formatKey)
	if err != nil {
		return nil, err
	}
	if stored == "" {
		const century = 100 * 365 * 24 * time.Hour
		err = backend.Write(ctx, Write{Values: []Value{{Key: formatKey, Data: strconv.Itoa(Format), TTL: century}}})
	} else if stored != strconv.Itoa(Format) {
		err = formatError(stored)
	}
	if err != nil {
		return nil, err
	}
	return &Store{backend: backend, keep: keep}, nil
}

func formatError(found string) error {
	return fmt.Errorf("the store has format %s and this chatbot reads format %d: upgrade chatbot", found, Format)
}

// Retention is how long the store keeps things.
func (s *Store) Retention() Retention { return s.keep }

// Close closes the backend.
func (s *Store) Close() error { return s.backend.Close() }

// Get returns a thread, or ErrNotFound.
func (s *Store) Get(ctx context.Context, id ids.Thread) (*Thread, error) {
	record, err := s.backend.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	if record.Version == "" {
		return nil, fmt.Errorf("thread %s: %w", id, ErrNotFound)
	}
	return decode(id, record)
}

// Update applies change to a thread, which is blank if it was not stored, and
// wakes its owner. When writers collide, change runs again on the newer record.
// If it returns an error, nothing is written and Update returns that error, or
// ErrDuplicate if the write would have.
func (s *Store) Update(ctx context.Context, id ids.Thread, change func(*Thread) error) error {
	for {
		record, err := s.backend.Load(ctx, id)
		if err != nil {
			return err
		}
		t, w, err := s.prepare(id, record, change)
		if err != nil {
			return s.duplicateOr(ctx, t, err)
		}
		w.Swap.Wake = w.Swap.Working
		if err := s.backend.Write(ctx, w); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// duplicateOr keeps a redelivery from being refused for what its first delivery
// brought about, such as a full queue.
func (s *Store) duplicateOr(ctx context.Context, t *Thread, refusal error) error {
	if t == nil {
		return refusal
	}
	for _, key := range t.with.absent {
		if found, err := s.backend.Get(ctx, key); err != nil {
			return err
		} else if found != "" {
			return ErrDuplicate
		}
	}
	return refusal
}

// prepare applies change to a record, and returns the write that would store it.
func (s *Store) prepare(id ids.Thread, record Record, change func(*Thread) error) (*Thread, Write, error) {
	t, err := decode(id, record)
	if err != nil {
		return nil, Write{}, err
	}
	t.Updated = time.Now().UTC()
	if t.Created.IsZero() {
		t.Created = t.Updated
	}
	if err := change(t); err != nil {
		return t, Write{}, err
	}
	working := t.HasWork()
	if !working {
		t.Owner.Term = ""
	}
	w := t.with.write(id, s.keep)
	w.Swap = &Swap{
		Thread: id, Expect: record.Version, Next: Record{Data: encode(t), Version: NewID()},
		Working: working, TTL: s.keep.Transcript, Wake: t.with.wake,
	}
	t.with = effects{}
	return t, w, nil
}

func decode(id ids.Thread, record Record) (*Thread, error) {
	t := &Thread{Format: Format, ID: id}
	if record.Version == "" {
		return t, nil
	}
	err := json.Unmarshal(record.Data, t)
	if t.Format != Format {
		err = formatError(strconv.Itoa(t.Format))
	}
	if err != nil {
		return nil, fmt.Errorf("read thread %s: %w", id, err)
	}
	return t, nil
}

// ThreadOf returns the thread that a question or one of our posts is in, or "".
func (s *Store) ThreadOf(ctx context.Context, id ids.Message) (ids.Thread, error) {
	thread, err := s.backend.Get(ctx, messageKey(id))
	if thread == noThread {
		thread = ""
	}
	return ids.Thread(thread), err
}

// Threads lists every stored thread.
func (s *Store) Threads(ctx context.Context) ([]ids.Thread, error) {
	return s.backend.Threads(ctx, false)
}

// Latest lists up to n threads: those that have work, and then the last written.
func (s *Store) Latest(ctx context.Context, n int) ([]ids.Thread, error) {
	return s.backend.Latest(ctx, n)
}

// Working lists the threads that have work, at a cost that idle ones do not add to.
func (s *Store) Working(ctx context.Context) ([]ids.Thread, error) {
	return s.backend.Threads(ctx, true)
}

// Wakeups calls wake, which must not block, for threads that have been given
// work. It may miss some: only [Store.Working] is sure.
func (s *Store) Wakeups(ctx context.Context, wake func(ids.Thread)) error {
	return s.backend.Wakeups(ctx, wake)
}

// First reports whether this is the first use of key within the window.
func (s *Store) First(ctx context.Context, key string, window time.Duration) (bool, error) {
	var t Thread
	t.Once(key, window)
	return s.first(ctx, &t)
}

// Dismiss takes a message that changes no thread, and reports whether this is its
// first delivery. No later copy can become a turn.
func (s *Store) Dismiss(ctx context.Context, id ids.Message) (bool, error) {
	var t Thread
	t.with.absent = []string{messageKey(id)}
	t.with.marks = []Value{{Key: messageKey(id), Data: noThread, TTL: redeliveryWindow}}
	return s.first(ctx, &t)
}

// noThread is what a dismissed message is linked to.
const noThread = "-"

func (s *Store) first(ctx context.Context, t *Thread) (bool, error) {
	err := s.backend.Write(ctx, t.with.write("", s.keep))
	if errors.Is(err, ErrDuplicate) {
		return false, nil
	}
	return err == nil, err
}

// Remember keeps a small note for ttl.
func (s *Store) Remember(ctx context.Context, key, value string, ttl time.Duration) error {
	return s.backend.Write(ctx, Write{Values: []Value{{Key: noteKey(key), Data: value, TTL: ttl}}})
}

// Recall returns what Remember kept, or "".
func (s *Store) Recall(ctx context.Context, key string) (string, error) {
	return s.backend.Get(ctx, noteKey(key))
}

// Take is [Backend.Take].
func (s *Store) Take(ctx context.Context, buckets []Bucket) (time.Duration, error) {
	return s.backend.Take(ctx, buckets)
}

// Pause is [Backend.Pause].
func (s *Store) Pause(ctx context.Context, bucket Bucket, d time.Duration) error {
	return s.backend.Pause(ctx, bucket, d)
}
