package sessions

import (
	"context"
	"slices"
	"time"

	"chatbot/internal/ids"
)

// Files is what the record knows of the thread's workspace for one repo, and of
// the checkpoint from which another replica can rebuild it.
type Files struct {
	Repo string `json:"repo"`
	// Place names the workspace, if it was made before the thread had need of it.
	// It never changes, since some agents tie a session to its path.
	Place string `json:"place,omitempty"`
	// Epoch is also stamped on the one workspace that is current. It changes when
	// another is built, so that a replica can tell that its own has missed turns.
	Epoch string `json:"epoch,omitempty"`
	// Base is the commit that the checkpoint's changes are against.
	Base string `json:"base,omitempty"`
	// Due is set from the end of a turn until its checkpoint has been made.
	Due bool `json:"due,omitempty"`
	// Changed is set while the workspace may have changes that the checkpoint lacks.
	Changed bool `json:"changed,omitempty"`
	// Loose is set if it may hold what no checkpoint does: attachments and ignored files.
	Loose bool `json:"loose,omitempty"`
	// ChangesSaved is when the checkpoint's changes were stored, if it has any.
	ChangesSaved time.Time `json:"changes_saved,omitzero"`
	// HasSession is set while the checkpoint has all of the agent's session.
	HasSession bool `json:"has_session,omitempty"`
	// Pull is where these files were last pushed, if anywhere.
	Pull Pull `json:"pull,omitzero"`
	// StateDir is that of the replica which made the checkpoint.
	StateDir string `json:"state_dir,omitempty"`
}

// Checkpoint is the content of a workspace, in the form that its maker chose.
type Checkpoint struct {
	Changes, Session []byte
}

// FilesOf returns the thread's files for a repo, adding the item if it is missing.
// For a record that is only being read, use [Thread.Known].
func (t *Thread) FilesOf(repo string) *Files {
	i := slices.IndexFunc(t.Files, func(f Files) bool { return f.Repo == repo })
	if i < 0 {
		i, t.Files = len(t.Files), append(t.Files, Files{Repo: repo})
	}
	return &t.Files[i]
}

// Known returns a copy of the thread's files for a repo.
func (t *Thread) Known(repo string) Files {
	return *(&Thread{Files: slices.Clone(t.Files)}).FilesOf(repo)
}

// Unsaved returns the files whose checkpoint is due, or nil.
func (t *Thread) Unsaved() *Files {
	if i := slices.IndexFunc(t.Files, func(f Files) bool { return f.Due }); i >= 0 {
		return &t.Files[i]
	}
	return nil
}

// SaveChanges makes these the checkpoint's changes, against base.
func (t *Thread) SaveChanges(repo, base string, changes []byte) {
	f := t.FilesOf(repo)
	f.Base, f.Changed, f.ChangesSaved = base, false, time.Time{}
	if len(changes) > 0 {
		f.ChangesSaved = t.Updated
	}
	t.with.kept = append(t.with.kept, Value{Key: checkpointKey(t.ID, repo, "changes"), Data: string(changes)})
}

// SaveSession makes these the checkpoint's session files. None drops the old ones.
func (t *Thread) SaveSession(repo string, files []byte) {
	t.FilesOf(repo).HasSession = len(files) > 0
	t.with.kept = append(t.with.kept, Value{Key: checkpointKey(t.ID, repo, "session"), Data: string(files)})
}

// DropFiles forgets a workspace and its checkpoint, so that the next is made afresh.
func (t *Thread) DropFiles(repo string) {
	t.SaveChanges(repo, "", nil)
	t.SaveSession(repo, nil)
	f := t.FilesOf(repo)
	*f = Files{Repo: repo, Place: f.Place}
}

// Checkpoint returns what has been saved of a workspace. Each part is kept for the
// transcript's retention after it was last saved.
func (s *Store) Checkpoint(ctx context.Context, id ids.Thread, repo string) (Checkpoint, error) {
	changes, err := s.backend.Get(ctx, checkpointKey(id, repo, "changes"))
	if err != nil {
		return Checkpoint{}, err
	}
	session, err := s.backend.Get(ctx, checkpointKey(id, repo, "session"))
	return Checkpoint{Changes: []byte(changes), Session: []byte(session)}, err
}
