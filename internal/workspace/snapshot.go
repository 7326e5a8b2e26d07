package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"chatbot/internal/ids"
)

const defaultSnapshotBytes = 8 << 20

// ErrBadSnapshot means that a snapshot is damaged, or passes a bound.
var ErrBadSnapshot = errors.New("the snapshot cannot be used")

// Snapshot is enough to rebuild a workspace in any state directory that has the
// same repo. It holds no ignored file and no attachment, and the agent's commits
// only as changes.
type Snapshot struct {
	// Base is the commit that Changes start from, or empty if there is none.
	Base string
	// Changes and Home are compressed, and empty if there is nothing to carry.
	Changes, Home []byte
	// ChangesLeftOut says that some or all were over the cap or unreadable.
	// Changes holds the rest.
	ChangesLeftOut bool
	// HomeLeftOut says that Home is empty because the files were over the cap,
	// unreadable, or collected with the workspace.
	HomeLeftOut bool
}

// SnapshotOptions say what goes into a snapshot.
type SnapshotOptions struct {
	// Home lists files and folders by their paths from the workspace's Home.
	// Links, special files and what is missing are skipped.
	Home []string
	// MaxBytes caps Changes and Home, each on its own. Zero means 8 MiB.
	MaxBytes int64
	// SkipChanges leaves Changes empty, and so runs no git.
	SkipChanges bool
}

// Snapshot packs the thread's workspace, live or collected. The agent may be
// running. The error to expect is [ErrNoWorkspace].
func (m *Manager) Snapshot(ctx context.Context, thread ids.Thread, opts SnapshotOptions) (snap Snapshot, err error) {
	if i := slices.IndexFunc(opts.Home, func(name string) bool { return !filepath.IsLocal(name) }); i >= 0 {
		return snap, fmt.Errorf("take a snapshot: %q is not a path within the agent's home", opts.Home[i])
	}
	limit := int(cmp.Or(opts.MaxBytes, defaultSnapshotBytes))
	err = m.locked(ctx, digest(string(thread)), func(s *slot) error {
		rec, err := s.record()
		if err != nil {
			return err
		}
		snap.Base = rec.Base.Commit
		if !opts.SkipChanges {
			if snap.Changes, err = m.packChanges(ctx, s, rec, limit); err != nil {
				snap.ChangesLeftOut = true
				m.log.Warn("a snapshot leaves out changes", "dir", s.dir, "error", err)
			}
		}
		if len(opts.Home) > 0 {
			if snap.Home, err = m.packHome(ctx, s, rec, opts.Home, limit); err != nil {
				snap.HomeLeftOut = true
				m.log.Warn("a snapshot leaves out the agent's files", "dir", s.dir, "error", err)
			}
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return Snapshot{}, fmt.Errorf("take a snapshot: %w", err)
	}
	return snap, nil
}

// packChanges returns as much as it can, and an error unless that is all.
func (m *Manager) packChanges(ctx context.Context, s *slot, rec record, limit int) ([]byte, error) {
	var packed []byte
	try := func(skip func(node) bool) error {
		patch, err := m.patch(ctx, s, rec, skip)
		if err == nil {
			packed, err = packPatch(patch, limit)
		}
		if err == nil && patch.Incomplete != "" {
			err = fmt.Errorf("%w: %s", ErrLost, patch.Incomplete)
		}
		return err
	}
	err := try(nil)
	if errors.Is(err, ErrTooLarge) && !rec.Collected {
		err = try(m.bounds.isLarge)
	}
	return packed, err
}

func (m *Manager) packHome(ctx context.Context, s *slot, rec record, names []string, limit int) ([]byte, error) {
	if !rec.Collected {
		return packFiles(ctx, s.dir, homePath, names, m.bounds, limit)
	}
	f, err := os.Open(s.homeFile())
	if err != nil {
		return nil, fmt.Errorf("they went with the collected workspace: %w", err)
	}
	defer f.Close()
	return readAtMost(f, int64(limit))
}

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})?$`)

// Restore replaces the thread's workspace, even if it is pinned, with one that
// the next Acquire builds from snap. End its agent first. The snapshot may be
// any thread's, and is not trusted: after [ErrBadSnapshot] nothing has changed.
func (m *Manager) Restore(ctx context.Context, thread ids.Thread, repo string, snap Snapshot) error {
	mir, err := m.mirror(repo)
	if err != nil {
		return err
	}
	patch, err := m.check(snap)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBadSnapshot, err)
	}
	rec := record{
		Repo: repo, Mirror: filepath.Base(mir.dir), Base: tip{Commit: snap.Base, Branch: mir.known().Branch},
		Collected: true, Kept: patch.Counts,
	}
	if snap.ChangesLeftOut {
		rec.Lost = "some were too large to carry over, or could not be read"
	}
	err = m.locked(ctx, digest(string(thread)), func(s *slot) error {
		if err := s.erase(ctx); err != nil {
			return err
		}
		if err := os.Mkdir(s.dir, 0o700); err != nil {
			return err
		}
		for file, content := range map[string][]byte{s.patchFile(): patch.Data, s.homeFile(): snap.Home} {
			if len(content) == 0 {
				continue
			}
			if err := replaceFile(file, content); err != nil {
				return err
			}
		}
		return writeJSON(s.recordFile(), rec)
	})
	if err != nil {
		return fmt.Errorf("restore a workspace of repo %q: %w", repo, err)
	}
	return nil
}

// check reads all of a snapshot, and returns its patch.
func (m *Manager) check(snap Snapshot) (Patch, error) {
	if !commitID.MatchString(snap.Base) {
		return Patch{}, fmt.Errorf("its base %.80q is not the id of a commit", snap.Base)
	}
	if err := checkFiles(snap.Home, m.bounds); err != nil {
		return Patch{}, fmt.Errorf("the agent's files: %w", err)
	}
	patch, err := unpackPatch(snap.Changes, m.bounds)
	if err != nil {
		return Patch{}, fmt.Errorf("its changes: %w", err)
	}
	return patch, nil
}
