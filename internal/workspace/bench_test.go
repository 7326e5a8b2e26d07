package workspace

import (
	"fmt"
	"strings"
	"testing"

	"chatbot/internal/ids"
)

// largeRepo has files of about 2 KiB, 50 to a directory.
func largeRepo(b *testing.B, files int) string {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter A <a@example.test> 0 +0000\ndata 0\n")
	for i := range files {
		content := strings.Repeat(fmt.Sprintf("this is a line of file %8d\n", i), 64)
		fmt.Fprintf(&stream, "M 644 inline d%d/f%d.txt\ndata %d\n%s", i/50, i, len(content), content)
	}
	dir := b.TempDir()
	cmd := shell(b, dir, "git init -q -b main; git fast-import --quiet")
	cmd.Stdin = strings.NewReader(stream.String())
	must(b, cmd.Run())
	return dir
}

func BenchmarkWorkspace(b *testing.B) {
	for _, files := range []int{1000, 50_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			repo := Repo{Path: largeRepo(b, files)}
			m := open(b, repo, Options{})
			w := acquire(b, m, "t")
			sh(b, w.Checkout, "echo edited >>d0/f0.txt; echo new >new")
			w.Release()
			b.Run("mirror", func(b *testing.B) {
				for b.Loop() {
					must(b, open(b, repo, Options{}).Sync(b.Context(), "demo"))
				}
			})
			b.Run("reopen", func(b *testing.B) {
				for b.Loop() {
					acquire(b, m, "t").Release()
				}
			})
			b.Run("diff", func(b *testing.B) {
				for b.Loop() {
					equal(b, "files", diff(b, m).Files, 2)
				}
			})
			sh(b, w.Home, "seq 150000 >session") // about 1 MB
			for name, skip := range map[string]bool{"snapshot": false, "snapshot of the home": true} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						take(b, m, SnapshotOptions{Home: []string{"session"}, SkipChanges: skip})
					}
				})
			}
			b.Run("stamp", func(b *testing.B) {
				for b.Loop() {
					must(b, m.SetStamp("t", "stamp"))
				}
			})
			b.Run("new", func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					acquire(b, m, ids.Thread(fmt.Sprint(i))).Release()
				}
			})
		})
	}
}
