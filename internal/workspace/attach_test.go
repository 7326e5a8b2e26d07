package workspace

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAttachmentsLandApartAndChangeNothing(t *testing.T) {
	m, w := start(t, `printf '!*\n' >.gitignore`)
	for _, c := range [][3]string{
		{"turn", "../notes.md", "turn/notes.md"},
		{"turn", "log.txt", "turn/log.txt"},
		{"turn", "log.txt", "turn/log-2.txt"},
		{"turn", "", "turn/file"},
		{"turn", "..", "turn/file-2"},
		{"turn", ".gitignore", "turn/gitignore"},
		{"turn", "-rf $(x)\n\x00\xff.png", "turn/rf_x_.png"},
		{"turn", strings.Repeat("𠀀", 1000) + ".pdf", "turn/" + strings.Repeat("𠀀", maxStem) + ".pdf"},
		{"turn", "a." + strings.Repeat("x", 1000), "turn/a.xxxxxxxxx"},
		{"../../.git", "config", "git/config"},
	} {
		got, err := w.Attach(c[0], c[1], []byte(c[2]))
		must(t, err)
		equal(t, "path", got, path.Join(attachmentsDir, c[2]))
	}
	for name, content := range snapshot(t, filepath.Join(w.Checkout, attachmentsDir)) {
		if name != ".gitignore" {
			equal(t, "content", content, name)
		}
	}
	equal(t, "status", sh(t, w.Checkout, "git status --porcelain"), "")
	sh(t, w.Checkout, "rm $1/.gitignore; git add -f .", attachmentsDir)
	equal(t, "changed files", diff(t, m).Files, 0)
}

func TestAttachFollowsNoLink(t *testing.T) {
	for _, script := range []string{"ln -s dir $1", `ln -s "$2" $1`, "mkfifo $1", "mkdir $1; ln -s ../dir $1/turn", "cd ..; rm -rf checkout; ln -s home checkout"} {
		_, w := start(t, "")
		outside := t.TempDir()
		sh(t, w.Checkout, script, attachmentsDir, outside)
		_, err := w.Attach("turn", "new", []byte("x"))
		wantText(t, err, "save an attachment")
		equal(t, script, sh(t, w.Root, `find . "$1" -name new`, outside), "")
	}
	_, w := start(t, "")
	sh(t, w.Checkout, "mkdir -p $1/turn; ln -s ../../a.txt $1/turn/new", attachmentsDir)
	before := snapshot(t, w.Checkout, attachmentsDir)
	_, err := w.Attach("turn", "new", []byte("x"))
	must(t, err)
	equal(t, "files", cmp.Diff(before, snapshot(t, w.Checkout, attachmentsDir)), "")
}

func TestReadFile(t *testing.T) {
	_, w := start(t, "")
	sh(t, w.Checkout, `echo key >../home/key; ln -s ../home/key up; ln -s "$1" away; ln -s dir alias; ln -s loop loop; mkfifo pipe; echo large >big`, w.Home)
	for _, name := range []string{"dir/b.txt", "./dir//b.txt", "alias/b.txt", "x/../dir/b.txt", w.Checkout + "/dir/b.txt"} {
		got, err := w.ReadFile(name, 4)
		must(t, err)
		equal(t, name, string(got), "two\n")
	}
	for want, names := range map[error][]string{
		ErrNotFound:   {"nothing", "a.txt/x", "loop", "pipe/x", "a\x00", strings.Repeat("x", 1000)},
		ErrNotRegular: {"", ".", "dir/", "pipe"},
		ErrOutside:    {"..", "../home/key", "../nothing", "up", "away/key", w.Home + "/key"},
		ErrTooLarge:   {"big"},
	} {
		for _, name := range names {
			_, err := w.ReadFile(name, 4)
			wantIs(t, err, want)
		}
	}
	must(t, os.RemoveAll(w.Checkout))
	must(t, os.Symlink("home", w.Checkout))
	_, err := w.ReadFile("key", 4)
	wantText(t, err, "not a plain folder")
}
