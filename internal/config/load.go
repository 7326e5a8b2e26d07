package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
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

var (
	remote     = regexp.MustCompile(`^\w+://|^[\w.-]+@[\w.-]+:`)
	notForName = regexp.MustCompile(`[^\w.-]+`)
)

// useRepo keeps the settings of a repo that the flag names or points at, so that
// the flag cannot untie it from its channels.
func (c *Config) useRepo(flag string) error {
	if flag == "" {
		return nil
	}
	repo := Repo{URL: flag}
	if !remote.MatchString(flag) {
		repo = Repo{Path: absolute(flag, ".")}
	}
	for _, name := range sortedKeys(c.Repos) {
		known := c.Repos[name]
		if strings.EqualFold(name, flag) || sameFile(known.Path, repo.Path) || repo.URL != "" && plainURL(known.URL) == plainURL(repo.URL) {
			c.Repos = map[string]Repo{name: known}
			return nil
		}
	}
	if _, err := os.Stat(repo.Path); err != nil && repo.URL == "" && len(c.Repos) > 0 {
		return fmt.Errorf("--repo: %s is no folder, nor one of the config's repos (%s)", flag, strings.Join(sortedKeys(c.Repos), ", "))
	}
	name := nameFor(strings.TrimSuffix(filepath.Base(repo.Path+repo.URL), ".git"))
	c.Repos, c.Checkouts = map[string]Repo{name: repo}, append(c.Checkouts, repo.Path)
	c.source.forget("repos."+name, "--repo")
	c.source.note("repos."+name+".agent", "--agent")
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return a != "" && a == b || os.SameFile(first, second)
}

var urlDressing = regexp.MustCompile(`^\w+://|[^/@]*@|(\.git)?/*$`)

// plainURL is the host and path of a repository, however its URL is spelled.
func plainURL(url string) string {
	return strings.ToLower(strings.Replace(urlDressing.ReplaceAllString(url, ""), ":", "/", 1))
}

func (c *Config) useAgent(flag string) error {
	if c.Agents == nil {
		c.Agents = map[string]Agent{}
	}
	name := flag
	if _, known := c.Agents[flag]; flag != "" && !known {
		command, err := shellquote.Split(strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'").Replace(flag))
		if err != nil || len(command) == 0 {
			return errors.New("--agent: give a name such as anvil, or a command with its quotes closed")
		}
		name = nameFor(filepath.Base(command[0]))
		agent := c.Agents[name]
		if len(command) > 1 || command[0] != name {
			resolveProgram(command, ".")
			agent.Command = command
		}
		c.Agents[name] = agent
		c.source.note("agents."+name, "--agent")
		c.source.note("agents."+name+".command", "--agent")
	}
	for key, repo := range c.Repos {
		if name != "" {
			repo.Agent = name
		}
		c.Repos[key] = repo
	}
	if len(c.Agents) == 0 {
		c.Agents[DefaultAgent] = Agent{}
	}
	for key, repo := range c.Repos {
		if repo.Agent == "" && len(c.Agents) == 1 {
			repo.Agent = sortedKeys(c.Agents)[0]
			c.Repos[key] = repo
		}
	}
	return nil
}

// forget blames a flag for a table and all that the file had under that name.
func (s source) forget(key, flag string) {
	maps.DeleteFunc(s.places, func(k, _ string) bool { return strings.HasPrefix(k, strings.ToLower(key)+".") })
	s.note(key, flag)
}

func nameFor(text string) string {
	name := strings.Trim(notForName.ReplaceAllString(text, "-"), "-")
	return cmp.Or(name[:min(len(name), 64)], "repo")
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
