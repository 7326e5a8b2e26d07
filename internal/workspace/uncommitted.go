package workspace

import "context"

// Uncommitted reports whether the operator's checkout has work that no thread will
// see. It does not write there, not even to refresh the index.
func (m *Manager) Uncommitted(ctx context.Context, path string) bool {
	status, err := m.git.asOperator().run(ctx, nil, "-C", path, "-c", "core.fsmonitor=false", "--no-optional-locks", "status", "--porcelain")
	return err == nil && status != ""
}
