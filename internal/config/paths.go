package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// resolvePaths takes relative paths from the file's directory, so that the file
// means the same wherever the gateway is started.
func (c *Config) resolvePaths() {
	resolve := func(path string) string { return absolute(path, filepath.Dir(c.source.file)) }
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join("~", ".local", "state"))
	c.StateDir = resolve(cmp.Or(c.StateDir, filepath.Join(state, "chatbot")))
	for name, repo := range c.Repos {
		repo.Path = resolve(repo.Path)
		c.Repos[name] = repo
		for _, server := range repo.MCP {
			resolveProgram(server.Command, filepath.Dir(c.source.file))
		}
	}
	for _, agent := range c.Agents {
		for _, paths := range [][]string{agent.Readable, agent.Writable} {
			for i := range paths {
				paths[i] = resolve(paths[i])
			}
		}
		resolveProgram(agent.Command, filepath.Dir(c.source.file))
		for _, server := range agent.MCP {
			resolveProgram(server.Command, filepath.Dir(c.source.file))
		}
	}
}

// resolveProgram fixes a program given by path, since agents start elsewhere.
func resolveProgram(command []string, base string) {
	if len(command) > 0 && strings.ContainsRune(command[0], filepath.Separator) {
		command[0] = absolute(command[0], base)
	}
}

func absolute(path, base string) string {
	if path = strings.TrimSpace(path); path == "" {
		return ""
	}
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
