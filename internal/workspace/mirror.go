package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	tipRef       = "refs/heads/tip"
	freshFor     = 30 * time.Second // how long an answer from a URL is reused
	fetchTimeout = 15 * time.Minute
	maxPacks     = 32
)

// mirror is our copy of one branch of a source. Clones borrow its objects, and
// may need any of them, so none is ever deleted.
type mirror struct {
	repo   string
	dir    string
	source *source

	lock *semaphore.Weighted // guards the directory and what follows
	// The last outcome serves every call made before validUntil.
	validUntil time.Time
	last       tip
	lastErr    error
}

func newMirror(repo, dir string, src *source) *mirror {
	return &mirror{repo: repo, dir: dir, source: src, lock: semaphore.NewWeighted(1)}
}

// refresh returns the commit for a new workspace, which is empty if the source
// has none. With an ErrStale it is the last one known.
func (m *mirror) refresh(ctx context.Context) (tip, error) {
	called := time.Now()
	if err := m.lock.Acquire(ctx, 1); err != nil {
		return tip{}, err
	}
	defer m.lock.Release(1)
	if called.Before(m.validUntil) {
		return m.last, m.lastErr
	}

	began := time.Now()
	known := m.known()
	now, err := m.update(ctx, known)
	switch {
	case ctx.Err() != nil:
		return tip{}, context.Cause(ctx)
	case err != nil && known.Commit != "":
		now, err = known, fmt.Errorf("%w: %w", ErrStale, err)
	case errors.Is(err, errNoCommit):
		err = nil
	}
	m.last, m.lastErr = now, err
	switch {
	case m.source.local:
		m.validUntil = began
	case now.Commit == "":
		m.validUntil = time.Now()
	default:
		m.validUntil = time.Now().Add(freshFor)
	}
	return now, err
}

// expire makes the next refresh ask the source.
func (m *mirror) expire(ctx context.Context) {
	if m.lock.Acquire(ctx, 1) == nil { // or else that refresh fails as well
		defer m.lock.Release(1)
		m.validUntil = time.Time{}
	}
}

// known returns the tip that was fetched last, if that can be read.
func (m *mirror) known() tip {
	var known tip
	if readJSON(m.tipFile(), &known) != nil {
		return tip{}
	}
	return known
}

func (m *mirror) tipFile() string { return filepath.Join(m.dir, "tip.json") }

func (m *mirror) update(ctx context.Context, known tip) (tip, error) {
	if m.source.stillAt(known) {
		return known, nil
	}
	now, err := m.source.tip(ctx)
	if err != nil || now == known {
		return now, err
	}
	if known.Commit == "" {
		if err := initRepo(m.dir, now.Commit, "[core]\n\tbare = true\n", nil); err != nil {
			return tip{}, err
		}
	}
	if err := m.clearDebris(); err != nil {
		return tip{}, err
	}
	if err := m.source.fetch(ctx, m.dir); err != nil {
		return tip{}, err
	}
	// The branch may have moved since we asked.
	commit, err := m.source.git.on(m.dir).run(ctx, nil, "rev-parse", "--verify", tipRef+"^{commit}")
	if err != nil {
		return tip{}, err
	}
	now.Commit = strings.TrimSpace(commit)
	return now, writeJSON(m.tipFile(), now)
}

// clearDebris removes the locks and partial packs of a git that was killed.
func (m *mirror) clearDebris() error {
	return filepath.WalkDir(m.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		if ext := filepath.Ext(name); ext == ".lock" || ext == ".keep" || strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, ".tmp-") {
			return os.Remove(path)
		}
		return nil
	})
}

// compact joins the packs that fetches leave, one each, keeping every object.
func (m *mirror) compact(ctx context.Context, g git) error {
	packs, err := fs.Glob(os.DirFS(m.dir), "objects/pack/*.pack")
	if len(packs) <= maxPacks || !m.lock.TryAcquire(1) {
		return err
	}
	defer m.lock.Release(1)
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	_, err = g.on(m.dir).run(ctx, nil, "repack", "-a", "-d", "-q", "-n", "--keep-unreachable", "--no-write-bitmap-index")
	return err
}

func (m *Manager) hasCommit(ctx context.Context, mirror, id string) bool {
	if id == "" {
		return false
	}
	found, err := m.git.on(m.mirrorDir(mirror)).run(ctx, nil, "rev-parse", "--verify", id+"^{commit}")
	return err == nil && found == id+"\n"
}
