package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"chatbot/internal/ids"
)

// Counts sum up a patch. A binary file adds no lines.
type Counts struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// Patch is a thread's changes. It is empty if Files is zero.
type Patch struct {
	Counts
	// Data is what git apply takes at Base.
	Data []byte
	Base string
	// Branch is the source's branch that Base was on, or empty for a detached HEAD.
	Branch string
	// Incomplete, if not empty, says what Data leaves out.
	Incomplete string
}

// Diff returns how the thread's checkout differs from its base, committed or
// not, or the patch that was kept when it was collected. The agent may be
// running. Errors to expect are [ErrNoWorkspace], [ErrTooLarge] and [ErrLost].
func (m *Manager) Diff(ctx context.Context, thread ids.Thread) (patch Patch, err error) {
	err = m.locked(ctx, digest(string(thread)), func(s *slot) error {
		rec, err := s.record()
		if err == nil {
			patch, err = m.patch(ctx, s, rec, nil)
			patch.Branch = rec.Base.Branch
		}
		return err
	})
	if err != nil {
		return Patch{}, fmt.Errorf("read the thread's changes: %w", err)
	}
	return patch, nil
}

func (m *Manager) patch(ctx context.Context, s *slot, rec record, skip func(node) bool) (Patch, error) {
	if rec.Collected {
		return s.keptPatch(rec)
	}
	return m.changes(ctx, s, rec, skip)
}

func (s *slot) keptPatch(rec record) (patch Patch, err error) {
	patch = Patch{Counts: rec.Kept, Base: rec.Base.Commit, Incomplete: rec.Lost}
	if patch.Files > 0 {
		patch.Data, err = os.ReadFile(s.patchFile())
	} else if rec.Lost != "" {
		err = fmt.Errorf("%w: %s", ErrLost, rec.Lost)
	}
	return patch, err
}

// changes makes the patch of a live workspace, without the nodes to skip.
func (m *Manager) changes(ctx context.Context, s *slot, rec record, skip func(node) bool) (Patch, error) {
	patch := Patch{Base: rec.Base.Commit}
	if patch.Base == "" {
		return patch, nil
	}
	if !s.intact() {
		return patch, fmt.Errorf("%w: %s", ErrLost, lostCheckout)
	}
	ctx, cancel := m.bounds.deadline(ctx)
	defer cancel()
	defer m.clearScratch(s)
	g, err := m.scratchRepo(s, patch.Base, map[string]string{"objects/info/alternates": m.objects(rec) + "\n"})
	if err != nil {
		return patch, err
	}
	sc := scan{bounds: m.bounds, skip: skip}
	if sc.base, err = list(ctx, g, patch.Base); err != nil {
		return patch, err
	}
	sc.forced = m.staged(ctx, s, g, sc.base)
	if err := sc.run(ctx, s.checkout(), g); err != nil {
		return patch, err
	}
	if len(sc.omitted) > 0 {
		patch.Incomplete = fmt.Sprintf("%d unreadable or oversized paths are left out, such as %.200q", len(sc.omitted), sc.omitted[0])
	}
	deleted := sc.base.deleted(sc.omitted)
	if len(deleted)+len(sc.copied) == 0 {
		return patch, nil
	}
	if err := stage(ctx, g, patch.Base, deleted, sc.copied); err != nil {
		return patch, err
	}
	out, err := output(ctx, g.command(ctx,
		"diff-index", "--cached", "--numstat", "--patch", "--binary", "--find-renames", "--no-ext-diff", "--no-textconv", patch.Base,
	), m.bounds.patch)
	numbers, data, _ := bytes.Cut(out, []byte("\n\n"))
	patch.Counts, patch.Data = count(string(numbers)), data
	return patch, err
}

// scratchRepo makes a repository of our own with an empty work tree. Its config
// defines no filter or driver, so an attribute can name none to run.
func (m *Manager) scratchRepo(s *slot, id string, files map[string]string) (git, error) {
	gitDir, tree := filepath.Join(s.scratch(), "git"), filepath.Join(s.scratch(), "tree")
	m.clearScratch(s)
	err := errors.Join(initRepo(gitDir, id, "[core]\n\tlooseCompression = 0\n", files), os.Mkdir(tree, 0o700))
	return m.git.on(gitDir).in(tree), err
}

func (m *Manager) clearScratch(s *slot) {
	if err := os.RemoveAll(s.scratch()); err != nil {
		m.log.Warn("cannot clear a workspace's scratch directory", "error", err)
	}
}

// staged returns the new paths in the agent's index, with their directories:
// an ignored file that it added by force is one of its changes. Git reads a
// copy, and only for the names. A broken index just means that there are none.
func (m *Manager) staged(ctx context.Context, s *slot, g git, base listing) map[string]bool {
	index := filepath.Join(s.scratch(), "their-index")
	err := reach(s.checkout(), ".git/index", func(n node) error { return copyIndex(n, index) })
	var names string
	if err == nil {
		names, err = g.with("GIT_INDEX_FILE="+index).run(ctx, nil, "ls-files", "-z")
	}
	if err != nil {
		m.log.Debug("cannot read a clone's index", "error", err)
	}
	staged := map[string]bool{}
	for name := range strings.SplitSeq(names, "\x00") {
		if len(staged) > m.bounds.files || ctx.Err() != nil {
			break
		}
		if name != "" && base[name] == nil && len(name) <= maxPath {
			for _, p := range lineage(name) {
				staged[p] = true
			}
		}
	}
	return staged
}

func copyIndex(n node, to string) error {
	if !n.isFile() || n.stat.Size > maxListing {
		return errors.New("it is not a file of a sane size")
	}
	f, err := os.Create(to)
	if err != nil {
		return err
	}
	return errors.Join(n.copyTo(f, nil), f.Close())
}

// stage makes the index of g the base with these changes.
func stage(ctx context.Context, g git, base string, deleted, copied []string) error {
	if _, err := g.run(ctx, nil, "read-tree", base); err != nil {
		return err
	}
	update := func(paths []string, how ...string) error {
		if len(paths) == 0 {
			return nil
		}
		_, err := g.run(ctx, strings.NewReader(strings.Join(paths, "\x00")+"\x00"), append(how, "-z", "--stdin")...)
		return err
	}
	if err := update(deleted, "update-index", "--force-remove"); err != nil {
		return err
	}
	return update(copied, "update-index", "--add", "--replace")
}

// count sums git's --numstat lines, where a binary file has "-" for a number.
func count(numbers string) Counts {
	var c Counts
	for line := range strings.Lines(numbers) {
		if f := strings.SplitN(line, "\t", 3); len(f) == 3 {
			added, _ := strconv.Atoi(f[0])
			removed, _ := strconv.Atoi(f[1])
			c.Files, c.Added, c.Removed = c.Files+1, c.Added+added, c.Removed+removed
		}
	}
	return c
}
