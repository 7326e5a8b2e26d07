package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"chatbot/internal/ids"
)

// Migration copies one backend into another, which may be in use. It can be run
// again at any point: the target keeps a note of each record and count that it has
// been given, and logs are merged.
type Migration struct {
	From Source
	To   Target
	// Origin tells this source's notes from another's.
	Origin ReplicaID
}

// Moved is what a [Migration] did.
type Moved struct {
	// Threads were copied now, and Earlier ones by an earlier run.
	Threads, Earlier int
	// Left are threads of which the target has a record of its own. It keeps that.
	Left []ids.Thread
}

// What a thread's note says, after the version of the source's record.
const (
	noteCopied = " copied"
	noteLeft   = " left"
)

// noteKey is part of the stored format.
func (m Migration) noteKey(name string) string { return "migrated/" + string(m.Origin) + "/" + name }

// Pending reports whether the source has a thread that no run has dealt with.
func (m Migration) Pending(ctx context.Context) (bool, error) {
	threads, err := m.From.Threads(ctx, false)
	if err != nil {
		return false, err
	}
	for _, id := range threads {
		if record, note, err := m.look(ctx, id); err != nil || !noted(record, note) {
			return err == nil, err
		}
	}
	return false, nil
}

func (m Migration) look(ctx context.Context, id ids.Thread) (record Record, note string, err error) {
	if record, err = m.From.Load(ctx, id); err == nil {
		note, err = m.To.Get(ctx, m.noteKey(string(id)))
	}
	return record, note, err
}

// noted allows for a record that has just expired.
func noted(record Record, note string) bool {
	return record.Version == "" || strings.HasPrefix(note, record.Version+" ")
}

// Run copies all that the source holds. Records go last, so that no replica takes
// a thread before its transcript and its messages' keys are there.
func (m Migration) Run(ctx context.Context) (Moved, error) {
	for _, backend := range []Backend{m.From, m.To} {
		if _, err := Open(ctx, backend, Retention{}); err != nil {
			return Moved{}, err
		}
	}
	items, err := m.From.Items(ctx)
	if err != nil {
		return Moved{}, err
	}
	r := &migrationRun{Migration: m, replaces: map[ids.Thread]string{}, withheld: map[string]bool{}}
	for _, step := range []struct {
		kind ItemKind
		do   func(context.Context, Item) error
	}{{RecordItem, r.plan}, {ValueItem, r.copyValue}, {LogItem, r.copyLog}, {RecordItem, r.copyRecord}} {
		if err := each(ctx, items, step.kind, step.do); err != nil {
			return Moved{}, err
		}
	}
	slices.Sort(r.moved.Left)
	return r.moved, nil
}

// each works on several items at a time, so that they share round trips and syncs.
func each(ctx context.Context, items []Item, kind ItemKind, do func(context.Context, Item) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, item := range items {
		if item.Kind == kind && running.Err() == nil {
			group.Go(func() error {
				if err := do(running, item); err != nil {
					return fmt.Errorf("copy %s %s: %w", item.Kind, item.Name, err)
				}
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

type migrationRun struct {
	Migration

	mu    sync.Mutex // guards all below; the maps change only while planning
	moved Moved
	// replaces has each thread that is to be copied, with the version that it replaces.
	replaces map[ids.Thread]string
	// withheld names the logs and values of all other threads.
	withheld map[string]bool
}

// plan decides about a thread. The target's record gives way only if it is an
// earlier run's copy, and has not changed since.
func (r *migrationRun) plan(ctx context.Context, item Item) error {
	id := ids.Thread(item.Name)
	record, note, err := r.look(ctx, id)
	if err != nil {
		return err
	}
	t, err := decode(id, record)
	if err != nil {
		return err
	}
	theirs, err := r.To.Load(ctx, id)
	if err != nil {
		return err
	}
	parts := partsOf(t)
	if !noted(record, note) && (theirs.Version == "" || note == theirs.Version+noteCopied) {
		r.mu.Lock()
		r.replaces[id] = theirs.Version
		r.mu.Unlock()
		if theirs.Version == "" && !t.Forgotten {
			return nil
		}
		return r.To.Write(ctx, parts) // what an earlier run copied may have been erased since
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, log := range parts.EraseLogs {
		r.withheld[log] = true
	}
	for _, value := range parts.Values {
		r.withheld[value.Key] = true
	}
	if note == record.Version+noteCopied {
		r.moved.Earlier++
	} else if record.Version != "" {
		r.moved.Left = append(r.moved.Left, id)
	}
	return nil
}

// partsOf returns the write that erases all that is kept of a thread beside its record.
func partsOf(t *Thread) Write {
	t.Erase()
	t.without(func(Delivery) bool { return true })
	return t.with.write(t.ID, Retention{})
}

func (r *migrationRun) copyValue(ctx context.Context, item Item) error {
	data, err := r.From.Get(ctx, item.Name)
	if err != nil || data == "" || r.withheld[item.Name] {
		return err
	}
	if strings.HasPrefix(item.Name, "usage/") {
		return r.addCount(ctx, item, data)
	}
	err = r.To.Write(ctx, Write{Absent: []string{item.Name}, Values: []Value{{Key: item.Name, Data: data, TTL: item.TTL()}}})
	if errors.Is(err, ErrDuplicate) {
		return nil
	}
	return err
}

// addCount adds what earlier runs have not to the target's own total.
func (r *migrationRun) addCount(ctx context.Context, item Item, data string) error {
	total, err := strconv.ParseInt(data, 10, 64)
	if err != nil {
		return err
	}
	note, err := r.To.Get(ctx, r.noteKey(item.Name))
	added, _ := strconv.ParseInt(note, 10, 64)
	if err != nil || added >= total {
		return err
	}
	return r.To.Write(ctx, Write{Counts: []Count{
		{Key: item.Name, Add: total - added, TTL: item.TTL()},
		{Key: r.noteKey(item.Name), Add: total - added, Max: total, TTL: item.TTL()},
	}})
}

func (r *migrationRun) copyLog(ctx context.Context, item Item) error {
	if r.withheld[item.Name] {
		return nil
	}
	return r.To.Merge(ctx, item.Name, r.From, item.TTL())
}

func (r *migrationRun) copyRecord(ctx context.Context, item Item) error {
	id := ids.Thread(item.Name)
	record, note, err := r.look(ctx, id)
	if err != nil || noted(record, note) {
		return err
	}
	noting := func(what string) []Value {
		return []Value{{Key: r.noteKey(item.Name), Data: record.Version + what, TTL: item.TTL()}}
	}
	expect, planned := r.replaces[id]
	if !planned {
		return r.To.Write(ctx, Write{Values: noting(noteLeft)})
	}
	err = r.To.Write(ctx, Write{
		Swap:   &Swap{Thread: id, Expect: expect, Next: record, Working: item.Expires.IsZero(), TTL: item.TTL()},
		Values: noting(noteCopied),
	})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.moved.Threads++
	}
	return err
}
