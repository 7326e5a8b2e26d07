package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"chatbot/internal/ids"
)

var (
	// ErrUnpublished means that a push would carry commits which the remote's branch lacks.
	ErrUnpublished = errors.New("the base is not on the remote's branch")
	// ErrNotOurs means that a branch is gone, or does not hold the commit that we last pushed.
	ErrNotOurs = errors.New("the branch is not the one that was pushed")
	// ErrConflict means that others have changed the same lines on the branch.
	ErrConflict = errors.New("the changes conflict with the branch")
)

// PushError is a push that failed, in git's words. It may have taken effect.
type PushError struct{ error }

// Push is one commit for a branch of the gateway's own. The same Push always makes
// the same commit, so it can be shown on one replica and sent, once, by another.
//
// The commit's tree is Base with Patch, and its parent is Last or else Base. So our
// commits hold the thread's files and nothing else, and what other people add to the
// branch is merged with them, never replaced.
type Push struct {
	Repo, URL string
	// Branch is pushed, and Into is the branch that Base must be on.
	Branch, Into string
	// Last is our last commit on Branch. It is empty for a branch that is yet to be made.
	Base, Last string
	Patch      []byte
	Message    string
	At         time.Time
}

// Commit is what a Push would send.
type Commit struct {
	ID string
	Counts
	// Diff is against its parent, and News is all that it adds: names, and lines of binary files too.
	Diff, News string
	// Merges is set if other people have added to the branch.
	Merges bool
}

// Rehearse makes the commit and sends nothing.
func (m *Manager) Rehearse(ctx context.Context, thread ids.Thread, p Push) (c Commit, err error) {
	err = m.stagePush(ctx, thread, p, func(st *staging) error {
		c = Commit{ID: st.commit, Merges: st.head != st.commit}
		diff := func(how ...string) string {
			var out []byte
			if err == nil {
				args := append([]string{"diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv"}, how...)
				out, err = output(ctx, st.git.command(ctx, append(args, st.commit+"^", st.commit)...), m.bounds.patch)
			}
			return string(out)
		}
		c.Counts, c.Diff = count(diff("--numstat")), diff("--patch", "--binary")
		var added strings.Builder
		for line := range strings.Lines(diff("--patch", "--text")) {
			if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "rename to ") || strings.HasPrefix(line, "diff --git ") {
				added.WriteString(strings.TrimPrefix(line, "+"))
			}
		}
		c.News = added.String()
		return err
	})
	return c, err
}

// Send pushes the commit that Rehearse made, unless the branch has it already. It
// only ever creates the branch or moves it forward. An error of before stops it.
func (m *Manager) Send(ctx context.Context, thread ids.Thread, p Push, commit string, before func() error) error {
	return m.stagePush(ctx, thread, p, func(st *staging) error {
		if st.commit != commit {
			return fmt.Errorf("the commit came out as %s, and not as the %s that was shown", st.commit, commit)
		}
		if st.head == st.tip {
			return nil
		}
		if err := before(); err != nil {
			return err
		}
		// The lease forces nothing, since head descends from tip. It refuses a branch that
		// someone has made, moved or deleted since we looked.
		ref := "refs/heads/" + p.Branch
		_, err := st.remote.reach(ctx, st.remote.git.on(st.dir), "push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed",
			"--recurse-submodules=no", "--force-with-lease="+ref+":"+st.tip, "--", st.remote.address, st.head+":"+ref)
		if err == nil {
			return nil
		}
		// It may be only the answer that was lost.
		if tip, _ := st.fetch(ctx, p.Branch); st.holds(ctx, tip, commit) {
			return nil
		}
		return &PushError{err}
	})
}

// staging is a repository of our own, with no work tree, that no agent has seen.
type staging struct {
	Push
	dir    string
	git    git
	remote *source
	// tip is the remote's branch, or empty, and head is what that is to become.
	tip, commit, head string
}

