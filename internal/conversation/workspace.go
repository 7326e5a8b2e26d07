package conversation

import (
	"cmp"
	"context"
	"errors"

	"chatbot/internal/ids"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

const looseFiles = "any attachments or files that git ignores"

const notCarried = "⚠️ This thread's files had to be rebuilt, and some changes may not have been carried over. !diff shows what is there."

// WorkspaceID names a thread's workspace for one repo. A DM may go from one repo
// to another and back, and loses no files by that.
func WorkspaceID(t *sessions.Thread, repo string) ids.Thread {
	return cmp.Or(ids.Thread(t.Known(repo).Place), t.ID+"/"+ids.Thread(repo))
}

func (th *thread) workspaceID(repo string) ids.Thread {
	t, _ := th.claim.Watch()
	return WorkspaceID(t, repo)
}

// RemoveWorkspaces erases all of a thread's files, the agent's sessions among them.
func RemoveWorkspaces(ctx context.Context, from *workspace.Manager, t *sessions.Thread) (err error) {
	for _, files := range t.Files {
		err = errors.Join(err, from.Remove(ctx, WorkspaceID(t, files.Repo)))
	}
	return errors.Join(err, from.Remove(ctx, asideID(t.ID)))
}

// isCurrent reports whether this replica has the workspace of a thread's last turn.
func (r *Replica) isCurrent(t *sessions.Thread, repo string) bool {
	epoch := t.Known(repo).Epoch
	return epoch != "" && r.Workspaces.Stamp(WorkspaceID(t, repo)) == epoch
}

// workspace opens the thread's workspace, first rebuilding it from its checkpoint
// if it is missing here or has missed turns. The remarks say what that cost.
func (th *thread) workspace(ctx context.Context, repo string) (ws *workspace.Workspace, remarks []string, err error) {
	t, _ := th.claim.Watch()
	if th.isCurrent(t, repo) {
		return th.acquire(ctx, repo)
	}
	snapshot, whole, err := th.saved(ctx, t, repo)
	if err != nil {
		return nil, nil, err
	}
	if ws, remarks, err = th.rebuild(ctx, repo, snapshot); !whole {
		remarks = append(remarks, notCarried)
	} else if t.Known(repo).Loose {
		remarks = append(remarks, "This thread's files had to be rebuilt, without "+looseFiles+".")
	}
	return ws, remarks, err
}

// rebuild replaces whatever the thread has here, and makes the result the current workspace.
func (th *thread) rebuild(ctx context.Context, repo string, from workspace.Snapshot) (ws *workspace.Workspace, remarks []string, err error) {
	id, epoch := th.workspaceID(repo), sessions.NewID()
	th.Pool.End(th.id)
	blank := from.Base == "" && len(from.Home) == 0
	if !blank {
		err = th.Workspaces.Restore(ctx, id, repo, from)
	}
	damaged := errors.Is(err, workspace.ErrBadSnapshot)
	if damaged {
		th.log.Error("cannot use a checkpoint", "error", err)
	}
	if blank || damaged {
		err = th.Workspaces.Remove(ctx, id)
	}
	if err != nil {
		return nil, nil, checkoutFailed(err)
	}
	if ws, remarks, err = th.acquire(ctx, repo); err != nil {
		return nil, nil, err
	}
	if err = th.Workspaces.SetStamp(id, epoch); err == nil {
		err = th.update(context.WithoutCancel(ctx), func(t *sessions.Thread) {
			files := t.FilesOf(repo)
			files.Epoch, files.Loose = epoch, false
		})
	}
	if err != nil {
		ws.Release()
		return nil, nil, err
	}
	if damaged {
		remarks = append(remarks, notCarried)
	}
	return ws, remarks, nil
}

func (th *thread) acquire(ctx context.Context, repo string) (ws *workspace.Workspace, remarks []string, err error) {
	if ws, err = th.Workspaces.Acquire(ctx, th.workspaceID(repo), repo); err != nil {
		return nil, nil, checkoutFailed(err)
	}
	if ws.Stale != nil {
		th.log.Warn("answering from the last known commit", "error", ws.Stale)
		remarks = append(remarks, "⚠️ The repository could not be fetched, so this is from the last known commit.")
	}
	if ws.Lost != nil {
		th.log.Warn("rebuilt a workspace without its changes", "error", ws.Lost)
		remarks = append(remarks, notCarried)
	}
	return ws, remarks, nil
}

func checkoutFailed(err error) error {
	if errors.Is(err, workspace.ErrDiskFull) {
		return refusal("The disk space for workspaces is all in use. Try again in a while.", err)
	}
	return &ending{outcome: sessions.Failed, reason: "The repository could not be checked out. Retry, or tell the operator.", cause: err}
}
