package workspace

import (
	"archive/tar"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func take(t testing.TB, m *Manager, opts SnapshotOptions) Snapshot {
	t.Helper()
	snap, err := m.Snapshot(t.Context(), "t", opts)
	must(t, err)
	return snap
}

func restore(t *testing.T, m *Manager, snap Snapshot) *Workspace {
	t.Helper()
	must(t, m.Restore(t.Context(), "t", "demo", snap))
	return acquire(t, m, "t")
}

func TestSnapshotMovesAThreadToAnotherStateDir(t *testing.T) {
	repo := newRepo(t, "")
	here, there := open(t, Repo{Path: repo}, Options{}), open(t, Repo{URL: "file://" + repo}, Options{})
	stale := acquire(t, there, "t")
	sh(t, stale.Root, "echo old >checkout/old; echo old >home/old")
	must(t, there.SetStamp("t", "old"))

	// The other mirror has just been fetched, yet lacks the base.
	sh(t, repo, "git commit -q --allow-empty -m base")
	w := acquire(t, here, "t")
	sh(t, repo, "echo later >a.txt; git commit -qam later")
	sh(t, w.Checkout, `echo edited >a.txt; git commit -qam mine; printf '\0' >binary; chmod +x binary; rm -r dir; ln -s a.txt link`)
	sh(t, w.Home, `mkdir -p s/deep other; echo 1 >s/deep/one; echo 2 >db; chmod +x db; echo key >other/key
		ln -s ../other/key s/link; ln -s other alias; mkfifo s/pipe`)
	opts := SnapshotOptions{Home: []string{"s/", "s/deep", "db", "missing/x", "alias", "alias/key"}}
	snap := take(t, here, opts)
	equal(t, "left out", snap.ChangesLeftOut || snap.HomeLeftOut, false)

	must(t, there.Restore(t.Context(), "t", "demo", snap))
	equal(t, "stamp", there.Stamp("t"), "")
	must(t, there.Collect(t.Context()))
	equal(t, "before it is built", cmp.Diff(snap, take(t, there, opts)), "")
	moved := acquire(t, there, "t")
	must(t, moved.Lost)
	equal(t, "fresh", moved.Fresh, false)
	equal(t, "head", sh(t, moved.Checkout, "git rev-parse HEAD; git branch --show-current"), w.Commit+"\nmain")
	equal(t, "files", cmp.Diff(snapshot(t, w.Checkout, ".git"), snapshot(t, moved.Checkout, ".git")), "")
	equal(t, "patch", cmp.Diff(diff(t, here), diff(t, there)), "")
	equal(t, "home", cmp.Diff(map[string]string{"s/deep/one": "1\n", "db": "2\n (executable)"}, snapshot(t, moved.Home)), "")
}

func TestRestoreWithoutItsBaseTriesTheHead(t *testing.T) {
	m, w := start(t, "")
	sh(t, w.Checkout, "echo edited >a.txt")
	snap := take(t, m, SnapshotOptions{})

	w = restore(t, open(t, Repo{Path: newRepo(t, "echo new >c.txt")}, Options{}), snap)
	must(t, w.Lost)
	equal(t, "files", sh(t, w.Checkout, "cat a.txt c.txt"), "edited\nnew")
	equal(t, "fresh", w.Fresh, true)

	w = restore(t, open(t, Repo{Path: newRepo(t, "echo other >a.txt")}, Options{}), snap)
	wantIs(t, w.Lost, ErrLost)
	equal(t, "file", sh(t, w.Checkout, "cat a.txt"), "other")
}

func TestSnapshotKeepsWhatFitsTheCap(t *testing.T) {
	m, w := start(t, "")
	m.bounds.smallFile = 100
	sh(t, w.Root, "echo edited >checkout/a.txt; head -c 9000 /dev/urandom | tee home/s >checkout/huge")
	snap := take(t, m, SnapshotOptions{Home: []string{"s"}, MaxBytes: 2000})
	equal(t, "left out", snap.ChangesLeftOut && snap.HomeLeftOut && len(snap.Home) == 0, true)
	none := take(t, m, SnapshotOptions{MaxBytes: 10})
	equal(t, "all left out", cmp.Diff(Snapshot{Base: w.Commit, ChangesLeftOut: true}, none), "")
	w = restore(t, m, snap)
	wantIs(t, w.Lost, ErrLost)
	equal(t, "edit", sh(t, w.Checkout, "cat a.txt; ls"), "edited\na.txt\ndir")
}

func TestSkipChangesRunsNoGit(t *testing.T) {
	m, w := start(t, "")
	sh(t, w.Root, "echo edited >checkout/a.txt; echo 1 >home/s")
	m.git.program = t.TempDir() + "/git"
	sh(t, w.Home, `printf '#!/bin/sh\n: >"$0.ran"\n' >"$1"; chmod +x "$1"`, m.git.program)
	snap := take(t, m, SnapshotOptions{Home: []string{"s"}, SkipChanges: true})
	equal(t, "git ran", exists(m.git.program+".ran"), false)
	equal(t, "only the home", len(snap.Home) > 0 && len(snap.Changes) == 0 && !snap.ChangesLeftOut && snap.Base == w.Commit, true)
}

func TestStampAndChangesOutliveCollection(t *testing.T) {
	m, w := start(t, "")
	wantIs(t, m.SetStamp("other", "1"), ErrNoWorkspace)
	_, err := m.Snapshot(t.Context(), "other", SnapshotOptions{})
	wantIs(t, err, ErrNoWorkspace)
	_, err = m.Snapshot(t.Context(), "t", SnapshotOptions{Home: []string{"../checkout"}})
	wantText(t, err, "not a path within")

	sh(t, w.Checkout, "echo edited >a.txt")
	must(t, m.SetStamp("t", "1"))
	must(t, m.SetStamp("t", "2"))
	want := take(t, m, SnapshotOptions{})
	w.Release()
	collectAll(t, m)
	want.HomeLeftOut = true
	equal(t, "snapshot", cmp.Diff(want, take(t, m, SnapshotOptions{Home: []string{"s"}})), "")
	equal(t, "collected", m.Stamp("t"), "2")
	acquire(t, m, "t")
	equal(t, "rebuilt", m.Stamp("t"), "2")
	must(t, m.Remove(t.Context(), "t"))
	equal(t, "removed", m.Stamp("t"), "")
}

func archiveOf(t testing.TB, files ...tar.Header) []byte {
	packed, err := compress(1<<20, func(w io.Writer) error {
		archive := tar.NewWriter(w)
		for _, file := range files {
			must(t, archive.WriteHeader(&file))
			_, err := archive.Write(make([]byte, file.Size))
			must(t, err)
		}
		return archive.Close()
	})
	must(t, err)
	return packed
}

func patchOf(t testing.TB, text string) []byte {
	packed, err := packPatch(Patch{Files: 1, Data: []byte(text)}, 1<<20)
	must(t, err)
	return packed
}

var tightBounds = bounds{files: 3, bytes: 1000, patch: 1000, time: defaultBounds.time}

func TestBadSnapshotChangesNothing(t *testing.T) {
	m, w := start(t, "")
	m.bounds = tightBounds
	damaged := archiveOf(t, tar.Header{Name: "a"})
	damaged[len(damaged)-5]++
	for name, snap := range map[string]Snapshot{
		"base":        {Base: "--help"},
		"not gzip":    {Changes: []byte("diff")},
		"long patch":  {Changes: patchOf(t, strings.Repeat("x", 2000))},
		"huge binary": {Changes: patchOf(t, "GIT binary patch\nliteral 99999\n")},
		"checksum":    {Home: damaged},
		"up":          {Home: archiveOf(t, tar.Header{Name: "../checkout/x"})},
		"absolute":    {Home: archiveOf(t, tar.Header{Name: w.Checkout + "/x"})},
		"link":        {Home: archiveOf(t, tar.Header{Name: "x", Typeflag: tar.TypeSymlink, Linkname: ".."})},
		"clash":       {Home: archiveOf(t, tar.Header{Name: "a"}, tar.Header{Name: "a/b"})},
		"huge file":   {Home: archiveOf(t, tar.Header{Name: "a", Size: 2000})},
		"many files":  {Home: archiveOf(t, tar.Header{Name: "a"}, tar.Header{Name: "b"}, tar.Header{Name: "c"}, tar.Header{Name: "d"})},
	} {
		t.Run(name, func(t *testing.T) {
			wantIs(t, m.Restore(t.Context(), "t", "demo", snap), ErrBadSnapshot)
			equal(t, "files", names(t, w), "a.txt dir/b.txt")
		})
	}
}

func TestRestoredPatchStaysInTheWorkTree(t *testing.T) {
	m, w := start(t, "ln -s .. up")
	for _, name := range []string{"../planted", ".git/planted", "up/planted"} {
		text := strings.ReplaceAll("diff --git a/F b/F\nnew file mode 100644\n--- /dev/null\n+++ b/F\n@@ -0,0 +1 @@\n+x\n", "F", name)
		wantIs(t, restore(t, m, Snapshot{Base: w.Commit, Changes: patchOf(t, text)}).Lost, ErrLost)
		equal(t, name, sh(t, m.dir, "find . -name planted"), "")
	}
}

// The input is compressed here, since random bytes would never get past gzip.
func FuzzSnapshot(f *testing.F) {
	var seed strings.Builder
	must(f, tar.NewWriter(&seed).WriteHeader(&tar.Header{Name: "a/b"}))
	f.Add(seed.String())
	f.Add("1 2 3\nliteral 4\n")
	f.Fuzz(func(t *testing.T, content string) {
		packed, err := compress(1<<30, func(w io.Writer) error {
			_, err := io.WriteString(w, content)
			return err
		})
		must(t, err)
		if patch, err := unpackPatch(packed, tightBounds); err == nil && (patch.Files < 1 || len(patch.Data) > tightBounds.patch) {
			t.Errorf("took %+v", patch)
		}
		if checkFiles(packed, tightBounds) == nil {
			must(t, unpackFiles(packed, tightBounds, t.TempDir()))
		}
	})
}
