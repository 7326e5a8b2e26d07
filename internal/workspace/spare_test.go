package workspace

import "testing"

func TestASpareIsLatestUntilItsSourceMoves(t *testing.T) {
	repo := newRepo(t, "")
	m := open(t, Repo{Path: repo}, Options{})
	for _, step := range []struct {
		script string
		latest bool
	}{
		{"echo uncommitted >a.txt", true},
		{"git commit -qam second", false},
		{"git checkout -qb other", false},
		{"git pack-refs --all", true},
		{"git commit -q --allow-empty -m third; git pack-refs --all", false},
		{"git checkout -q --detach main", false},
	} {
		w, err := m.AcquireSpare(t.Context(), "spare", "demo")
		must(t, err)
		sh(t, repo, step.script)
		if got := m.IsLatest(t.Context(), "demo", w); got != step.latest {
			t.Errorf("after %q, IsLatest = %t", step.script, got)
		}
		must(t, m.Collect(t.Context()))
		held := exists(w.Checkout)
		w.Release()
		must(t, m.Collect(t.Context()))
		if !held || exists(w.Root) {
			t.Errorf("kept while in use: %t; and once released: %t", held, exists(w.Root))
		}
	}
}
