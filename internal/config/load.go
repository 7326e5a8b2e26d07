package config

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
)

// DefaultAgent answers if no other is named.
const DefaultAgent = "anvil"

// Flags are the settings of the command line. Repo and Agent stand in for all
// those of the file, and Allow adds to its users.
type Flags struct {
	Config, Repo, Agent string
	Allow               []string
	// DefaultRepo is used if neither Repo nor the file names one, and in place of
	// those of a user's file that nobody asked for.
	DefaultRepo string
}

// Load reads the file, if any, applies the flags, and makes every path absolute.
// Afterwards each repo names an agent that is in Agents.
func Load(flags Flags) (*Config, error) {
	file, err := Find(flags)
	if err != nil {
		return nil, err
	}
	return loadFile(file, flags)
}

// FromFlags is [Load] with no file.
func FromFlags(flags Flags) (*Config, error) { return loadFile("", flags) }

func loadFile(file string, flags Flags) (*Config, error) {
	c := defaults()
	c.source = source{file: file, places: map[string]string{}}
	if c.source.file != "" {
		if err := c.read(); err != nil {
			return nil, err
		}
	}
	if _, err := os.UserHomeDir(); err != nil && c.StateDir == "" && os.Getenv("XDG_STATE_HOME") == "" {
		return nil, errors.New("there is no home directory to keep state in: set state_dir in the config, or XDG_STATE_HOME")
	}
	c.resolvePaths()
	for _, repo := range c.Repos {
		c.Checkouts = append(c.Checkouts, repo.Path)
	}
	for _, id := range flags.Allow {
		c.Access.Users = append(c.Access.Users, id)
		c.source.note("access.users="+id, "--allow")
	}
	if len(c.Repos) == 0 || flags.Config == "" && file == UserFile() {
		flags.Repo = cmp.Or(flags.Repo, flags.DefaultRepo)
	}
	if err := c.useRepo(flags.Repo); err != nil {
		return nil, err
	}
	if err := c.useAgent(flags.Agent); err != nil {
		return nil, err
	}
	return c, c.check()
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
