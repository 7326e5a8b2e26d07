package records

import (
	"context"
	"errors"
	"fmt"
	"io"

	"chatbot/internal/conversation"
	"chatbot/internal/state"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// Delete erases a thread's transcript at once. Its files go at once if they are in
// stateDir and no gateway is running there; otherwise the thread's owner erases them.
func Delete(ctx context.Context, store *sessions.Store, t *sessions.Thread, stateDir string, out io.Writer) error {
	forget := sessions.NewChore(sessions.ChoreForget, sessions.Person{Name: "the operator"})
	err := store.Update(ctx, t.ID, func(t *sessions.Thread) error {
		t.Stop(forget.Asker, sessions.Aim{})
		t.Erase()
		return t.Request(forget)
	})
	if err != nil {
		return err
	}
	dir, err := state.Lock(stateDir)
	if err == nil {
		defer dir.Close()
	}
	if errors.Is(err, state.ErrInUse) || err == nil && dir.Replica != t.Owner.Replica {
		_, err = fmt.Fprintf(out, "Erased the transcript of %s. The gateway that has its files erases those.\n", t.ID)
		return err
	}
	if err != nil {
		return err
	}
	workspaces, err := workspace.Open(ctx, workspace.Options{Dir: dir.Path})
	if err == nil {
		err = conversation.RemoveWorkspaces(ctx, workspaces, t)
	}
	if err == nil {
		_, err = fmt.Fprintf(out, "Erased the transcript and the files of %s.\n", t.ID)
	}
	return err
}
