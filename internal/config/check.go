package config

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	validName = regexp.MustCompile(`^[\w.-]{1,64}$`)
	validHost = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*(:\d+)?$`)
)

// check reports every fault at once, so that one edit can cure them all.
func (c *Config) check() error {
	var errs []error
	require := func(ok bool, key, problem string) {
		if !ok {
			errs = append(errs, c.Blame(key, errors.New(problem)))
		}
	}
	for _, name := range sortedKeys(c.Repos) {
		repo, key := c.Repos[name], "repos."+name
		_, known := c.Agents[repo.Agent]
		require(validName.MatchString(name), key, "a name is up to 64 letters, digits, dots, hyphens and underscores")
		require((repo.Path == "") != (repo.URL == ""), key, "give either a path or a url")
		require(!holdsHome(repo.Path), key+".path", "that holds your home directory, all of which people could then read: name a repository")
		require(known, key+".agent", fmt.Sprintf("name one of the agents (%s), or add a table for another", strings.Join(sortedKeys(c.Agents), ", ")))
	}
	for _, name := range sortedKeys(c.Agents) {
		sandbox := strings.ToLower(c.Agents[name].Sandbox)
		require(sandbox == "" || sandbox == "auto" || sandbox == "off", "agents."+name+".sandbox", `write "auto" or "off"`)
	}
	if err := checkAddress(c.Listen); err != nil {
		require(false, "listen", err.Error()+`: write a host and a port, such as "127.0.0.1:9090"`)
	}
	require(validHost.MatchString(c.GitHubHost), "github_host", `write a host name in small letters, such as "github.example.com", with no https:// or path`)
	require(c.Limits.MaxAgents > 0, "limits.max_agents", "must be 1 or more")
	require(c.Limits.MaxTurnsPerUser > 0, "limits.max_turns_per_user", "must be 1 or more")
	require(c.Limits.MaxBotTurns > 0, "limits.max_bot_turns", "must be 1 or more")
	require(c.Limits.MaxDiskGB > 0 && c.Limits.MaxDiskGB < 1e9, "limits.max_disk_gb", "must be a size above 0")
	require(c.Limits.RateFactor >= 0.01, "limits.rate_factor", "must be 0.01 or more")
	durations := map[string]Duration{
		"limits.turn_timeout": c.Limits.TurnTimeout, "limits.silence_timeout": c.Limits.SilenceTimeout,
		"limits.approval_timeout": c.Limits.ApprovalTimeout, "limits.idle_timeout": c.Limits.IdleTimeout,
		"limits.drain_timeout": c.Limits.DrainTimeout, "limits.proposal_timeout": c.Limits.ProposalTimeout,
		"retention.transcript": c.Retention.Transcript, "retention.workspace": c.Retention.Workspace, "retention.audit": c.Retention.Audit,
	}
	for _, key := range sortedKeys(durations) {
		require(durations[key].Duration > 0, key, `not a length of time: write one such as "90s", "15m", "2h" or "30d"`)
	}
	const noCap = "must be 0, for no cap, or more"
	// Costs are kept as whole millionths, where one outside these bounds would be no cap, or overflow.
	validCost := func(cost float64) bool { return cost == 0 || cost >= 1e-6 && cost <= 1e9 }
	const noCostCap = "must be 0, for no cap, or from 0.000001 to a billion"
	require(c.Budgets.UserTurns >= 0, "budgets.user_turns", noCap)
	require(validCost(c.Budgets.UserCost), "budgets.user_cost", noCostCap)
	require(c.Budgets.ChannelTurns >= 0, "budgets.channel_turns", noCap)
	require(validCost(c.Budgets.ChannelCost), "budgets.channel_cost", noCostCap)
	return errors.Join(errs...)
}

// checkAddress binds nothing, since a running gateway may have the port.
func checkAddress(address string) error {
	if address == "" {
		return nil
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	return err
}

func holdsHome(path string) bool {
	home, _ := os.UserHomeDir()
	relative, err := filepath.Rel(path, home)
	_, notRepo := os.Stat(filepath.Join(path, ".git"))
	return path != "" && err == nil && filepath.IsLocal(relative) && notRepo != nil
}
