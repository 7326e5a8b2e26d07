package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"chatbot/internal/monitor"
	"chatbot/internal/state"
)

var errNoRepo = errors.New("there is no repository to ask about: run `chatbot init`, or add --repo with a path or URL, or a [repos.<name>] table to the config")

func serveCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway, on each platform whose tokens are set.

Secrets come from the environment, from the file that <NAME>_FILE names, or else
from the secrets file that "chatbot init" writes beside the config:
  SLACK_BOT_TOKEN, SLACK_APP_TOKEN   turn Slack on
  DISCORD_BOT_TOKEN                  turns Discord on
  REDIS_URL                          keeps threads in Redis, and not in a local file
  GITHUB_TOKEN                       fetches private repositories, and lets commands write to GitHub`,
		Example: "  SLACK_BOT_TOKEN=… SLACK_APP_TOKEN=… chatbot serve --repo . --allow slack:U123\n  chatbot serve --config /etc/chatbot.toml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// SIGTERM drains. Ctrl-C does not wait, and a second one ends the process at once.
			interrupted, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			defer context.AfterFunc(interrupted, stop)()
			ctx, release := signal.NotifyContext(interrupted, syscall.SIGTERM)
			defer release()
			if err := serve(ctx, interrupted, &o); ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	o.addRunFlags(cmd)
	o.addAllowFlag(cmd)
	return cmd
}

func serve(ctx, interrupted context.Context, o *options) error {
	s, err := o.load()
	if err != nil {
		return err
	}
	policy, policyErr := s.Policy(idParsers())
	names, platformErr := s.enabled()
	if len(s.Repos) == 0 {
		err = errNoRepo
	}
	if err := errors.Join(err, policyErr, platformErr); err != nil {
		return err
	}
	dir, err := state.Lock(s.StateDir)
	if err != nil {
		return s.Blame("state_dir", err)
	}
	defer dir.Close()
	var watcher *monitor.Monitor
	if s.Listen != "" {
		if watcher, err = monitor.Listen(ctx, s.Listen); err != nil {
			return s.Blame("listen", err)
		}
		defer watcher.Close()
	}
	r, err := assemble(ctx, o, s, dir, policy, false, os.Stderr)
	if err != nil {
		return err
	}
	defer r.Store.Close()

	for _, name := range names {
		if r.Platforms[name], err = platforms[name].connect(ctx, r); err != nil {
			return err
		}
		if !policy.Admits(name) {
			r.Log.Warn("nobody may ask on this platform: mention the bot to learn your id, then give it to --allow", "platform", name)
		}
	}
	if watcher != nil {
		watcher.Watch(ctx, &r.Replica)
	}
	overdue, expire := context.WithCancel(interrupted)
	defer expire()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(s.Limits.DrainTimeout.Duration, expire) })()
	return r.run(ctx, overdue)
}
