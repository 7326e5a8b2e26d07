package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// slot is one thread's directory, for as long as anyone has it in hand.
type slot struct {
	dir  string
	lock *semaphore.Weighted // guards the directory; taken before a mirror's
	size atomic.Int64        // as last measured; zero if not yet

	holds, pins int // guarded by Manager.mu; every pin is also a hold
}

// record is what we know of a workspace. The file's modification time is the
// workspace's last use, or the moment it was collected.
type record struct {
	Repo      string `json:"repo"`
	Mirror    string `json:"mirror"`
	Base      tip    `json:"base"`
	Collected bool   `json:"collected,omitempty"` // or restored, and not yet built
	Kept      Counts `json:"kept,omitzero"`
	Lost      string `json:"lost,omitempty"` // why the kept patch is not the whole story
	// Failures counts the collections that could not save the changes.
	Failures int `json:"failures,omitempty"`
}

const homePath = "root/home"

func (s *slot) root() string       { return filepath.Join(s.dir, "root") }
func (s *slot) checkout() string   { return filepath.Join(s.root(), "checkout") }
func (s *slot) home() string       { return filepath.Join(s.dir, homePath) }
func (s *slot) scratch() string    { return filepath.Join(s.dir, "scratch") }
func (s *slot) patchFile() string  { return filepath.Join(s.dir, "kept.patch") }
func (s *slot) homeFile() string   { return filepath.Join(s.dir, "home.tar.gz") }
func (s *slot) stampFile() string  { return filepath.Join(s.dir, "stamp") }
func (s *slot) recordFile() string { return filepath.Join(s.dir, "record.json") }

func (s *slot) record() (record, error) {
	var rec record
	err := readJSON(s.recordFile(), &rec)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNoWorkspace
	}
	return rec, err
}

func (s *slot) setLastUse(t time.Time) error { return os.Chtimes(s.recordFile(), t, t) }

// erase removes the record first, so that what a crash leaves is never used.
func (s *slot) erase(ctx context.Context) error {
	if err := os.RemoveAll(s.recordFile()); err != nil {
		return err
	}
	return removeTree(ctx, s.dir)
}

// hold returns the one slot for key. Call drop afterwards.
func (m *Manager) hold(key string) *slot {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.slots[key]
	if s == nil {
		s = &slot{dir: filepath.Join(m.dir, "workspaces", key), lock: semaphore.NewWeighted(1)}
		m.slots[key] = s
	}
	s.holds++
	return s
}

func (m *Manager) drop(s *slot) { m.addUsers(s, -1, 0) }

// addUsers changes a slot's counts, and forgets one that nobody holds.
func (m *Manager) addUsers(s *slot, holds, pins int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s.pins += pins
	if s.holds += holds; s.holds == 0 {
		delete(m.slots, filepath.Base(s.dir))
	}
}

// locked runs do while nobody else works on the slot.
func (m *Manager) locked(ctx context.Context, key string, do func(*slot) error) error {
	s := m.hold(key)
	defer m.drop(s)
	if err := s.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.lock.Release(1)
	return do(s)
}

func (m *Manager) pinned() []*slot {
	m.mu.Lock()
	defer m.mu.Unlock()
	var pinned []*slot
	for _, s := range m.slots {
		if s.pins > 0 {
			pinned = append(pinned, s)
		}
	}
	return pinned
}

// intact reports whether the checkout is still a directory of the workspace.
func (s *slot) intact() bool { return ownDir(s.root()) && ownDir(s.checkout()) }
