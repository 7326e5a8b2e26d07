package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"chatbot/internal/config"
)

// render writes only what was chosen, so that every default stays one.
func render(flags config.Flags, access config.Access, secretsFile string) ([]byte, error) {
	cfg, err := config.FromFlags(flags)
	if err != nil {
		return nil, err
	}
	type agent struct {
		Command []string `toml:"command,omitempty"`
	}
	type repo struct {
		Path string `toml:"path,omitempty"`
		URL  string `toml:"url,omitempty"`
	}
	var file struct {
		Agents map[string]agent `toml:"agents"`
		Repos  map[string]repo  `toml:"repos"`
		Access struct {
			Users    []string `toml:"users" comment:"They may ask anywhere, and approve what their own questions lead to."`
			Channels []string `toml:"channels" comment:"Everyone in these may ask there. That is read-only, unless you add approvers."`
		} `toml:"access"`
	}
	for name, r := range cfg.Repos {
		file.Repos, file.Agents = map[string]repo{name: {r.Path, r.URL}}, map[string]agent{r.Agent: {cfg.Agents[r.Agent].Command}}
	}
	file.Access.Users, file.Access.Channels = access.Users, access.Channels
	text, err := toml.Marshal(file)
	// The library heads each table of tables with an empty one.
	body := strings.NewReplacer("[agents]\n", "", "\n\n[repos]\n", "\n\n", "\n[repos]\n", "\n\n").Replace(string(text))
	return fmt.Appendf(nil, "# The tokens are in %q, beside this file. After a change, run `chatbot doctor`.\n\n%s", secretsFile, body), err
}

// write replaces a file whole, with one that only this user can read. The config
// gets that too, since a repository's URL may hold a password.
func write(path string, content []byte) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("write %s: %w: name a file that this user may write with --config", path, err)
		}
	}()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".chatbot-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
