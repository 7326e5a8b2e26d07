package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"chatbot/internal/ids"
)

// Origin returns a repo's URL or, for a folder, that of its remote "origin". It is
// empty if there is none, and may hold credentials.
func (m *Manager) Origin(ctx context.Context, repo string) string {
	mir := m.mirrors[repo]
	if !mir.source.local {
		return mir.source.address
	}
	url, _ := m.git.run(ctx, nil, "-C", mir.source.address, "config", "--local", "--get", "remote.origin.url")
	return strings.TrimSpace(url)
}

// remote is a repo's home on GitHub, which need not be the source of its mirror.
func (m *Manager) remote(url string) (*source, error) {
	address, login, err := splitLogin(url, m.token)
	g := m.git.asOperator()
	if login.password != "" {
		// The operator's own settings could send a push another way, or under their name,
		// and a redirect could send it to another repository.
		g = g.with("HOME="+os.DevNull, "XDG_CONFIG_HOME=", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.followRedirects", "GIT_CONFIG_VALUE_0=false")
	}
	return &source{git: g, address: address, login: login}, err
}

// Visit replaces a workspace with a clean one at the given commit, which is fetched
// from url if the mirror lacks it. The commit need not be on the mirrored branch.
func (m *Manager) Visit(ctx context.Context, id ids.Thread, repo, url, commit string) (*Workspace, error) {
	mir, err := m.mirror(repo)
	if err != nil {
		return nil, err
	}
	if err := m.obtain(ctx, mir, url, commit); err != nil {
		return nil, fmt.Errorf("fetch commit %.80q: %w", commit, err)
	}
	if err := m.Restore(ctx, id, repo, Snapshot{Base: commit}); err != nil {
		return nil, err
	}
	return m.Acquire(ctx, id, repo)
}

func (m *Manager) obtain(ctx context.Context, mir *mirror, url, commit string) error {
	if commit == "" || !commitID.MatchString(commit) {
		return errNoCommit
	}
	if m.hasCommit(ctx, filepath.Base(mir.dir), commit) {
		return nil
	}
	from, err := m.remote(url)
	if err != nil {
		return err
	}
	if err := mir.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer mir.lock.Release(1)
	if err := mir.clearDebris(); err != nil {
		return err
	}
	// It needs no ref, since a mirror is never pruned.
	return from.fetchRef(ctx, mir.dir, commit)
}
