// Package boltstore is the sessions backend for a single replica: one bbolt file,
// which one process holds at a time. Other processes reach it through that one,
// with [Serve] and [Dial].
package boltstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

// ErrLocked says that another process holds the file.
var ErrLocked = errors.New("in use by another process")

// Backend is an open store file.
type Backend struct {
	db *bbolt.DB
	tokens

	committing sync.Mutex // held by the writer that commits for all; taken before mu
	mu         sync.Mutex // guards all below
	waiting    []*pendingWrite
	listeners  map[*func(ids.Thread)]bool
}

type pendingWrite struct {
	sessions.Write
	err error
}

// Open opens or creates the file.
func Open(path string) (*Backend, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Millisecond, FreelistType: bbolt.FreelistMapType})
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	b := &Backend{db: db, listeners: map[*func(ids.Thread)]bool{}}
	var fresh bool // any other is opened without a write, and so on a full disk too
	if err = b.view(func(f file) { fresh = f.items == nil }); fresh {
		err = db.Update(createBuckets)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return b, nil
}

// Close releases the file.
func (b *Backend) Close() error { return b.db.Close() }

// Load implements [sessions.Reader].
func (b *Backend) Load(_ context.Context, id ids.Thread) (record sessions.Record, err error) {
	err = b.view(func(f file) { record = f.record(id) })
	return record, err
}

// Get implements [sessions.Reader].
func (b *Backend) Get(_ context.Context, key string) (data string, err error) {
	err = b.view(func(f file) { data = string(f.get(valueKind, key)) })
	return data, err
}

// Read implements [sessions.Reader].
func (b *Backend) Read(_ context.Context, r sessions.Range) (entries []sessions.Logged, err error) {
	err = b.view(func(f file) { entries = f.read(r) })
	return entries, err
}

// Threads implements [sessions.Reader].
func (b *Backend) Threads(_ context.Context, working bool) (threads []ids.Thread, err error) {
	err = b.view(func(f file) { threads = f.threads(working) })
	return threads, err
}

// Items implements [sessions.Source].
func (b *Backend) Items(context.Context) (items []sessions.Item, err error) {
	err = b.view(func(f file) { items = f.list() })
	return items, err
}

func (b *Backend) view(read func(file)) error {
	return b.db.View(func(tx *bbolt.Tx) error {
		read(openFile(tx))
		return nil
	})
}

// Write implements [sessions.Backend]. The writes that arrive during one sync to
// disk share the next, so load adds throughput where a timed batch would add lag.
func (b *Backend) Write(ctx context.Context, w sessions.Write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	mine := &pendingWrite{Write: w}
	b.mu.Lock()
	b.waiting = append(b.waiting, mine)
	b.mu.Unlock()

	b.committing.Lock()
	defer b.committing.Unlock()
	b.mu.Lock()
	batch := b.waiting
	b.waiting = nil
	b.mu.Unlock()
	if len(batch) > 0 {
		b.commit(batch)
	}
	return mine.err
}

func (b *Backend) commit(batch []*pendingWrite) {
	err := b.db.Update(func(tx *bbolt.Tx) error {
		f := openFile(tx)
		for _, w := range batch {
			if f.repeats(w.Write) {
				continue
			}
			if w.err = f.check(w.Write); w.err != nil {
				continue
			}
			if err := f.apply(w.Write); err != nil {
				return err
			}
		}
		return f.collect(len(batch))
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, w := range batch {
		if err != nil {
			w.err = fmt.Errorf("write to %s: %w", b.db.Path(), err)
		}
		if w.err == nil && w.Swap != nil && w.Swap.Wake {
			for wake := range b.listeners {
				(*wake)(w.Swap.Thread)
			}
		}
	}
}

// Wakeups implements [sessions.Backend].
func (b *Backend) Wakeups(ctx context.Context, wake func(ids.Thread)) error {
	b.mu.Lock()
	b.listeners[&wake] = true
	b.mu.Unlock()
	<-ctx.Done()
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.listeners, &wake)
	return nil
}
