package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"chatbot/acp"
	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/agents"
	"chatbot/internal/budget"
	"chatbot/internal/conversation"
	"chatbot/internal/github"
	"chatbot/internal/ids"
	"chatbot/internal/intake"
	"chatbot/internal/outbox"
	"chatbot/internal/progress"
	"chatbot/internal/sandbox"
	"chatbot/internal/secret"
	"chatbot/internal/state"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

const collectEvery = 5 * time.Minute

// replica is all that serve and chat have in common: everything but the platforms.
type replica struct {
	conversation.Replica
	settings *settings
	store    *state.Store
}

// assemble checks and opens all that the settings name. The caller closes the
// store. Attended says that the operator is at the terminal, and uses no Redis.
func assemble(ctx context.Context, o *options, s *settings, dir *state.Dir, policy *access.Policy, attended bool, logTo io.Writer) (*replica, error) {
	home, _ := os.UserHomeDir()
	host := s.host(ctx)
	host.Attended, host.Tag = attended, string(dir.Replica)
	loaded, err := agents.Load(s.Config, host)
	if err != nil {
		return nil, err
	}
	r := &replica{
		settings:        s,
		ID:              dir.Replica,
		StateDir:        dir.Path,
		Policy:          policy,
		Attended:        attended,
		Scrubber:        host.Scrubber,
		MaxTurnsPerUser: s.Limits.MaxTurnsPerUser,
		Tasks:           s.tasks,
		Platforms:       map[ids.Platform]gateway.Platform{},
		Repos:           map[string]conversation.Repo{},
		HostPaths:       map[string]string{s.StateDir + "/": "…/", home + "/": "~/"},
		Pool:            agents.NewPool(s.Limits.MaxAgents, s.Limits.IdleTimeout.Duration),
		// A chat has one thread, so nobody would take a spare.
		SpareAgents: s.Limits.SpareAgents && !attended,
		Timeouts: conversation.Timeouts{
			Turn: s.Limits.TurnTimeout.Duration, Silence: s.Limits.SilenceTimeout.Duration, Approval: s.Limits.ApprovalTimeout.Duration,
			Proposal: s.Limits.ProposalTimeout.Duration,
		},
		Caps: budget.Caps{
			User:    sessions.Usage{Turns: s.Budgets.UserTurns, Cost: sessions.ToMicros(s.Budgets.UserCost)},
			Channel: sessions.Usage{Turns: s.Budgets.ChannelTurns, Cost: sessions.ToMicros(s.Budgets.ChannelCost)},
		},
	}
	delete(r.HostPaths, "/") // with no home, that would match every path
	delete(r.HostPaths, "//")
	if r.Log, err = o.logger(r.Scrubber.Writer(logTo)); err != nil {
		return nil, err
	}
	for name, repo := range s.Repos {
		r.Repos[name] = conversation.Repo{Agent: loaded[name], Instructions: repo.Instructions}
	}
	for name, agent := range loaded {
		agent.Announce(r.Log.With("repo", name))
	}
	if err := acp.Reap(host.Tag); err != nil {
		r.Log.Warn("cannot end all that the last run left behind", "error", err)
	}
	if err := r.openRepos(ctx, dir); err != nil {
		return nil, err
	}
	if err := r.findGitHub(ctx); err != nil {
		return nil, err
	}
	if err := r.probeAgents(ctx); err != nil {
		return nil, err
	}
	url := s.secrets[redisURL]
	if attended {
		url = ""
	}
	if r.store, err = dir.Open(ctx, url, s.retention()); err != nil {
		return nil, err
	}
	if r.store.Unmigrated {
		r.Log.Warn("the embedded store has threads that Redis lacks: stop the gateway and run `chatbot migrate`, or delete the file", "file", state.File(dir.Path))
	}
	r.Store, r.Pacer, r.Shared = r.store.Store, outbox.NewPacer(r.store.Store, s.Limits.RateFactor), url != ""
	return r, nil
}

func (s *settings) host(ctx context.Context) *agents.Host {
	home, _ := os.UserHomeDir()
	host := &agents.Host{
		Hidden: slices.Concat(s.private, s.Checkouts, []string{s.StateDir, home}), Secrets: secretNames,
		Scrubber: secret.NewScrubber(s.known()...), Version: version(),
	}
	host.Sandbox, host.NoSandbox = sandbox.Probe(ctx)
	return host
}

func (s *settings) workspaces() workspace.Options {
	opts := workspace.Options{
		GitHubToken: string(s.secrets[githubToken]), GitHubHost: s.GitHubHost, Private: slices.Concat(s.private, s.Checkouts, []string{s.StateDir}),
		MaxAge: s.Retention.Workspace.Duration, MaxBytes: int64(s.Limits.MaxDiskGB * 1e9),
	}
	for name, repo := range s.Repos {
		opts.Repos = append(opts.Repos, workspace.Repo{Name: name, Path: repo.Path, URL: repo.URL, Branch: repo.Branch})
	}
	return opts
}

