package conversation

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"chatbot/acp"
	"chatbot/internal/view"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

const (
	// maxUpload is under what every platform takes as a file.
	maxUpload = 8 << 20
	// maxSent and maxSentBytes bound the files that an agent may send in one turn.
	maxSent      = 10
	maxSentBytes = 2 * maxUpload
)

// withFile returns a notice that shares a file, less any secret in it.
func (r *Replica) withFile(line, name string, data []byte) sessions.Notice {
	scrubbed := r.Scrubber.Replace(string(data))
	if scrubbed != string(data) {
		line += " ⚠️ A secret in it was masked."
	}
	return sessions.Notice{Line: r.Scrubber.Replace(line), FileName: view.Line(r.Scrubber.Replace(name), 100), File: []byte(scrubbed)}
}

// open returns the thread's workspace, which the caller releases.
func (e *errand) open(ctx context.Context) (*workspace.Workspace, error) {
	ws, remarks, err := e.workspace(ctx, e.record.Repo)
	e.remark(remarks...)
	return ws, err
}

// changes exports the thread's changes.
func (e *errand) changes(ctx context.Context) (workspace.Patch, error) {
	ws, err := e.open(ctx)
	if err != nil {
		return workspace.Patch{}, err
	}
	defer ws.Release()
	patch, err := e.Workspaces.Diff(ctx, e.workspaceID(e.record.Repo))
	switch {
	case errors.Is(err, workspace.ErrTooLarge) || len(patch.Data) > maxUpload:
		return patch, refusal("The changes come to more than 8 MiB, too much to post. Ask the agent to remove generated files, and try again.", nil)
	case err != nil:
		return patch, filesFailed(err)
	}
	return patch, nil
}

func (e *errand) diff(ctx context.Context) error {
	patch, err := e.changes(ctx)
	switch {
	case err != nil:
		return err
	case patch.Files == 0 && patch.Incomplete == "":
		e.notice.Line = "Nothing has been changed in this thread."
		return nil
	}
	line := fmt.Sprintf("%s changed, +%d −%d, against %s@%.7s. Take the patch with git apply.",
		view.Count(patch.Files, "file"), patch.Added, patch.Removed, e.record.Repo, patch.Base)
	if patch.Incomplete != "" {
		line += " ⚠️ Left out: " + patch.Incomplete
	}
	e.notice = e.withFile(line, "changes.patch", patch.Data)
	return nil
}

func (e *errand) file(ctx context.Context) error {
	ws, err := e.open(ctx)
	if err != nil {
		return err
	}
	defer ws.Release()
	name := view.Line(e.Text, 200)
	data, err := ws.ReadFile(e.Text, maxUpload)
	switch {
	case slices.Contains(strings.Split(strings.ToLower(e.Text), "/"), ".git"):
		return refusal(name+" is git's own. !diff posts the changes.", nil)
	case errors.Is(err, workspace.ErrTooLarge):
		return refusal(name+" is over 8 MiB, too much to post.", nil)
	case errors.Is(err, workspace.ErrNotFound):
		return refusal("There is no file "+name+". Give its path from the top of the repository.", nil)
	case err != nil:
		return refusal(name+" is not a file of this thread's: it is a folder, or it lies outside the repository.", nil)
	case len(data) == 0:
		e.notice.Line = name + " is empty."
	default:
		e.notice = e.withFile(name+", as it is in this thread.", path.Base(name), data)
	}
	return nil
}

// sent counts the files that the agent has sent in a turn.
type sent struct{ files, bytes int }

// pass shares a file that the agent sent, unless a tool merely read it.
func (t *turn) pass(ctx context.Context, file acp.File, so *sent) error {
	if t.draft.tools.reads(file.Tool) {
		return nil
	}
	so.files++
	if len(file.Data) > maxUpload || so.files > maxSent || so.bytes+len(file.Data) > maxSentBytes {
		t.remark(fmt.Sprintf("⚠️ Not all of the agent's files were posted: a turn may send %d, of 8 MiB each and 16 MiB in all.", maxSent))
		return nil
	}
	so.bytes += len(file.Data)
	notice := t.withFile("From the agent: "+view.Line(t.Scrubber.Replace(file.Name), 100), file.Name, file.Data)
	return t.save(ctx, func(th *sessions.Thread) { th.Notify(notice) })
}
