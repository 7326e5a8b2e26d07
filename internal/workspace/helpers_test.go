package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"chatbot/internal/ids"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell prepares a script that runs in dir, away from the developer's git config.
func shell(t testing.TB, dir, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=/nonexistent", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.test", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.test",
	}
	return cmd
}

func sh(t testing.TB, dir, script string, args ...string) string {
	t.Helper()
	out, err := shell(t, dir, script, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// newRepo commits a.txt, dir/b.txt and whatever script adds.
func newRepo(t testing.TB, script string) string {
	t.Helper()
	dir := t.TempDir()
	sh(t, dir, "git init -q -b main; mkdir dir; echo one >a.txt; echo two >dir/b.txt\n"+script+"\ngit add -A; git commit -qm first")
	return dir
}

// open gives the name "demo" to repo.
func open(t testing.TB, repo Repo, opts Options) *Manager {
	t.Helper()
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	repo.Name = "demo"
	opts.Repos = append(opts.Repos, repo)
	m, err := Open(t.Context(), opts)
	must(t, err)
	return m
}

func acquire(t testing.TB, m *Manager, thread ids.Thread) *Workspace {
	t.Helper()
	w, err := m.Acquire(t.Context(), thread, "demo")
	must(t, err)
	return w
}

// start returns the workspace of thread "t" on a new repo.
func start(t *testing.T, script string) (*Manager, *Workspace) {
	t.Helper()
	m := open(t, Repo{Path: newRepo(t, script)}, Options{})
	return m, acquire(t, m, "t")
}

func diff(t testing.TB, m *Manager) Patch {
	t.Helper()
	patch, err := m.Diff(t.Context(), "t")
	must(t, err)
	return patch
}

// snapshot describes each file and link under dir, except under the names in skip.
func snapshot(t testing.TB, dir string, skip ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(path, dir+"/")
		if entry.IsDir() && slices.Contains(skip, entry.Name()) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		must(t, err)
		switch {
		case info.Mode().IsRegular():
			content, err := os.ReadFile(path)
			must(t, err)
			files[name] = string(content)
			if info.Mode()&0o100 != 0 {
				files[name] += " (executable)"
			}
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			must(t, err)
			files[name] = "-> " + target
		}
		return nil
	}))
	return files
}

func wantIs(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func wantText(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one that says %q", err, part)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// names lists the files of a checkout.
func names(t testing.TB, w *Workspace) string {
	t.Helper()
	return strings.Join(slices.Sorted(maps.Keys(snapshot(t, w.Checkout, ".git"))), " ")
}
