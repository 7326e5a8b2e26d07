package conversation

import (
	"context"

	"chatbot/internal/ids"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// asideID names the workspace that a thread has for one turn, or one push.
func asideID(thread ids.Thread) ids.Thread { return thread + "#aside" }

// stepAside has the sitting run on another commit than the thread's, in a workspace and
// a session that last only as long as it does. The thread's own files are not touched.
func (s *sitting) stepAside(commit string) {
	since := s.record.Session.Since
	s.aside, s.session = commit, sessions.Session{Since: since, Refill: s.record.Turns > since}
	s.seat.Vacate()
}

// checkout opens the workspace that the sitting runs in.
func (s *sitting) checkout(ctx context.Context) (*workspace.Workspace, []string, error) {
	if s.aside == "" {
		return s.workspace(ctx, s.record.Repo)
	}
	ws, err := s.Workspaces.Visit(ctx, asideID(s.id), s.record.Repo, s.repo.GitHub.URL(), s.aside)
	if err != nil {
		return nil, nil, checkoutFailed(err)
	}
	return ws, nil, nil
}

// threadSession is the session that the thread goes on in. After a turn that ran aside
// that is its own, which has yet to be told of that turn.
func (s *sitting) threadSession() sessions.Session {
	if s.aside == "" {
		return s.session
	}
	own := s.record.Session
	if !own.Refill {
		own.Refill, own.Told = true, s.record.Turns
	}
	return own
}

// stepBack ends the agent and removes the workspace of a sitting that ran aside.
func (s *sitting) stepBack() {
	if s.aside == "" {
		return
	}
	s.seat.Vacate()
	if err := s.Workspaces.Remove(context.Background(), asideID(s.id)); err != nil {
		s.log.Warn("cannot remove the workspace of a review", "error", err)
	}
}
