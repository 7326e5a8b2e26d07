package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// usualSecrets are ignored in a folder even if nobody has told git to.
const usualSecrets = ".env\n.env.*\n!.env.example\n.envrc\n.netrc\n.npmrc\n.git-credentials\n.ssh/\n.aws/\n.gnupg/\n"

// copyFolder fills a checkout from a folder that has no commit.
func (m *Manager) copyFolder(ctx context.Context, s *slot, folder string) error {
	ctx, cancel := m.bounds.deadline(ctx)
	defer cancel()
	defer m.clearScratch(s)
	g, err := m.scratchRepo(s, "", map[string]string{"info/exclude": m.excludes(ctx, folder)})
	if err != nil {
		return err
	}
	var private []unix.Stat_t
	for _, name := range m.private {
		var stat unix.Stat_t
		if unix.Stat(name, &stat) == nil {
			private = append(private, stat)
		}
	}
	sc := scan{bounds: m.bounds, skip: func(n node) bool {
		return leadsOut(n) || slices.ContainsFunc(private, func(p unix.Stat_t) bool { return p.Dev == n.stat.Dev && p.Ino == n.stat.Ino })
	}}
	if err := sc.run(ctx, folder, g.in(s.checkout())); err != nil {
		return fmt.Errorf("copy the folder, which has no commit (commit it, or list what is not needed in .gitignore): %w", err)
	}
	return nil
}

// excludes gathers the ignore rules that are not in the folder's .gitignore files.
func (m *Manager) excludes(ctx context.Context, folder string) string {
	// Git fails if the key is unset, and either file may be missing.
	configured, _ := m.git.asOperator().run(ctx, nil, "-C", folder, "config", "--path", "core.excludesFile")
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
	global, _ := os.ReadFile(cmp.Or(strings.TrimSpace(configured), filepath.Join(config, "git", "ignore")))
	local, _ := os.ReadFile(filepath.Join(folder, ".git", "info", "exclude"))
	return usualSecrets + string(global) + "\n" + string(local)
}

// leadsOut reports whether n is a link that would point out of a copy.
func leadsOut(n node) bool {
	if !n.isLink() {
		return false
	}
	target, err := n.target()
	return err != nil || path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(n.path), target))
}
