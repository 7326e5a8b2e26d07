package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	keptFor = 30 * 24 * time.Hour // from collection until the kept patch goes too
	// maxFailures is how often a workspace whose changes cannot be read is
	// spared, before the bound on disk counts for more.
	maxFailures = 3
)

// usage is a live workspace as one pass of Collect found it.
type usage struct {
	key     string
	lastUse time.Time
	size    int64
}

// Collect removes the workspaces that are too old, and then the least recently
// used until the rest fit the disk cap. It spares pinned ones, and keeps each
// one's changes as a patch for 30 days. Call it now and then, from the process
// that serves.
func (m *Manager) Collect(ctx context.Context) error {
	entries, err := os.ReadDir(filepath.Join(m.dir, "workspaces"))
	if err != nil {
		return err
	}
	var (
		errs   []error
		live   []usage
		total  int64
		needed = map[string]bool{} // mirrors
	)
	for _, entry := range entries {
		u := usage{key: entry.Name()}
		errs = append(errs, m.locked(ctx, u.key, func(s *slot) error { return m.tidy(ctx, s, &u, needed) }))
		if !u.lastUse.IsZero() {
			live, total = append(live, u), total+u.size
		}
	}
	if errors.Join(errs...) == nil {
		errs = append(errs, m.tidyMirrors(ctx, needed))
	}
	slices.SortFunc(live, func(a, b usage) int { return a.lastUse.Compare(b.lastUse) })
	for _, u := range live {
		if total <= m.maxBytes && time.Since(u.lastUse) <= m.maxAge {
			break
		}
		errs = append(errs, m.locked(ctx, u.key, func(s *slot) error {
			if info, err := os.Stat(s.recordFile()); slices.Contains(m.pinned(), s) || err == nil && !info.ModTime().Equal(u.lastUse) {
				return nil
			}
			err := m.collect(ctx, s, u.lastUse)
			if err == nil {
				total -= u.size
			}
			return err
		}))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(errs...)
}

// tidy removes what a crash left in a slot, or what has expired. If a live
// workspace remains, it fills in u.
func (m *Manager) tidy(ctx context.Context, s *slot, u *usage, mirrors map[string]bool) error {
	rec, err := s.record()
	if errors.Is(err, ErrNoWorkspace) || !slices.Contains(m.pinned(), s) && s.unclaimed() {
		return s.erase(ctx)
	} else if err != nil {
		return fmt.Errorf("read %s: %w", s.recordFile(), err)
	}
	info, err := os.Stat(s.recordFile())
	if err != nil {
		return err
	}
	if rec.Collected && time.Since(info.ModTime()) > keptFor {
		return s.erase(ctx)
	}
	mirrors[rec.Mirror] = true
	m.clearScratch(s)
	if rec.Collected {
		return removeTree(ctx, s.root())
	}
	u.lastUse = info.ModTime()
	u.size, err = s.measure(ctx)
	return err
}

// tidyMirrors compacts the mirrors of the repos, and removes those of former
// repos that no workspace needs.
func (m *Manager) tidyMirrors(ctx context.Context, needed map[string]bool) error {
	entries, err := os.ReadDir(m.mirrorDir(""))
	errs := []error{err}
	for _, mir := range m.mirrors {
		needed[filepath.Base(mir.dir)] = true
		errs = append(errs, mir.compact(ctx, m.git))
	}
	for _, entry := range entries {
		if !needed[entry.Name()] {
			errs = append(errs, os.RemoveAll(m.mirrorDir(entry.Name())))
		}
	}
	return errors.Join(errs...)
}

// collect trades a workspace for its patch.
func (m *Manager) collect(ctx context.Context, s *slot, lastUse time.Time) error {
	rec, err := s.record()
	if errors.Is(err, ErrNoWorkspace) || rec.Collected {
		return nil
	} else if err != nil {
		return err
	}
	patch, err := m.changes(ctx, s, rec, nil)
	if errors.Is(err, ErrTooLarge) {
		patch, err = m.changes(ctx, s, rec, m.bounds.isLarge)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		rec.Kept, rec.Lost = patch.Counts, patch.Incomplete
	case errors.Is(err, ErrTooLarge):
		rec.Lost = "they were too large to keep"
	case errors.Is(err, ErrLost):
		rec.Lost = lostCheckout
	case rec.Failures < maxFailures:
		rec.Failures++
		return errors.Join(fmt.Errorf("save the changes in %s: %w", s.checkout(), err), writeJSON(s.recordFile(), rec), s.setLastUse(lastUse))
	default:
		rec.Lost = "they could not be read"
	}
	if rec.Kept.Files > 0 {
		if err := replaceFile(s.patchFile(), patch.Data); err != nil {
			return err
		}
	}
	rec.Collected = true
	if err := writeJSON(s.recordFile(), rec); err != nil {
		return err
	}
	m.log.Info("collected a workspace", "repo", rec.Repo, "dir", s.dir, "kept_files", rec.Kept.Files, "lost", rec.Lost)
	return removeTree(ctx, s.root())
}

func (s *slot) measure(ctx context.Context) (int64, error) {
	var size int64
	err := survey(ctx, s.dir, 0o500, func(n node) error {
		size += n.stat.Blocks * 512
		return nil
	})
	s.size.Store(size)
	return size, err
}

// checkRoom refuses a new workspace if no collection could get under the cap.
// It trusts earlier measurements to say yes, but not to say no.
func (m *Manager) checkRoom(ctx context.Context) error {
	for _, trust := range []bool{true, false} {
		var total int64
		for _, s := range m.pinned() {
			if !trust && s.unclaimed() {
				continue
			}
			if !trust || s.size.Load() == 0 {
				if _, err := s.measure(ctx); err != nil {
					m.log.Warn("cannot measure all of a workspace", "dir", s.dir, "error", err)
				}
			}
			total += s.size.Load()
		}
		if total <= m.maxBytes {
			return nil
		}
	}
	return fmt.Errorf("%w of %s", ErrDiskFull, mebibytes(m.maxBytes))
}