func (r *replica) openRepos(ctx context.Context, dir *state.Dir) error {
	s, opts := r.settings, r.settings.workspaces()
	opts.Dir, opts.Log, opts.Marks = dir.Path, r.Log, []string{acp.MarkVariable(string(dir.Replica))}
	var err error
	r.Workspaces, err = workspace.Open(ctx, opts)
	if bad, ok := errors.AsType[*workspace.RepoError](err); ok {
		return s.BlameRepo(bad.Name, bad.Err)
	}
	if err != nil {
		return err
	}
	for _, repo := range opts.Repos {
		r.Log.Info("fetching", "repo", repo.Name)
		done := progress.Show("Fetching " + repo.Name)
		err := r.Workspaces.Sync(ctx, repo.Name)
		done()
		if errors.Is(err, workspace.ErrStale) {
			r.Log.Warn("cannot fetch", "repo", repo.Name, "error", err)
		} else if err != nil {
			return s.BlameRepo(repo.Name, err)
		}
	}
	return nil
}

// findGitHub gives a client to each repo that is on GitHub.
func (r *replica) findGitHub(ctx context.Context) (err error) {
	cfg := github.Config{Token: string(r.settings.secrets[githubToken]), TokenHost: r.settings.GitHubHost}
	for name, repo := range r.Repos {
		home, ok := github.Locate(r.Workspaces.Origin(ctx, name), cfg.TokenHost)
		if !ok {
			r.Log.Info("not on GitHub; for an Enterprise server, set github_host", "repo", name)
			continue
		}
		if repo.GitHub, err = github.New(home, cfg); err != nil {
			return r.settings.Blame("github_host", err)
		}
		r.Repos[name] = repo
		r.Log.Info("on GitHub", "repo", name, "url", home.URL(), "signed_in", repo.GitHub.HasToken)
	}
	return nil
}

// probeAgents starts each agent that is to reach an MCP server by a URL, to see that it can.
func (r *replica) probeAgents(ctx context.Context) error {
	const probe ids.Thread = "probe"
	for name, repo := range r.Repos {
		if !repo.Agent.NeedsProbe() {
			continue
		}
		r.Log.Info("starting the agent to check its MCP servers", "repo", name)
		if err := r.Workspaces.Remove(ctx, probe); err != nil {
			return err
		}
		ws, err := r.Workspaces.Acquire(ctx, probe, name)
		if err != nil {
			return err
		}
		done := progress.Show("Starting " + repo.Agent.Name)
		err = repo.Agent.Probe(ctx, ws, r.Log)
		done()
		if err := errors.Join(err, r.Workspaces.Remove(ctx, probe)); err != nil {
			return err
		}
	}
	return nil
}

// run serves until quit ends and the running turns have too, or until overdue or a
// platform ends. The platforms stay connected to the last, so that cards still work.
func (r *replica) run(quit, overdue context.Context) error {
	ctx, disconnect := context.WithCancel(context.WithoutCancel(quit))
	defer disconnect()
	overdue, stop := context.WithCancel(overdue)
	defer stop()
	quit, leave := context.WithCancel(quit)
	defer context.AfterFunc(overdue, leave)()
	var group errgroup.Group
	repoAgents := map[string]*agents.Agent{}
	for name, repo := range r.Repos {
		repoAgents[name] = repo.Agent
	}
	for _, platform := range r.Platforms {
		group.Go(func() error {
			defer stop()
			return platform.Run(ctx, &intake.Intake{
				Platform: platform, Store: r.Store, Pacer: r.Pacer, Policy: r.Policy, Caps: r.Caps, Agents: repoAgents, Tasks: r.Tasks,
				MaxBotTurns: r.settings.Limits.MaxBotTurns, Scrubber: r.Scrubber, Log: r.Log,
			})
		})
	}
	group.Go(func() error {
		if err := r.store.Share(ctx); err != nil {
			r.Log.Warn("`chatbot sessions` and `chatbot audit` cannot reach this gateway's store while it runs", "error", err)
		}
		return nil
	})
	group.Go(func() error {
		r.collect(ctx)
		return nil
	})
	group.Go(func() error {
		trimMemory(ctx)
		return nil
	})
	r.Log.Info("serving", "version", version(), "replica", r.ID, "config", r.settings.File(), "state_dir", r.settings.StateDir)
	r.Run(quit, overdue)
	disconnect()
	defer r.Log.Info("stopped")
	return group.Wait()
}

func (r *replica) collect(ctx context.Context) {
	for {
		if err := r.Workspaces.Collect(ctx); err != nil && ctx.Err() == nil {
			r.Log.Warn("cannot collect old workspaces", "error", err)
		}
		select {
		case <-time.After(collectEvery):
		case <-ctx.Done():
			return
		}
	}
}
