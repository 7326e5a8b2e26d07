package workspace

import (
	"errors"
	"testing"
	"time"
)

// pushing is a thread, a bare remote, and the push that the thread would make next.
type pushing struct {
	*testing.T
	m      *Manager
	w      *Workspace
	remote string
	p      Push
}

func startPushing(t *testing.T, ahead string) *pushing {
	t.Parallel()
	repo, remote := newRepo(t, "seq 20 >n.txt"), t.TempDir()
	sh(t, repo, `git clone -q --bare . "$1"; `+ahead, remote)
	m := open(t, Repo{Path: repo}, Options{})
	w := acquire(t, m, "t")
	return &pushing{t, m, w, remote, Push{Repo: "demo", URL: "file://" + remote, Branch: "ours", Into: "main", Base: w.Commit, Message: "M", At: time.Unix(1e9, 0)}}
}

func (s *pushing) rehearse(edit string) (Commit, error) {
	sh(s, s.w.Checkout, edit)
	s.p.Patch = diff(s, s.m).Data
	return s.m.Rehearse(s.Context(), "aside", s.p)
}

func (s *pushing) send(c Commit, before func()) error {
	return s.m.Send(s.Context(), "aside", s.p, c.ID, func() error { before(); return nil })
}

func (s *pushing) push(edit string) {
	c, err := s.rehearse(edit)
	must(s, err)
	must(s, s.send(c, func() {}))
	must(s, s.send(c, func() { s.Error("it was pushed twice") }))
	s.p.Last = c.ID
}

// others has someone else work on the branch.
func (s *pushing) others(script string) {
	sh(s, s.TempDir(), `git clone -q "$1" .; git checkout -q ours || git checkout -qb ours; `+script+"; git commit -qam theirs; git push -qf origin ours", s.remote)
}

func TestPushMergesWithOthersAndNeverOverwritesThem(t *testing.T) {
	s := startPushing(t, "")
	s.push(`printf '\0' >bin; echo 1 >a.txt`)
	s.others("echo theirs >>n.txt")
	s.push("(echo ours; seq 20) >n.txt; rm bin")
	equal(t, "file", sh(t, s.remote, "git show ours:n.txt | sed -n '1p;$p'; git ls-tree --name-only ours"), "ours\ntheirs\na.txt\ndir\nn.txt")

	s.others("echo theirs >a.txt")
	_, err := s.rehearse("echo 2 >a.txt")
	wantIs(t, err, ErrConflict)
}

func TestPushLeavesAloneABranchThatIsNotOurs(t *testing.T) {
	s := startPushing(t, "")
	c, err := s.rehearse("echo 1 >a.txt")
	must(t, err)
	// Not even one that it could fast-forward, made at the last moment.
	err = s.send(c, func() { sh(t, s.remote, "git branch ours main") })
	equal(t, "refused", errors.As(err, new(*PushError)), true)
	wantIs(t, s.send(c, func() {}), ErrNotOurs)
	equal(t, "branch", sh(t, s.remote, "git rev-parse ours; git branch -qD ours"), s.w.Commit)

	s.push("true")
	s.others("git reset -q --hard origin/main; echo theirs >a.txt")
	_, err = s.rehearse("echo 2 >a.txt")
	wantIs(t, err, ErrNotOurs)
	sh(t, s.remote, "git branch -qD ours")
	_, err = s.rehearse("true")
	wantIs(t, err, ErrNotOurs)
}

func TestPushSendsOnlyWhatWasShown(t *testing.T) {
	s := startPushing(t, "")
	c, err := s.rehearse(`printf '\0hidden' >bin`)
	must(t, err)
	wantText(t, errors.New(c.News), "hidden")
	_, err = s.rehearse("echo more >a.txt")
	must(t, err)
	wantText(t, s.send(c, func() {}), "that was shown")
}

func TestPushPublishesNoLocalCommit(t *testing.T) {
	_, err := startPushing(t, "git commit -q --allow-empty -m private").rehearse("echo 1 >a.txt")
	wantIs(t, err, ErrUnpublished)
}
