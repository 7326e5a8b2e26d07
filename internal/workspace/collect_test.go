package workspace

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"chatbot/internal/ids"
)

func collectAll(t *testing.T, m *Manager) {
	t.Helper()
	defer func(age time.Duration) { m.maxAge = age }(m.maxAge)
	m.maxAge = -time.Hour
	must(t, m.Collect(t.Context()))
}

func age(t *testing.T, m *Manager, thread ids.Thread, by time.Duration) {
	t.Helper()
	must(t, m.locked(t.Context(), digest(string(thread)), func(s *slot) error { return s.setLastUse(time.Now().Add(-by)) }))
}

func TestCollectedWorkspaceComesBackWithItsChanges(t *testing.T) {
	repo := newRepo(t, "")
	m := open(t, Repo{Path: repo}, Options{MaxAge: time.Hour})
	w, young, pinned := acquire(t, m, "t"), acquire(t, m, "young"), acquire(t, m, "pinned")
	sh(t, w.Checkout, `echo edited >a.txt; printf '\0' >binary; rm -r dir`)
	files, patch := snapshot(t, w.Checkout, ".git"), diff(t, m)
	w.Release()
	w.Release()
	young.Release()
	acquire(t, m, "pinned").Release()
	age(t, m, "t", 2*time.Hour)
	age(t, m, "pinned", 2*time.Hour)
	must(t, m.Collect(t.Context()))
	equal(t, "old, young, pinned", [3]bool{exists(w.Root), exists(young.Root), exists(pinned.Root)}, [3]bool{false, true, true})
	equal(t, "kept patch", cmp.Diff(patch, diff(t, m)), "")

	sh(t, repo, "git commit -q --amend -m rewritten")
	must(t, m.Sync(t.Context(), "demo"))
	again := acquire(t, m, "t")
	must(t, again.Lost)
	equal(t, "fresh", again.Fresh, true)
	equal(t, "base", again.Commit, w.Commit)
	equal(t, "files", cmp.Diff(files, snapshot(t, again.Checkout, ".git")), "")
}

func TestKeptPatchExpires(t *testing.T) {
	m, w := start(t, "")
	sh(t, w.Checkout, "echo edited >a.txt")
	w.Release()
	collectAll(t, m)
	collectAll(t, m)
	equal(t, "files", diff(t, m).Files, 1)
	age(t, m, "t", keptFor+time.Hour)
	must(t, m.Collect(t.Context()))
	_, err := m.Diff(t.Context(), "t")
	wantIs(t, err, ErrNoWorkspace)
	equal(t, "left behind", exists(filepath.Dir(w.Root)), false)
}

func TestDiskCap(t *testing.T) {
	m := open(t, Repo{Path: newRepo(t, "")}, Options{MaxBytes: 5 << 19})
	var all []*Workspace
	for _, thread := range []ids.Thread{"a", "b", "c"} {
		all = append(all, acquire(t, m, thread))
	}
	for _, w := range all {
		sh(t, w.Home, "head -c 1048576 /dev/urandom >big")
	}
	must(t, m.Collect(t.Context()))
	_, err := m.Acquire(t.Context(), "d", "demo")
	wantIs(t, err, ErrDiskFull)
	acquire(t, m, "a").Release()

	for _, w := range all {
		w.Release()
	}
	age(t, m, "b", time.Minute)
	must(t, m.Collect(t.Context()))
	equal(t, "a, b, c", [3]bool{exists(all[0].Root), exists(all[1].Root), exists(all[2].Root)}, [3]bool{true, false, true})
	acquire(t, m, "d").Release()
	equal(t, "slots in memory", len(m.slots), 0)
}

func TestOneHugeFileDoesNotCostTheEdits(t *testing.T) {
	m, w := start(t, "")
	m.bounds.patch, m.bounds.smallFile = 2000, 100
	sh(t, w.Checkout, "echo edited >a.txt; seq 2000 >huge")
	w.Release()
	collectAll(t, m)
	w = acquire(t, m, "t")
	wantText(t, w.Lost, "huge")
	equal(t, "edit", sh(t, w.Checkout, "cat a.txt"), "edited")
}

func TestPatchThatNoLongerAppliesIsReported(t *testing.T) {
	repo := newRepo(t, "")
	m := open(t, Repo{Path: repo}, Options{})
	w := acquire(t, m, "t")
	sh(t, w.Checkout, "echo edited >a.txt")
	w.Release()
	collectAll(t, m)
	sh(t, repo, "echo other >a.txt; git commit -qa --amend -m rewritten")
	must(t, os.RemoveAll(m.mirrors["demo"].dir))
	w = acquire(t, m, "t")
	wantIs(t, w.Lost, ErrLost)
	equal(t, "file", sh(t, w.Checkout, "cat a.txt"), "other")
}

func TestUnreadableChangesAreSparedForAWhile(t *testing.T) {
	m, w := start(t, "")
	sh(t, w.Checkout, "echo '* working-tree-encoding=UTF-16' >.gitattributes")
	w.Release()
	age(t, m, "t", 2*defaultMaxAge)
	for range maxFailures {
		wantText(t, m.Collect(t.Context()), "save the changes")
		equal(t, "spared", exists(w.Checkout), true)
	}
	must(t, m.Collect(t.Context()))
	_, err := m.Diff(t.Context(), "t")
	wantIs(t, err, ErrLost)
}

func TestMirrorKeepsWhatClonesNeed(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "")
	m := open(t, Repo{Path: repo}, Options{})
	w := acquire(t, m, "t")
	for range maxPacks {
		sh(t, repo, "echo more >>a.txt; git commit -qa --amend -m rewritten")
		must(t, m.Sync(t.Context(), "demo"))
	}
	must(t, m.Collect(t.Context()))
	equal(t, "packs", sh(t, w.Borrowed[0], "ls pack | grep -c pack$"), "1")
	equal(t, "old file", sh(t, w.Checkout, "git show HEAD:a.txt"), "one")

	// Nor does it go with its repo, until the last clone has.
	m = open(t, Repo{Path: newRepo(t, "")}, Options{Dir: m.dir})
	must(t, m.Collect(t.Context()))
	equal(t, "mirror with a clone", exists(w.Borrowed[0]), true)
	must(t, m.Remove(t.Context(), "t"))
	must(t, m.Collect(t.Context()))
	equal(t, "mirror without one", exists(w.Borrowed[0]), false)
}