func (m *Manager) stagePush(ctx context.Context, thread ids.Thread, p Push, use func(*staging) error) error {
	mir, err := m.mirror(p.Repo)
	if err != nil {
		return err
	}
	st := &staging{Push: p}
	if st.remote, err = m.remote(p.URL); err != nil {
		return err
	}
	return m.locked(ctx, digest(string(thread)), func(s *slot) error {
		m.clearScratch(s)
		defer m.clearScratch(s)
		files := map[string]string{"objects/info/alternates": filepath.Join(mir.dir, "objects") + "\n"}
		if shallow, err := os.ReadFile(filepath.Join(mir.dir, "shallow")); err == nil {
			files["shallow"] = string(shallow)
		}
		st.dir = s.scratch()
		if err := initRepo(st.dir, p.Base, "[core]\n\tbare = true\n"+cloneConfig, files); err != nil {
			return err
		}
		date := fmt.Sprintf("@%d +0000", p.At.Unix())
		st.git = m.git.on(st.dir).with("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
		if err := st.build(ctx); err != nil {
			return err
		}
		return use(st)
	})
}

func (st *staging) build(ctx context.Context) error {
	into, err := st.fetch(ctx, st.Into)
	if err != nil {
		return err
	}
	if !st.holds(ctx, into, st.Base) {
		return errors.Join(ErrUnpublished, context.Cause(ctx))
	}
	if st.tip, err = st.fetch(ctx, st.Branch); err != nil {
		return err
	}
	parent := st.Base
	if st.Last != "" {
		if parent = st.Last; !st.holds(ctx, st.tip, st.Last) {
			return errors.Join(ErrNotOurs, context.Cause(ctx))
		}
	}
	if st.commit, err = st.apply(ctx, st.Base, st.Patch, st.Message, "-p", parent); err != nil {
		return err
	}
	switch {
	case st.tip == "" || st.tip == st.Last:
		st.head = st.commit
	case st.holds(ctx, st.tip, st.commit):
		st.head = st.tip
	case st.Last == "":
		return ErrNotOurs
	default:
		return st.merge(ctx)
	}
	return nil
}

// merge joins our commit with what others have added since our last.
func (st *staging) merge(ctx context.Context) error {
	delta, err := st.git.run(ctx, nil, "diff-tree", "-r", "--patch", "--binary", "--full-index", st.Last, st.commit)
	if err != nil {
		return err
	}
	st.head, err = st.apply(ctx, st.tip, []byte(delta), "Merge the thread's changes", "-p", st.tip, "-p", st.commit)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", ErrConflict, err)
	}
	return err
}

// apply commits the tree of onto with a patch.
func (st *staging) apply(ctx context.Context, onto string, patch []byte, message string, parents ...string) (string, error) {
	if _, err := st.git.run(ctx, nil, "read-tree", onto); err != nil {
		return "", err
	}
	if len(patch) > 0 {
		args := []string{"apply", "--cached", "--whitespace=nowarn"}
		if onto != st.Base {
			args = append(args, "--3way")
		}
		if _, err := st.git.run(ctx, bytes.NewReader(patch), args...); err != nil {
			return "", err
		}
	}
	tree, err := st.git.run(ctx, nil, "write-tree")
	if err != nil {
		return "", err
	}
	commit, err := st.git.run(ctx, strings.NewReader(message+"\n"), append([]string{"commit-tree", strings.TrimSpace(tree)}, parents...)...)
	return strings.TrimSpace(commit), err
}

// fetch brings in a branch of the remote's, and returns its commit, or "" if it has none.
func (st *staging) fetch(ctx context.Context, branch string) (string, error) {
	at := *st.remote
	at.branch = branch
	listing, err := at.talk(ctx, at.git, "ls-remote", "--", at.address, at.ref())
	commit := at.parseTip(listing).Commit
	if err != nil || commit == "" {
		return "", err
	}
	return commit, at.fetchRef(ctx, st.dir, commit)
}

// holds reports whether a commit is in the history of tip.
func (st *staging) holds(ctx context.Context, tip, commit string) bool {
	_, err := st.git.run(ctx, nil, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	return err == nil
}
