package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"chatbot/internal/ids"
)

func TestThreadsSeeOnlyTheCommittedHead(t *testing.T) {
	repo := newRepo(t, "")
	hidden := sh(t, repo, `git checkout -qb other; echo 1 >secret; git add secret; git commit -qm s; git tag v1; git checkout -q main
		echo 2 >a.txt; git stash -q; echo 3 >untracked; echo 4 >a.txt; git add a.txt; git config remote.x.url https://SECRET@example.test
		git rev-parse other stash :a.txt`)
	before := snapshot(t, repo)
	t.Setenv("GIT_DIR", "/nonexistent")
	t.Setenv("GIT_INDEX_FILE", repo+"/.git/index")
	m := open(t, Repo{Path: repo}, Options{})
	a, b := acquire(t, m, "../a"), acquire(t, m, "b")
	sh(t, a.Checkout, "echo mine >a.txt; git commit -qam mine")

	equal(t, "files", names(t, b), "a.txt dir/b.txt")
	equal(t, "state", sh(t, b.Checkout, "cat a.txt; git status -sb; git remote; git fsck"), "one\n## main")
	equal(t, "commit", b.Commit, sh(t, repo, "git rev-parse HEAD"))
	for id := range strings.FieldsSeq(hidden) {
		equal(t, "object is missing", shell(t, b.Checkout, `git cat-file -e "$1"`, id).Run() != nil, true)
	}
	equal(t, "config leaked", strings.Contains(fmt.Sprint(snapshot(t, m.dir)), "SECRET"), false)
	equal(t, "operator's checkout", cmp.Diff(before, snapshot(t, repo)), "")

	next := sh(t, repo, "git commit -qm next; git rev-parse HEAD")
	equal(t, "new thread", acquire(t, m, "c").Commit, next)
	equal(t, "old thread", acquire(t, m, "b").Commit, b.Commit)
}

func TestReopeningRunsNoGit(t *testing.T) {
	m, w := start(t, "")
	sh(t, w.Home, "echo kept >session")
	m.git.program, m.mirrors["demo"].source = "/nonexistent", nil
	again := acquire(t, m, "t")
	equal(t, "fresh", [2]bool{w.Fresh, again.Fresh}, [2]bool{true, false})
	equal(t, "home", sh(t, again.Home, "cat session"), "kept")
}

func TestWhatACrashLeftIsNotUsed(t *testing.T) {
	repo := newRepo(t, "")
	m := open(t, Repo{Path: repo}, Options{})
	w, abandoned := acquire(t, m, "t"), acquire(t, m, "abandoned")
	sh(t, w.Root, `rm ../record.json checkout/a.txt "$1/../record.json"; touch "$2/../refs/heads/tip.lock"`, abandoned.Root, w.Borrowed[0])
	sh(t, repo, "git commit -q --allow-empty -m next")

	m = open(t, Repo{Path: repo}, Options{Dir: m.dir})
	_, err := m.Diff(t.Context(), "t")
	wantIs(t, err, ErrNoWorkspace)
	w = acquire(t, m, "t")
	must(t, w.Stale)
	equal(t, "files", names(t, w), "a.txt dir/b.txt")
	must(t, m.Collect(t.Context()))
	equal(t, "abandoned one is left", exists(abandoned.Root), false)
}

func TestThreadKeepsItsRepoUntilRemoved(t *testing.T) {
	m := open(t, Repo{Path: newRepo(t, "")}, Options{Repos: []Repo{{Name: "other", Path: newRepo(t, "")}}})
	acquire(t, m, "t")
	_, err := m.Acquire(t.Context(), "t", "other")
	wantIs(t, err, ErrOtherRepo)
	_, err = m.Acquire(t.Context(), "t", "unknown")
	wantText(t, err, `no repo named "unknown"`)
	must(t, m.Remove(t.Context(), "t"))
	must(t, m.Remove(t.Context(), "t"))
	_, err = m.Acquire(t.Context(), "t", "other")
	must(t, err)
}

func TestConcurrentUse(t *testing.T) {
	m := open(t, Repo{Path: newRepo(t, "")}, Options{})
	var group errgroup.Group
	var made atomic.Int32
	for i := range 12 {
		group.Go(func() error {
			w, err := m.Acquire(t.Context(), ids.Thread(fmt.Sprint(i%3)), "demo")
			if err != nil {
				return err
			}
			defer w.Release()
			if w.Fresh {
				made.Add(1)
			}
			if err := m.Collect(t.Context()); err != nil {
				return err
			}
			_, err = os.Stat(w.Checkout + "/a.txt")
			return err
		})
	}
	must(t, group.Wait())
	equal(t, "workspaces made", made.Load(), 3)
}

