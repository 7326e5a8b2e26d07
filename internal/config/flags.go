package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
)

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

// useAgent gives each repo the flag's agent, or else its own, or else the only one.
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
	if len(c.Agents) == 0 {
		c.Agents[DefaultAgent] = Agent{}
	}
	var sole string
	if len(c.Agents) == 1 {
		sole = sortedKeys(c.Agents)[0]
	}
	for key, repo := range c.Repos {
		repo.Agent = cmp.Or(name, repo.Agent, sole)
		c.Repos[key] = repo
	}
	return nil
}

func nameFor(text string) string {
	name := strings.Trim(notForName.ReplaceAllString(text, "-"), "-")
	return cmp.Or(name[:min(len(name), 64)], "repo")
}
