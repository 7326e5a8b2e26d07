package workspace

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestPatchRecreatesTheCheckout(t *testing.T) {
	for name, c := range map[string]struct {
		base, edit string
		want       Counts
	}{
		"edit of the same size and time": {"", "cp -p a.txt ../a; echo uno >a.txt; touch -r ../a a.txt", Counts{1, 1, 1}},
		"new, empty and deleted":         {"", "mkdir -p x/y; echo new >x/y/z; : >empty; rm -r dir", Counts{3, 1, 1}},
		"commits and more":               {"", "echo c >c; git add c; git commit -qm c; echo d >>c", Counts{1, 2, 0}},
		"binary":                         {"printf 'a\\0b' >old", "printf 'a\\0c' >old; printf '\\0\\377' >new", Counts{2, 0, 0}},
		"mode":                           {"", "chmod +x a.txt", Counts{1, 0, 0}},
		"rename":                         {"", "mv dir other", Counts{1, 0, 0}},
		"links":                          {"ln -s a.txt same; ln -s a.txt moved", "rm moved; ln -s dir/b moved", Counts{1, 1, 1}},
		"file becomes directory":         {"", "rm a.txt; mkdir a.txt; echo x >a.txt/x", Counts{2, 1, 1}},
		"directory becomes file":         {"", "rm -r dir; echo x >dir", Counts{2, 1, 1}},
		"odd names":                      {"", `for n in 'é ü' ':(top)x' '-r' '*' 'a"\b' "$(printf 'x\n\ny')"; do echo "1" >"./$n"; done`, Counts{6, 6, 0}},
		"converted line ends":            {"echo '*.txt text eol=crlf' >.gitattributes", `printf 'more\r\n' >>a.txt`, Counts{1, 1, 0}},
		"tracked though ignored":         {"echo dir >.gitignore; git add -f dir", "echo more >>dir/b.txt", Counts{1, 1, 0}},
		"added by force":                 {"echo out/ >.gitignore", "mkdir out; echo x >out/x; git add -f out; git commit -qm x", Counts{1, 1, 0}},
		"nested repository":              {"", "git init -q sub; echo x >sub/x", Counts{1, 1, 0}},
		"no .git left":                   {"", "rm -rf .git; echo x >x", Counts{1, 1, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, w := start(t, c.base)
			equal(t, "before the edit", diff(t, m).Counts, Counts{})
			sh(t, w.Checkout, c.edit)
			patch := diff(t, m)
			equal(t, "counts", patch.Counts, c.want)

			other := acquire(t, m, "other")
			apply := shell(t, other.Checkout, "git apply")
			apply.Stdin = bytes.NewReader(patch.Data)
			if out, err := apply.CombinedOutput(); err != nil {
				t.Fatalf("git apply: %s\n%s", out, patch.Data)
			}
			equal(t, "difference", cmp.Diff(snapshot(t, w.Checkout, ".git"), snapshot(t, other.Checkout, ".git")), "")
		})
	}
}

func TestPatchLeavesOutIgnoredFilesAndAnvils(t *testing.T) {
	m, w := start(t, `printf 'build/\n*.log\n!keep.log\n' >.gitignore; mkdir .brokk; echo x >.brokk/tracked
		git add -A; git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,module; mkdir module`)
	sh(t, w.Checkout, `rm .brokk/tracked; mkdir -p build dir/.brokk new/deep
		for f in build/x a.log keep.log .brokk/new dir/.brokk/x dir/build new/deep/skip module/x; do echo "$f" >$f; done
		printf 'skip\n.gitignore\n' >new/.gitignore; git add -f .brokk`)
	var got []string
	for line := range strings.Lines(string(diff(t, m).Data)) {
		if strings.HasPrefix(line, "diff ") {
			got = append(got, strings.Fields(line)[3])
		}
	}
	equal(t, "files", strings.Join(got, " "), "b/dir/build b/keep.log")
}

func TestPatchIsBounded(t *testing.T) {
	m, w := start(t, "")
	sh(t, w.Checkout, "seq 1000 >x; seq 1000 >y")
	for name, tighten := range map[string]func(*bounds){
		"files": func(b *bounds) { b.files = 1 },
		"bytes": func(b *bounds) { b.bytes = 5000 },
		"patch": func(b *bounds) { b.patch = 5000 },
		"time":  func(b *bounds) { b.time = time.Nanosecond },
	} {
		t.Run(name, func(t *testing.T) {
			m.bounds = defaultBounds
			tighten(&m.bounds)
			_, err := m.Diff(t.Context(), "t")
			wantIs(t, err, ErrTooLarge)
		})
	}
}
