package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"chatbot/acp"
	"chatbot/internal/agents"
	"chatbot/internal/checkup"
	"chatbot/internal/config"
	"chatbot/internal/github"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// Repos clones each repo and starts its agent there, in a directory of its own
// and not in opts.Dir, which a running gateway may have.
func (r *Report) Repos(ctx context.Context, cfg *config.Config, host *agents.Host, opts workspace.Options) {
	host.Tag = sessions.NewID()
	defer func() { _ = acp.Reap(host.Tag) }() // whatever is left ends with its sandbox, or was never ours to end
	for _, name := range slices.Sorted(maps.Keys(cfg.Repos)) {
		if ctx.Err() != nil {
			return
		}
		one, alone := *cfg, opts
		one.Repos = map[string]config.Repo{name: cfg.Repos[name]}
		alone.Repos = slices.DeleteFunc(slices.Clone(opts.Repos), func(repo workspace.Repo) bool { return repo.Name != name })
		fmt.Fprintf(r.out, "Repo %s, with the agent %s\n", name, cfg.Repos[name].Agent)
		r.repo(ctx, &one, host, alone)
	}
}

// repo takes settings that have only one.
func (r *Report) repo(ctx context.Context, cfg *config.Config, host *agents.Host, opts workspace.Options) {
	name := opts.Repos[0].Name
	var ws *workspace.Workspace
	var origin string
	scratch, err := os.MkdirTemp("", "chatbot-doctor-")
	defer os.RemoveAll(scratch)
	r.step(ctx, "Cloning "+name, func() (found checkup.Findings) {
		if err != nil {
			found.Fail("%v: set TMPDIR to a writable folder", err)
			return found
		}
		opts.Dir = filepath.Join(scratch, "state")
		switch ws, origin, err = clone(ctx, opts); {
		case err != nil:
			found.Fail("%v", cfg.BlameRepo(name, err))
			// The agent can still be tried, in an empty folder.
			opts.Repos = []workspace.Repo{{Name: name, Path: filepath.Join(scratch, "empty")}}
			if os.Mkdir(opts.Repos[0].Path, 0o700) == nil {
				ws, _, _ = clone(ctx, opts)
			}
		case ws.ReadOnly:
			found.Warn("it has no commit, so threads get a read-only copy: to allow changes, commit its files with git")
		default:
			found.Pass("it can be cloned, at %.12s", ws.Commit)
		}
		return found
	})
	if home, ok := github.Locate(origin, cfg.GitHubHost); ok {
		r.step(ctx, "Asking "+home.Host, func() (found checkup.Findings) {
			client, err := github.New(home, github.Config{Token: opts.GitHubToken, TokenHost: cfg.GitHubHost})
			if err != nil {
				found.Fail("%v", cfg.Blame("github_host", err))
				return found
			}
			return client.Checkup(ctx)
		})
	}
	r.step(ctx, "Starting "+cfg.Repos[name].Agent+", which can take minutes the first time", func() (found checkup.Findings) {
		loaded, err := agents.Load(cfg, host)
		if err != nil {
			found.Fail("%v", err)
		} else if ws != nil {
			found = loaded[name].Check(ctx, ws)
		}
		return found
	})
}

func clone(ctx context.Context, opts workspace.Options) (_ *workspace.Workspace, origin string, _ error) {
	m, err := workspace.Open(ctx, opts)
	if bad, ok := errors.AsType[*workspace.RepoError](err); ok {
		err = bad.Err
	}
	if err != nil {
		return nil, "", err
	}
	ws, err := m.Acquire(ctx, "doctor", opts.Repos[0].Name)
	return ws, m.Origin(ctx, opts.Repos[0].Name), err
}
