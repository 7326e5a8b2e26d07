// Package config turns flags and the optional TOML file into checked settings.
// Every error names the key, its line and the cure.
package config

import (
	"time"
)

// Config is the file's content. Every key is optional.
type Config struct {
	StateDir   string             `toml:"state_dir"`
	Listen     string             `toml:"listen"`
	GitHubHost string             `toml:"github_host"`
	Agents     map[string]Agent   `toml:"agents"`
	Repos      map[string]Repo    `toml:"repos"`
	Commands   map[string]Command `toml:"commands"`
	Access     Access             `toml:"access"`
	Limits     Limits             `toml:"limits"`
	Budgets    Budgets            `toml:"budgets"`
	Retention  Retention          `toml:"retention"`

	// Checkouts lists the path of every repo, also of those that a flag set aside.
	Checkouts []string `toml:"-"`

	source source
}

// Agent is a program that speaks ACP.
type Agent struct {
	Profile  string            `toml:"profile"`
	Command  []string          `toml:"command"`
	Env      []string          `toml:"env"`
	Sandbox  string            `toml:"sandbox"`
	Readable []string          `toml:"readable"`
	Writable []string          `toml:"writable"`
	Options  map[string]string `toml:"options"`
	// Commands is nil for the profile's.
	Commands []string       `toml:"commands"`
	MCP      map[string]MCP `toml:"mcp"`
}

// MCP is a server of tools for an agent: a command, or a URL.
type MCP struct {
	Command []string `toml:"command"`
	// Env names the variables that the command gets.
	Env       []string `toml:"env"`
	URL       string   `toml:"url"`
	Transport string   `toml:"transport"`
	// Headers may refer to variables, as ${NAME}.
	Headers map[string]string `toml:"headers"`
}

// Repo is something that people ask about.
type Repo struct {
	Path         string   `toml:"path"`
	URL          string   `toml:"url"`
	Branch       string   `toml:"branch"`
	Agent        string   `toml:"agent"`
	Channels     []string `toml:"channels"`
	Instructions string   `toml:"instructions"`
	// Options and MCP add to the agent's, and win over them.
	Options map[string]string `toml:"options"`
	MCP     map[string]MCP    `toml:"mcp"`
}

// Command is a prompt that people can call by name. Package tasks checks it.
type Command struct {
	Description string `toml:"description"`
	Prompt      string `toml:"prompt"`
	Mode        string `toml:"mode"`
}

// Access lists ids as the operator typed them. See [Config.Policy].
type Access struct {
	Users     []string `toml:"users"`
	Channels  []string `toml:"channels"`
	Approvers []string `toml:"approvers"`
	Admins    []string `toml:"admins"`
}

// Limits bound what the gateway takes on.
type Limits struct {
	MaxAgents       int      `toml:"max_agents"`
	SpareAgents     bool     `toml:"spare_agents"`
	MaxTurnsPerUser int      `toml:"max_turns_per_user"`
	MaxBotTurns     int      `toml:"max_bot_turns"`
	MaxDiskGB       float64  `toml:"max_disk_gb"`
	RateFactor      float64  `toml:"rate_factor"`
	TurnTimeout     Duration `toml:"turn_timeout"`
	SilenceTimeout  Duration `toml:"silence_timeout"`
	ApprovalTimeout Duration `toml:"approval_timeout"`
	ProposalTimeout Duration `toml:"proposal_timeout"`
	IdleTimeout     Duration `toml:"idle_timeout"`
	DrainTimeout    Duration `toml:"drain_timeout"`
}

// Budgets are caps for one UTC day. Zero means none.
type Budgets struct {
	UserTurns    int64   `toml:"user_turns"`
	UserCost     float64 `toml:"user_cost"`
	ChannelTurns int64   `toml:"channel_turns"`
	ChannelCost  float64 `toml:"channel_cost"`
}

// Retention is how long things are kept.
type Retention struct {
	Transcript Duration `toml:"transcript"`
	Workspace  Duration `toml:"workspace"`
	Audit      Duration `toml:"audit"`
}

func defaults() *Config {
	return &Config{
		GitHubHost: "github.com",
		Limits: Limits{
			MaxAgents: 16, SpareAgents: true, MaxTurnsPerUser: 4, MaxBotTurns: 3, MaxDiskGB: 10, RateFactor: 1,
			TurnTimeout:     Duration{time.Hour},
			SilenceTimeout:  Duration{10 * time.Minute},
			ApprovalTimeout: Duration{15 * time.Minute},
			ProposalTimeout: Duration{day},
			DrainTimeout:    Duration{time.Minute},
			IdleTimeout:     Duration{15 * time.Minute},
		},
		Retention: Retention{Transcript: Duration{30 * day}, Workspace: Duration{7 * day}, Audit: Duration{365 * day}},
	}
}
