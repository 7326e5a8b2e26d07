package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/tailscale/hujson"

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

// settings are the top-level keys of an agent's settings file.
type settings = map[string]any

// operatorSettings reads a file in the operator's home, if it is there, and returns
// the keys that match. A thread gets those about models and logins. What the operator
// allows, hooks in or connects to at their own desk is not meant for everyone in a chat.
func operatorSettings(name string, decode func([]byte, any) error, keep *regexp.Regexp) (settings, error) {
	var all settings
	data, err := os.ReadFile(inHome(name))
	if err == nil {
		err = decode(data, &all)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the settings in %s: %w", inHome(name), err)
	}
	return matching(all, keep), nil
}

// matching never returns nil.
func matching(all settings, keep *regexp.Regexp) settings {
	kept := settings{}
	for key, value := range all {
		if keep.MatchString(key) {
			kept[key] = value
		}
	}
	return kept
}

// decodeJSONC reads JSON that may have comments.
func decodeJSONC(data []byte, into any) error {
	data, err := hujson.Standardize(data)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
