package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"chatbot/internal/ids"
)

// Workspace is a thread's private directory. What lies under Root is the
// agent's, so write there only through an [os.Root].
type Workspace struct {
	// Root is what the agent may write. It holds Checkout and Home.
	Root string
	// Checkout is the agent's working directory.
	Checkout string
	// Home is for the agent's settings and session files.
	Home string
	// Borrowed lists the paths outside Root that the agent must be able to read.
	Borrowed []string
	// Commit is the base of the thread's changes, or empty if there is none.
	Commit string
	// ReadOnly is set for the copy of a folder without commits, whose changes
	// could not be handed back.
	ReadOnly bool
	// Fresh is set if this call made the workspace with an empty Home. One that
	// got the agent's files from a snapshot is not fresh.
	Fresh bool
	// Stale says why this call had to start from the last known commit. It is
	// written for the operator, and may name host paths.
	Stale error
	// Lost is an [ErrLost] if this call rebuilt the workspace without all of
	// the thread's earlier changes.
	Lost error

	branch  string
	release func()
}

// Release lets the workspace be collected. Further calls do nothing.
func (w *Workspace) Release() { w.release() }

// Acquire opens the thread's workspace, or makes it, and pins it until Release.
// A collected or restored workspace is rebuilt at its old base with its changes.
func (m *Manager) Acquire(ctx context.Context, thread ids.Thread, repo string) (*Workspace, error) {
	w := &Workspace{}
	err := m.locked(ctx, digest(string(thread)), func(s *slot) error {
		rec, err := m.openOrMake(ctx, s, repo, w)
		if err != nil {
			return err
		}
		w.Root, w.Checkout, w.Home = s.root(), s.checkout(), s.home()
		w.Commit, w.branch, w.ReadOnly = rec.Base.Commit, rec.Base.Branch, rec.Base.Commit == ""
		if !w.ReadOnly {
			w.Borrowed = []string{m.objects(rec)}
		}
		m.addUsers(s, 1, 1)
		m.touch(s)
		w.release = sync.OnceFunc(func() {
			m.touch(s)
			m.addUsers(s, -1, -1)
		})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("workspace of repo %q: %w", repo, err)
	}
	return w, nil
}

// Remove erases the thread's workspace and any kept patch, even if it is
// pinned. End its agent first.
func (m *Manager) Remove(ctx context.Context, thread ids.Thread) error {
	return m.locked(ctx, digest(string(thread)), func(s *slot) error { return s.erase(ctx) })
}

func (m *Manager) touch(s *slot) {
	if err := s.setLastUse(time.Now()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.log.Warn("cannot note a workspace's use", "error", err)
	}
}

func (m *Manager) objects(rec record) string {
	return filepath.Join(m.mirrorDir(rec.Mirror), "objects")
}

func (m *Manager) openOrMake(ctx context.Context, s *slot, repo string, w *Workspace) (record, error) {
	mir, err := m.mirror(repo)
	if err != nil {
		return record{}, err
	}
	old, err := s.record()
	switch {
	case errors.Is(err, ErrNoWorkspace):
		// A crash may have left a stamp, or half of a snapshot.
		if err := s.erase(ctx); err != nil {
			return record{}, err
		}
	case err != nil:
		return record{}, err
	case old.Repo != repo:
		return record{}, ErrOtherRepo
	case old.Collected:
	case !s.intact():
		old.Collected, old.Lost = true, lostCheckout
		if err := writeJSON(s.recordFile(), old); err != nil {
			return record{}, err
		}
	default:
		return old, m.reopen(ctx, s, mir, old)
	}
	if err := m.checkRoom(ctx); err != nil {
		return record{}, err
	}
	rec, err := m.build(ctx, s, mir, old, w)
	if err != nil {
		return record{}, errors.Join(err, removeTree(context.WithoutCancel(ctx), s.root()))
	}
	return rec, nil
}

const lostCheckout = "the checkout was removed or replaced"

// reopen mends what may have gone missing around an intact checkout.
func (m *Manager) reopen(ctx context.Context, s *slot, mir *mirror, rec record) error {
	if rec.Base.Commit != "" && !exists(m.objects(rec)) {
		if _, err := mir.refresh(ctx); err != nil {
			m.log.Warn("a workspace's mirror is gone and cannot be fetched", "repo", rec.Repo, "error", err)
		}
	}
	if ownDir(s.home()) {
		return nil
	}
	if err := os.RemoveAll(s.home()); err != nil {
		return err
	}
	return os.Mkdir(s.home(), 0o700)
}
