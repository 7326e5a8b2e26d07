package agents

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"chatbot/internal/secret"
	"chatbot/internal/workspace"
)

// ErrRunsRepoCode refuses to start an agent that cannot be kept from running code that
// came with the repository.
var ErrRunsRepoCode = errors.New("the agent would run the repository's code without asking")

// writeFiles puts the profile's files in the thread's home, in place of whatever an
// earlier process left there.
func (a *Agent) writeFiles(ws *workspace.Workspace, mode Mode) error {
	if a.Files == nil {
		return nil
	}
	files, err := a.Files(Launch{Command: a.command, Listed: a.env, Checkout: ws.Checkout, Mode: mode})
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(ws.Root) // an earlier process may have planted links
	if err != nil {
		return err
	}
	defer root.Close()
	home, _ := filepath.Rel(ws.Root, ws.Home)
	for name, content := range files {
		a.host.Scrubber.Learn(secret.Find(content)...)
		path := filepath.Join(home, name)
		if err := errors.Join(root.RemoveAll(path), root.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
			return err
		}
		if err := root.WriteFile(path, content, 0o700); err != nil { // some are scripts
			return err
		}
	}
	return nil
}

// linkIntoHome puts what the agent may use of the operator's home at the same
// place in its own, where it will look for it.
func linkIntoHome(ws *workspace.Workspace, paths []string) error {
	root, err := os.OpenRoot(ws.Root) // an earlier process may have planted links
	if err != nil {
		return err
	}
	defer root.Close()
	home, _ := filepath.Rel(ws.Root, ws.Home)
	for _, path := range slices.Sorted(slices.Values(paths)) {
		relative, err := filepath.Rel(inHome(), path)
		if _, missing := os.Stat(path); err != nil || missing != nil || !filepath.IsLocal(relative) {
			continue
		}
		// This fails where a link is in place already, at the path or above it.
		if link := filepath.Join(home, relative); root.MkdirAll(filepath.Dir(link), 0o700) == nil {
			_ = root.Symlink(path, link)
		}
	}
	return nil
}
