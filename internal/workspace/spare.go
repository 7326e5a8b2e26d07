package workspace

import (
	"context"
	"os"

	"chatbot/internal/ids"
)

// unclaimed is the stamp of a workspace that is no thread's yet.
const unclaimed = "unclaimed"

// AcquireSpare makes a workspace ahead of need, under an id that has never been
// used. Until SetStamp claims it, it holds nobody's work: it never leaves a thread
// short of disk, and once released it is erased by the next Collect.
func (m *Manager) AcquireSpare(ctx context.Context, id ids.Thread, repo string) (*Workspace, error) {
	w, err := m.Acquire(ctx, id, repo)
	if err != nil {
		return nil, err
	}
	if err := m.SetStamp(id, unclaimed); err != nil {
		w.Release()
		return nil, err
	}
	return w, nil
}

func (s *slot) unclaimed() bool {
	stamp, _ := os.ReadFile(s.stampFile()) // with none, it may well be a thread's
	return string(stamp) == unclaimed
}

// Versioned reports whether a repo has commits. Of a folder without any, nobody
// can tell whether a copy is still up to date.
func (m *Manager) Versioned(repo string) bool {
	mir, err := m.mirror(repo)
	return err == nil && mir.known().Commit != ""
}

// IsLatest reports whether it is certain that a workspace made now would start
// where this one did.
func (m *Manager) IsLatest(ctx context.Context, repo string, w *Workspace) bool {
	mir, err := m.mirror(repo)
	if err != nil {
		return false
	}
	now, err := mir.refresh(ctx)
	return err == nil && now.Commit != "" && now == tip{Commit: w.Commit, Branch: w.branch}
}