func TestKindsOfRepository(t *testing.T) {
	const second = "git commit -q --allow-empty -m second; "
	for name, c := range map[string]struct{ make, branch string }{
		"bare":     {make: `git clone -q --bare . "$1"`},
		"worktree": {make: `git worktree add -q -b linked "$1"; cd "$1"; ` + second},
		"shallow":  {make: second + `git clone -q --depth 1 "file://$PWD" "$1"`},
		"partial":  {make: `echo 2 >a.txt; git commit -qam 2; git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" "$1"`},
		"detached": {make: second + `git clone -q . "$1"; git -C "$1" checkout -q HEAD^`},
		"branch":   {make: `git clone -q . "$1"; cd "$1"; git branch rel/é; ` + second, branch: "rel/é"},
		"SHA-256":  {make: `git init -q --object-format=sha256 "$1"; cp -R a.txt dir "$1"; cd "$1"; git add -A; ` + second},
		"link":     {make: `ln -s "$PWD" "$1"`},
		"another's": {make: `git clone -q --no-hardlinks . "$1"; git -C "$1" rev-parse HEAD >"$1.head"
			test "$(id -u)" != 0 || chown -R 12345 "$1"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "mon dépôt: [1]")
			sh(t, newRepo(t, ""), c.make, path)
			m := open(t, Repo{Path: path, Branch: c.branch}, Options{Dir: filepath.Join(t.TempDir(), "état: [2]")})
			w := acquire(t, m, "t")
			equal(t, "commit", w.Commit, sh(t, path, `cat "$1.head" 2>/dev/null || git rev-parse "${2:-HEAD}"`, path, c.branch))
			equal(t, "files", names(t, w), "a.txt dir/b.txt")
			sh(t, w.Checkout, "git log >/dev/null; echo edited >>a.txt; git commit -qam edit")
			equal(t, "patch", diff(t, m).Counts, Counts{Files: 1, Added: 1})
		})
	}
}

func TestOpenNamesTheCauseAndTheCure(t *testing.T) {
	repo, broken, headless := newRepo(t, ""), t.TempDir(), t.TempDir()
	sh(t, repo, `echo 'gitdir: /gone' >"$1/.git"; git clone -q --bare . "$2"; git -C "$2" symbolic-ref HEAD refs/heads/gone`, broken, headless)
	for _, c := range []struct {
		repo Repo
		want string
	}{
		{Repo{}, "either path or url"},
		{Repo{Path: repo + "/missing"}, "correct path"},
		{Repo{Path: repo + "/a.txt"}, "not a directory"},
		{Repo{Path: repo + "/dir"}, "inside the repository"},
		{Repo{Path: broken}, "git status"},
		{Repo{Path: headless}, `set branch, for example to "main"`},
		{Repo{Path: repo, Branch: "mian"}, `no branch "mian"`},
		{Repo{Path: t.TempDir(), Branch: "main"}, `no branch "main"`},
		{Repo{Path: repo, Branch: "*"}, "not a branch name"},
		{Repo{URL: "example.test/repo"}, "should look like"},
	} {
		c.repo.Name = "demo"
		_, err := Open(t.Context(), Options{Dir: t.TempDir(), Repos: []Repo{c.repo}})
		wantText(t, err, `repo "demo"`, c.want)
	}
	t.Setenv("PATH", t.TempDir())
	_, err := Open(t.Context(), Options{Dir: t.TempDir()})
	wantText(t, err, "git is needed: install it")
}

func TestFolderWithoutCommitsIsCopied(t *testing.T) {
	for name, prepare := range map[string]string{
		"plain":     "echo local >>.gitignore",
		"no commit": "git init -q; mkdir -p .git/info; echo local >.git/info/exclude",
	} {
		t.Run(name, func(t *testing.T) {
			dir, home := t.TempDir(), t.TempDir()
			t.Setenv("HOME", home)
			t.Setenv("XDG_CONFIG_HOME", "")
			sh(t, home, "mkdir -p .config/git; echo global >.config/git/ignore")
			sh(t, dir, `mkdir state sub out; echo out/ >.gitignore; git init -q sub; echo key >sub/.gitignore; mkfifo fifo
				for f in a .env local global chatbot.toml state/store out/x sub/b sub/key; do echo text >$f; done
				ln -s "$PWD/a" absolute; ln -s ../../x sub/escaping; ln -s ../a sub/inner; `+prepare)
			m := open(t, Repo{Path: dir}, Options{Dir: dir + "/state", Private: []string{dir + "/chatbot.toml"}})
			must(t, m.Sync(t.Context(), "demo"))
			w := acquire(t, m, "t")
			equal(t, "files", names(t, w), ".gitignore a sub/.gitignore sub/b sub/inner")
			equal(t, "read-only without a commit", w.ReadOnly && w.Commit == "" && w.Borrowed == nil, true)
			equal(t, "original", sh(t, w.Checkout, `echo edited >a; cat "$1/a"`, dir), "text")
			equal(t, "patch", diff(t, m).Files, 0)

			m.bounds.files = 2
			_, err := m.Acquire(t.Context(), "large", "demo")
			wantIs(t, err, ErrTooLarge)

			sh(t, dir, "git init -q; git add a; git commit -qm first")
			equal(t, "after a commit", acquire(t, m, "later").ReadOnly, false)
		})
	}
}

func TestStateDirectoryIsNeverServed(t *testing.T) {
	dir := t.TempDir()
	_, err := Open(t.Context(), Options{Dir: dir, Repos: []Repo{{Name: "demo", Path: dir}}})
	wantText(t, err, "state_dir")
}
