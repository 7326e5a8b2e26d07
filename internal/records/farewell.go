package records

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"chatbot/internal/conversation"
	"chatbot/internal/view"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// Farewell ends a terminal chat, whose store no later run reads. It saves the
// agent's changes as patches in dir, and fails if the last turn did.
func Farewell(ctx context.Context, store *sessions.Store, workspaces *workspace.Manager, dir string, out io.Writer) error {
	threads, err := store.Threads(ctx)
	if err != nil || len(threads) == 0 {
		return err
	}
	t, err := store.Get(ctx, threads[0])
	if err != nil {
		return err
	}
	for _, files := range t.Files {
		patch, err := workspaces.Diff(ctx, conversation.WorkspaceID(t, files.Repo))
		if errors.Is(err, workspace.ErrNoWorkspace) || err == nil && patch.Files == 0 {
			continue
		}
		path := filepath.Join(dir, fmt.Sprintf("%s-%s.patch", files.Repo, t.Created.Format("20060102-150405")))
		if err := errors.Join(err, os.WriteFile(path, patch.Data, 0o600)); err != nil {
			return fmt.Errorf("save the agent's changes: %w", err)
		}
		fmt.Fprintf(out, "The agent changed %s. To take that: git apply %s\n", view.Count(patch.Files, "file"), path)
	}
	if err := conversation.RemoveWorkspaces(ctx, workspaces, t); err != nil {
		return err
	}
	if last, _ := store.Exchange(ctx, t.ID, ""); last.Result.Outcome.WentWrong() {
		return errors.New("the last question got no answer")
	}
	return nil
}
