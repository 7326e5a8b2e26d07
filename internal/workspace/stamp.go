package workspace

import (
	"fmt"
	"os"

	"chatbot/internal/ids"
)

// Stamp returns what SetStamp last noted, or "" if the thread has no workspace
// or no stamp. A stamp outlives collection, but not Remove or Restore.
func (m *Manager) Stamp(thread ids.Thread) string {
	s := m.hold(digest(string(thread)))
	defer m.drop(s)
	stamp, err := os.ReadFile(s.stampFile())
	if err != nil || !exists(s.recordFile()) {
		return ""
	}
	return string(stamp)
}

// SetStamp notes a text about the thread's workspace, out of the agent's reach,
// or fails with [ErrNoWorkspace]. It waits neither for other work on the
// workspace nor for the disk: a power cut may leave an earlier stamp, or none.
// Calls for one thread must not overlap.
func (m *Manager) SetStamp(thread ids.Thread, stamp string) error {
	s := m.hold(digest(string(thread)))
	defer m.drop(s)
	if !exists(s.recordFile()) {
		return ErrNoWorkspace
	}
	next := s.stampFile() + ".next"
	err := os.WriteFile(next, []byte(stamp), 0o600)
	if err == nil {
		err = os.Rename(next, s.stampFile())
	}
	if err != nil {
		return fmt.Errorf("stamp the workspace: %w", err)
	}
	return nil
}
