package agents

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"chatbot/acp"
	"chatbot/internal/config"
	"chatbot/internal/sandbox"
	"chatbot/internal/secret"
)

// Host is what this machine offers its agents.
type Host struct {
	// Sandbox is nil if there is none, and then NoSandbox says why.
	Sandbox   *sandbox.Sandbox
	NoSandbox error
	// Hidden are the paths that no agent may see, and Secrets the variables.
	Hidden, Secrets []string
	// Scrubber learns the credentials that agents are given.
	Scrubber *secret.Scrubber
	// Attended is set when the operator in person answers every request.
	Attended bool
	// Tag marks this gateway's agents, for acp.Reap.
	Tag     string
	Version string
}

// Agent is one of the operator's agents, checked and ready to start.
type Agent struct {
	Name string
	*Profile
	// Allowed names the agent's own commands that people may send it.
	Allowed []string

	// blame says where the operator wrote the setting with this key below the agent's.
	blame   func(key string, err error) error
	servers []acp.MCPServer
	// serverEnv names the variables whose values the servers are given.
	serverEnv          []string
	host               *Host
	command, env       []string
	readable, writable []string
	options            map[string]string
	confined           bool
	// usual is the mode for an asker whose requests someone could approve.
	usual Mode
	// chosen is set if that is the operator's choice.
	chosen bool
}

// Load checks each repo's agent, with that repo's options and servers added, and
// returns them by the name of the repo.
func Load(cfg *config.Config, host *Host) (map[string]*Agent, error) {
	agents := map[string]*Agent{}
	for _, name := range slices.Sorted(maps.Keys(cfg.Repos)) {
		repo := cfg.Repos[name]
		a, c := &Agent{Name: repo.Agent, host: host}, cfg.Agents[repo.Agent]
		c.Options, c.MCP = merged(c.Options, repo.Options), merged(c.MCP, repo.MCP)
		a.blame = func(key string, err error) error {
			table, entry, _ := strings.Cut(strings.TrimPrefix(key, "."), ".")
			entry, _, _ = strings.Cut(entry, ".")
			if _, ours := repo.MCP[entry]; table == "mcp" && ours || table == "options" && repo.Options[entry] != "" {
				return cfg.Blame("repos."+name+key, err)
			}
			return cfg.Blame("agents."+a.Name+key, err)
		}
		if key, err := a.configure(c); err != nil {
			return nil, a.blame(key, err)
		}
		a.LearnSecrets()
		agents[name] = a
	}
	return agents, nil
}

func merged[V any](base, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// configure returns, with an error, the key below the agent's that is at fault.
func (a *Agent) configure(c config.Agent) (key string, err error) {
	if a.Profile = findProfile(a.Name, c); a.Profile == nil {
		return ".profile", fmt.Errorf("no such profile: choose from %s", strings.Join(slices.Sorted(maps.Keys(profiles)), ", "))
	}
	if a.command = c.Command; len(a.command) == 0 {
		a.command = a.Command
	}
	if len(a.command) == 0 {
		a.command = []string{a.Name}
	}
	if _, err := exec.LookPath(a.command[0]); err != nil {
		cure := cmp.Or(a.Install, "install it")
		return ".command", fmt.Errorf("cannot run the agent %s (%w): %s, or choose another with --agent", a.Name, errors.Unwrap(err), cure)
	}
	for _, name := range c.Env {
		if err := a.host.checkVariable(name); err != nil {
			return ".env=" + name, err
		}
	}
	if key, err := a.configureMCP(c.MCP); err != nil {
		return ".mcp." + key, err
	}
	if a.Allowed = a.Commands; c.Commands != nil {
		a.Allowed = nil
		for _, name := range c.Commands {
			a.Allowed = append(a.Allowed, strings.ToLower(strings.Trim(name, " /")))
		}
	}
	a.env = slices.Concat(a.Keys, c.Env)
	for list, paths := range map[string][]string{".readable": c.Readable, ".writable": c.Writable} {
		for _, path := range paths {
			if _, err := os.Stat(path); err != nil {
				return list, fmt.Errorf("%w: create it, or remove it from the list", err)
			}
		}
	}
	if a.Paths != nil {
		a.readable, a.writable = a.Paths()
	}
	// Where the operator's list and the profile's differ, the operator's holds.
	a.readable = slices.DeleteFunc(a.readable, func(path string) bool { return slices.Contains(c.Writable, path) })
	a.readable, a.writable = append(a.readable, c.Readable...), append(a.writable, c.Writable...)
	a.confined = a.host.Sandbox != nil && !strings.EqualFold(c.Sandbox, "off")
	a.options = maps.Clone(c.Options)
	return ".options." + permissionMode, a.chooseMode()
}

func (h *Host) checkVariable(name string) error {
	if slices.Contains(h.Secrets, strings.TrimSuffix(name, "_FILE")) {
		return fmt.Errorf("%s is the gateway's own secret, and no agent may hold it: use another variable", name)
	}
	if name, _, hasValue := strings.Cut(name, "="); hasValue {
		return fmt.Errorf("list only the name, %q, and set its value in the gateway's environment", name)
	}
	return nil
}

// findProfile goes by the program as well as the name, so that a known agent under
// another name is not left in a mode of its own choosing.
func findProfile(name string, c config.Agent) *Profile {
	if profile := profiles[strings.ToLower(cmp.Or(c.Profile, name))]; profile != nil || c.Profile != "" {
		return profile
	}
	for _, word := range append([]string{name}, c.Command...) {
		for part := range strings.FieldsFuncSeq(strings.ToLower(filepath.Base(word)), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if profile := profiles[part]; profile != nil && len(profile.Modes) > 0 && profile != &demo && !strings.HasPrefix(word, "-") {
				return profile
			}
		}
	}
	return profiles["plain"]
}

// Allows reports whether text is one of the agent's commands that people may send it.
func (a *Agent) Allows(text string) bool {
	command, isCommand := strings.CutPrefix(text, "/")
	name, _, _ := strings.Cut(command, " ")
	return isCommand && slices.Contains(a.Allowed, name)
}

func inHome(parts ...string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(append([]string{home}, parts...)...)
}
