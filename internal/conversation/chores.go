package conversation

import (
	"context"
	"errors"
	"fmt"

	"chatbot/internal/ids"
	"chatbot/internal/view"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// maxPatch is under what every platform takes as a file.
const maxPatch = 8 << 20

// chore does a job that is not a question. Each can safely be done twice.
func (th *thread) chore(ctx context.Context, t *sessions.Thread, job sessions.Job) error {
	var notice sessions.Notice
	var err error
	by := view.Name(job.Asker)
	if job.Chore != sessions.ChoreDiff {
		th.Pool.End(th.id)
	}
	switch job.Chore {
	case sessions.ChoreDiff:
		notice, err = th.diff(ctx, t, job.ID)
	case sessions.ChoreNew:
		notice.Line = by + " started a fresh session. The agent no longer knows what was said above; its files are as it left them."
	case sessions.ChoreClose:
		notice.Line = by + " closed this conversation. The next question to me starts another."
	case sessions.ChoreForget:
		notice.Line = by + " had this thread forgotten: its transcript, files and agent session are erased. The posts above remain."
		err = RemoveWorkspaces(ctx, th.Workspaces, t)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		th.log.Error("a command failed", "command", job.Chore, "turn", job.ID, "error", err)
		notice = sessions.Notice{Line: fmt.Sprintf("⚠️ “%s” failed on the thread's files. The operator can find out why with ref %s.", job.Chore, job.ID)}
	}
	return th.update(ctx, func(t *sessions.Thread) {
		if t.Done(job.ID) && job.Asker.ID != "" {
			t.Notify(notice)
		}
	})
}

// RemoveWorkspaces erases all of a thread's files, the agent's sessions among them.
func RemoveWorkspaces(ctx context.Context, from *workspace.Manager, t *sessions.Thread) (err error) {
	for _, repo := range t.Workspaces {
		err = errors.Join(err, from.Remove(ctx, workspaceID(t.ID, repo)))
	}
	return err
}

// workspaceID names a thread's workspace for one repo. A DM may go from one repo
// to another and back, and loses no files by that.
func workspaceID(thread ids.Thread, repo string) ids.Thread {
	return thread + "/" + ids.Thread(repo)
}

func (th *thread) diff(ctx context.Context, t *sessions.Thread, id sessions.TurnID) (sessions.Notice, error) {
	patch, err := th.Workspaces.Diff(ctx, workspaceID(th.id, t.Repo))
	switch {
	case errors.Is(err, workspace.ErrTooLarge) || len(patch.Data) > maxPatch:
		return sessions.Notice{Line: "⚠️ The changes come to more than 8 MiB, too much to post. Ask the agent to remove generated files, and try again."}, nil
	case errors.Is(err, workspace.ErrLost):
		return sessions.Notice{Line: "⚠️ This thread's workspace was cleared away, and its changes could not be kept."}, nil
	case errors.Is(err, workspace.ErrNoWorkspace) || err == nil && patch.Files == 0 && patch.Incomplete == "":
		return sessions.Notice{Line: "Nothing has been changed in this thread."}, nil
	case err != nil:
		return sessions.Notice{}, err
	}
	line := fmt.Sprintf("%s changed, +%d −%d, against %s@%.7s. Take the patch with git apply.",
		view.Count(patch.Files, "file"), patch.Added, patch.Removed, t.Repo, patch.Base)
	data := th.Scrubber.Replace(string(patch.Data))
	if data != string(patch.Data) {
		line += " ⚠️ A secret in it was masked."
	}
	if patch.Incomplete != "" {
		line += " ⚠️ Left out: " + th.Scrubber.Replace(patch.Incomplete)
	}
	return sessions.Notice{Line: line, FileName: "changes-" + string(id) + ".patch", File: []byte(data)}, nil
}
