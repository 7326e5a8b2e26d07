package workspace

import (
	"bytes"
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
		m.count(s, 1, 1)
		m.touch(s)
		w.release = sync.OnceFunc(func() {
			m.touch(s)
			m.count(s, -1, -1)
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

// intact reports whether the checkout is still a directory of the workspace.
func (s *slot) intact() bool { return ownDir(s.root()) && ownDir(s.checkout()) }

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

// build makes a workspace: at the base of old if that can be had, and else at
// the source's tip.
func (m *Manager) build(ctx context.Context, s *slot, mir *mirror, old record, w *Workspace) (record, error) {
	s.size.Store(0)
	rec, err := m.findBase(ctx, mir, old)
	if errors.Is(err, ErrStale) {
		w.Stale = err
	} else if err != nil {
		return rec, err
	}
	if err := removeTree(ctx, s.root()); err != nil {
		return rec, err
	}
	if err := errors.Join(os.MkdirAll(s.checkout(), 0o700), os.Mkdir(s.home(), 0o700)); err != nil {
		return rec, err
	}
	if err := m.fill(ctx, s, mir.source, rec); err != nil {
		return rec, err
	}
	if w.Fresh, err = m.fillHome(s); err != nil {
		return rec, err
	}
	if old.Lost != "" {
		w.Lost = fmt.Errorf("%w: %s", ErrLost, old.Lost)
	}
	spent := []string{s.homeFile(), s.patchFile()}
	if old.Kept.Files > 0 {
		if err := m.applyKept(ctx, s); ctx.Err() != nil {
			return rec, context.Cause(ctx)
		} else if err != nil {
			m.log.Warn("a kept patch does not apply", "patch", s.patchFile(), "error", err)
			w.Lost = fmt.Errorf("%w: the kept patch no longer applies", ErrLost)
			spent = spent[:1] // the operator may still want the patch
		}
	}
	if err := writeJSON(s.recordFile(), rec); err != nil {
		return rec, err
	}
	for _, file := range spent {
		err = errors.Join(err, os.RemoveAll(file))
	}
	return rec, err
}

// findBase returns the record for a workspace that takes the place of old. It is
// of use with an ErrStale too.
func (m *Manager) findBase(ctx context.Context, mir *mirror, old record) (record, error) {
	if m.hasCommit(ctx, old.Mirror, old.Base.Commit) {
		return record{Repo: old.Repo, Mirror: old.Mirror, Base: old.Base}, nil
	}
	if old.Base.Commit != "" {
		mir.expire(ctx) // another replica may have seen a later commit
	}
	base, err := mir.refresh(ctx)
	rec := record{Repo: mir.repo, Mirror: filepath.Base(mir.dir), Base: base}
	if m.hasCommit(ctx, rec.Mirror, old.Base.Commit) {
		rec.Base.Commit = old.Base.Commit
	}
	return rec, err
}

func (m *Manager) hasCommit(ctx context.Context, mirror, id string) bool {
	if id == "" {
		return false
	}
	found, err := m.git.on(m.mirrorDir(mirror)).run(ctx, nil, "rev-parse", "--verify", id+"^{commit}")
	return err == nil && found == id+"\n"
}

// fillHome unpacks the files of a restored snapshot, and reports whether there were none.
func (m *Manager) fillHome(s *slot) (empty bool, err error) {
	packed, err := os.ReadFile(s.homeFile())
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	return false, unpackFiles(packed, m.bounds, s.home())
}

func (m *Manager) fill(ctx context.Context, s *slot, src *source, rec record) error {
	switch {
	case rec.Base.Commit != "":
		return m.clone(ctx, s, rec)
	case src.hasFiles():
		return m.copyFolder(ctx, s, src.address)
	}
	return nil
}

// cloneConfig names no remote, so a clone knows nothing of its source.
const cloneConfig = "[user]\n\tname = chatbot\n\temail = chatbot@localhost\n[gc]\n\tauto = 0\n"

// clone checks out the base with one git command, copying no object.
func (m *Manager) clone(ctx context.Context, s *slot, rec record) error {
	commit, branch := rec.Base.Commit, rec.Base.Branch
	files := map[string]string{
		"HEAD":                    commit + "\n",
		"objects/info/alternates": m.objects(rec) + "\n",
		"info/exclude":            anvilDir + "/\n",
	}
	if branch != "" {
		files["HEAD"] = "ref: refs/heads/" + branch + "\n"
		files["packed-refs"] = fmt.Sprintf("%[1]s refs/heads/%[2]s\n%[1]s refs/remotes/origin/%[2]s\n", commit, branch)
	}
	if shallow, err := os.ReadFile(filepath.Join(m.mirrorDir(rec.Mirror), "shallow")); err == nil {
		files["shallow"] = string(shallow)
	}
	if err := initRepo(filepath.Join(s.checkout(), ".git"), commit, cloneConfig, files); err != nil {
		return err
	}
	_, err := m.inNewClone(s).run(ctx, nil, "-c", "checkout.workers=0", "read-tree", "--reset", "-u", commit)
	return err
}

func (m *Manager) applyKept(ctx context.Context, s *slot) error {
	ctx, cancel := m.bounds.deadline(ctx)
	defer cancel()
	patch, err := os.ReadFile(s.patchFile())
	if err != nil {
		return err
	}
	_, err = m.inNewClone(s).run(ctx, bytes.NewReader(patch), "apply", "--index", "--whitespace=nowarn")
	return err
}

// inNewClone is only for a clone that no agent has had yet.
func (m *Manager) inNewClone(s *slot) git {
	return m.git.on(filepath.Join(s.checkout(), ".git")).in(s.checkout())
}
