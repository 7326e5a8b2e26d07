package conversation

import (
	"context"
	"fmt"
	"slices"

	"chatbot/internal/view"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// maxInherited bounds, in bytes of text, the turns that a fork copies.
const maxInherited = 1 << 20

// fork gives a new thread the conversation of another, and a copy of its files as
// they are now. The other thread and its agent are not touched.
func (e *errand) fork(ctx context.Context) error {
	source, err := e.Store.Get(ctx, e.From)
	if err != nil {
		return filesFailed(err)
	}
	turns, err := e.pastTurns(ctx, source, e.Through, maxInherited)
	if err != nil {
		return filesFailed(err)
	}
	snapshot, whole, err := e.copyOf(ctx, source, e.record.Repo)
	if err != nil {
		return filesFailed(err)
	}
	ws, remarks, err := e.rebuild(ctx, e.record.Repo, snapshot)
	if err != nil {
		return err
	}
	ws.Release()
	if e.remark(remarks...); !whole {
		e.remark(notCarried)
	}
	e.notice.Line = fmt.Sprintf("This thread goes on from %s of that one, with a copy of its files as they are now, less %s. They are not rolled back. Reply to continue.",
		view.Count(len(turns), "turn"), looseFiles)
	e.change = func(t *sessions.Thread) {
		t.Inherit(turns)
		files := t.FilesOf(t.Repo)
		files.Changed, files.Due = true, e.Shared
	}
	return nil
}

// copyOf returns a thread's changes without its session, and whether that is all of them.
func (e *errand) copyOf(ctx context.Context, t *sessions.Thread, repo string) (snapshot workspace.Snapshot, whole bool, err error) {
	if e.isCurrent(t, repo) {
		snapshot, err = e.Workspaces.Snapshot(ctx, WorkspaceID(t, repo), workspace.SnapshotOptions{MaxBytes: maxCheckpoint})
		return snapshot, !snapshot.ChangesLeftOut, err
	}
	snapshot, whole, err = e.saved(ctx, t, repo)
	snapshot.Home = nil
	return snapshot, whole, err
}

// pastTurns returns, oldest first, the turns of a thread's session that reached its
// agent, up to a number. It stops reading further back after limit bytes.
func (r *Replica) pastTurns(ctx context.Context, t *sessions.Thread, through, limit int) (turns []sessions.Exchange, _ error) {
	for turn, err := range r.Store.Transcript(ctx, t.ID) {
		if err != nil {
			return nil, fmt.Errorf("read the transcript: %w", err)
		}
		if turn.Number <= t.Session.Since || limit < 0 {
			break
		}
		if turn.Prompted && turn.Number <= through {
			turns = append(turns, turn)
			limit -= len(turn.Question.Text) + len(turn.Question.Task.Prompt) + len(turn.Result.Text)
		}
	}
	slices.Reverse(turns)
	return turns, nil
}
