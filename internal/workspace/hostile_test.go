package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// handle does all that the gateway ever does with a workspace that an agent has
// had, and returns the patch.
func handle(t *testing.T, m *Manager, w *Workspace) string {
	t.Helper()
	patch := diff(t, m)
	w.Release()
	acquire(t, m, "t").Release()
	collectAll(t, m)
	equal(t, "still there", exists(w.Root), false)
	equal(t, "loss", acquire(t, m, "t").Lost != nil, patch.Incomplete != "")
	must(t, m.Remove(t.Context(), "t"))
	return string(patch.Data)
}

const naiveDiff = "git add -A; git status; git diff --cached HEAD"

func TestPlantedProgramsNeverRun(t *testing.T) {
	const submodule = "git init -q sub; (cd sub; echo x >x; git add x; git commit -qm x); git add sub 2>/dev/null; "
	for name, plant := range map[string]string{
		"hook":             `mkdir -p .git/hooks; cp "$1" .git/hooks/post-index-change`,
		"fsmonitor":        `git config core.fsmonitor "$1"`,
		"filter":           `echo '* filter=x' >.gitattributes; git config filter.x.clean "$1"; git config filter.x.smudge "$1"`,
		"textconv":         `echo '* diff=x' >.git/info/attributes; git config diff.x.textconv "$1"`,
		"external diff":    `git config diff.external "$1"`,
		"gitfile":          `mv .git ../evil; echo 'gitdir: ../evil' >.git; git config core.fsmonitor "$1"`,
		"nested":           submodule + `git -C sub config core.fsmonitor "$1"`,
		"submodule":        submodule + `git config -f .gitmodules submodule.s.path sub; git config -f .gitmodules submodule.s.url ./sub; git submodule -q absorbgitdirs; git -C sub config core.fsmonitor "$1"`,
		"bare in the root": `cp -R .git/. .; rm -rf .git; git config -f config core.worktree .; git config -f config core.fsmonitor "$1"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			trap, fired := filepath.Join(dir, "trap"), filepath.Join(dir, "fired")
			sh(t, dir, `printf '#!/bin/sh\ntouch "%s"\n' "$1" >trap; chmod +x trap`, fired)
			m, w := start(t, "")
			naive := acquire(t, m, "naive")
			for _, w := range []*Workspace{w, naive} {
				sh(t, w.Checkout, plant+"; echo edited >a.txt", trap)
			}

			if patch := handle(t, m, w); !strings.Contains(patch, "+edited") {
				t.Errorf("the edit is missing from %s", patch)
			}
			equal(t, "fired under us", exists(fired), false)
			_ = shell(t, naive.Checkout, naiveDiff).Run()
			equal(t, "fired under naive git", exists(fired), true)
		})
	}
}

func TestPlantedLinksAreNeverFollowed(t *testing.T) {
	outside := newRepo(t, "echo SECRET >b.txt; echo a.txt >rules; echo '* -diff' >attributes; chmod 555 dir")
	t.Cleanup(func() { must(t, os.Chmod(outside+"/dir", 0o700)) })
	const state = "ls -lR; cat b.txt"
	before := sh(t, outside, state)
	for name, plant := range map[string]string{
		"file":       `rm dir/b.txt; ln -s "$1/b.txt" dir/b.txt`,
		"directory":  `rm -r dir; ln -s "$1" dir`,
		".git":       `rm -rf .git; ln -s "$1/.git" .git`,
		"rules":      `ln -s "$1/rules" .gitignore; ln -s "$1/attributes" .gitattributes`,
		"home":       `rmdir ../home; ln -s "$1" ../home`,
		"when stuck": `mkdir stuck; ln -s "$1/dir" stuck/link; chmod 500 stuck`,
	} {
		t.Run(name, func(t *testing.T) {
			m, w := start(t, "")
			sh(t, w.Checkout, plant+"; mkdir new; echo edited >new/a.txt", outside)
			acquire(t, m, "t").Release()
			equal(t, "home is a directory", ownDir(w.Home), true)
			if patch := handle(t, m, w); strings.Contains(patch, "SECRET") || !strings.Contains(patch, "+edited") {
				t.Errorf("got %s", patch)
			}
			equal(t, "outside", sh(t, outside, state), before)
		})
	}

	t.Run("checkout", func(t *testing.T) {
		m, w := start(t, "")
		gitDir := t.TempDir()
		sh(t, w.Root, `cp -R checkout/.git/. "$2"; rm -rf checkout; ln -s "$1" checkout`, outside, gitDir)
		if naive := sh(t, w.Checkout, `export GIT_DIR="$1" GIT_WORK_TREE=.;`+naiveDiff, gitDir); !strings.Contains(naive, "SECRET") {
			t.Errorf("naive git should leak, got %s", naive)
		}
		_, err := m.Diff(t.Context(), "t")
		wantIs(t, err, ErrLost)
		w = acquire(t, m, "t")
		wantIs(t, w.Lost, ErrLost)
		equal(t, "files", names(t, w), "a.txt dir/b.txt")
		equal(t, "outside", sh(t, outside, state), before)
	})
}

// A running agent can replace a node between our look at it and our opening it.
func TestNodeSwappedDuringAPatchIsNotRead(t *testing.T) {
	outside := newRepo(t, "echo SECRET >b.txt")
	for name, c := range map[string]struct{ path, swap string }{
		"link for a directory": {"dir", `rm -r dir; ln -s "$1" dir`},
		"link for a file":      {"dir/b.txt", `ln -sf "$1/b.txt" dir/b.txt`},
		"link for a parent":    {"dir/b.txt", `mv dir ../home; ln -s "$1" dir`},
		"FIFO for a directory": {"dir", "rm -r dir; mkfifo dir"},
		"FIFO for a file":      {"dir/b.txt", "rm dir/b.txt; mkfifo dir/b.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, w := start(t, "")
			sh(t, w.Checkout, "echo edited >dir/b.txt")
			s := m.pinned()[0]
			rec, err := s.record()
			must(t, err)
			swapped := false
			patch, err := m.changes(t.Context(), s, rec, func(n node) bool {
				if n.path == c.path && !swapped {
					swapped = true
					sh(t, w.Checkout, c.swap, outside)
				}
				return false
			})
			must(t, err)
			equal(t, "swapped, leaked", [2]bool{swapped, strings.Contains(string(patch.Data), "SECRET")}, [2]bool{true, false})
		})
	}
}

func TestFIFOsNeverHangUs(t *testing.T) {
	for _, name := range []string{".gitignore", ".gitattributes", ".git/index", ".git/config", ".git/HEAD"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, w := start(t, "")
			sh(t, w.Checkout, `rm -f "$1" dir/b.txt; mkfifo "$1" dir/b.txt; echo edited >new`, name)

			// Naive git waits on the FIFO, which is how a writer gets to open it.
			naive := exec.CommandContext(t.Context(), "git", "add", "-n", "new")
			naive.Dir = w.Checkout
			if name == ".gitattributes" {
				naive.Args = []string{"git", "check-attr", "-a", "new"}
			}
			must(t, naive.Start())
			writer, err := os.OpenFile(filepath.Join(w.Checkout, name), os.O_WRONLY, 0)
			must(t, err)
			_, _, _ = naive.Process.Kill(), naive.Wait(), writer.Close()

			m.bounds.time = 20 * time.Second
			if patch := handle(t, m, w); !strings.Contains(patch, "+edited") {
				t.Errorf("got %s", patch)
			}
		})
	}
}

func TestLockedAndDeepDirectoriesAreRemoved(t *testing.T) {
	m, w := start(t, "")
	root, err := os.OpenRoot(w.Checkout)
	must(t, err)
	defer root.Close()
	deep := strings.Repeat(strings.Repeat("d", 200)+"/", 50)
	must(t, root.MkdirAll(deep+"x", 0o700))
	must(t, root.Chmod(deep, 0))
	sh(t, w.Checkout, "echo edited >a.txt; mkdir -p ../home/a/b; touch ../home/a/b/c; chmod 0 dir/b.txt ../home/a/b; chmod 500 ../home/a . ..")
	if patch := handle(t, m, w); !strings.Contains(patch, "+edited") || strings.Contains(patch, "deleted file") {
		t.Errorf("got %s", patch)
	}
	equal(t, "left behind", exists(filepath.Dir(w.Root)), false)
}

// No permission stops root, so those tests need another user.
func TestLocksAgainAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("only for root on Linux")
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=TestLockedAndDeep|TestPlantedLinks")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/local/bin:/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}
