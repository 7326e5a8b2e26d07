package conversation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// maxCheckpoint bounds, after compression, what is stored of one workspace.
const maxCheckpoint = 16 << 20

// checkpoint stores what another replica needs in order to go on with the thread.
// It runs after a turn's answer is stored, so nobody waits for it but the next turn.
func (th *thread) checkpoint(ctx context.Context, t *sessions.Thread, files sessions.Files) error {
	if !th.Shared {
		return th.update(ctx, func(t *sessions.Thread) { t.FilesOf(files.Repo).Due = false })
	}
	aging := !files.ChangesSaved.IsZero() && time.Since(files.ChangesSaved) > th.Store.Retention().Transcript/2
	opts := workspace.SnapshotOptions{MaxBytes: maxCheckpoint, SkipChanges: !files.Changed && !aging}
	var snapshot workspace.Snapshot
	err := errors.New("the replica that ran the turn is gone")
	if repo, ok := th.Repos[files.Repo]; ok && th.isCurrent(t, files.Repo) {
		opts.Home = repo.Agent.SessionFiles
		snapshot, err = th.Workspaces.Snapshot(ctx, th.workspaceID(files.Repo), opts)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil && (snapshot.ChangesLeftOut || snapshot.HomeLeftOut) {
		th.log.Warn("a checkpoint is incomplete", "error", fmt.Sprint("over ", maxCheckpoint>>20, " MiB, or unreadable"))
	} else if err != nil {
		th.log.Warn("cannot make a checkpoint", "error", err)
	}
	return th.update(ctx, func(t *sessions.Thread) {
		// An older session would go on without this turn. With none, it is refilled.
		t.SaveSession(files.Repo, snapshot.Home)
		now := t.FilesOf(files.Repo)
		now.Due, now.StateDir = false, th.StateDir
		if err == nil && !opts.SkipChanges && (!snapshot.ChangesLeftOut || len(snapshot.Changes) > 0) {
			t.SaveChanges(files.Repo, snapshot.Base, snapshot.Changes)
			now.Changed = snapshot.ChangesLeftOut // it may have all but the large files
		} else if now.Base == "" {
			now.Base = snapshot.Base
		}
	})
}

// saved returns a thread's checkpoint, and whether that has all of its changes.
func (th *thread) saved(ctx context.Context, t *sessions.Thread, repo string) (_ workspace.Snapshot, whole bool, _ error) {
	files := t.Known(repo)
	if files.Base == "" && !files.HasSession {
		return workspace.Snapshot{}, !files.Changed, nil
	}
	var checkpoint sessions.Checkpoint
	err := th.claim.Persist(ctx, func() (err error) {
		checkpoint, err = th.Store.Checkpoint(ctx, t.ID, repo)
		return err
	})
	if agent := th.Repos[repo].Agent; agent != nil && agent.Rooted && files.StateDir != th.StateDir {
		checkpoint.Session = nil
	}
	expired := !files.ChangesSaved.IsZero() && len(checkpoint.Changes) == 0
	return workspace.Snapshot{Base: files.Base, Changes: checkpoint.Changes, Home: checkpoint.Session}, !files.Changed && !expired, err
}
