package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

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
