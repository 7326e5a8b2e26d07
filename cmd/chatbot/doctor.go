package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"chatbot/internal/checkup"
	"chatbot/internal/config"
	"chatbot/internal/doctor"
	"chatbot/sessions/redisstore"
)

func doctorCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check all that the gateway needs, and say how to cure what is wrong",
		Long: `Check all that the gateway needs, and say how to cure what is wrong.

It tries the config, the tokens, scopes, intents and channels, the store, the
sandbox, and each repository with its agent. It posts nothing, sends no prompt,
and can run beside a gateway. It exits with 1 if any check fails.`,
		Example: "  chatbot doctor\n  chatbot doctor --config /etc/chatbot.toml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return examine(ctx, &o)
		},
	}
	o.addChoiceFlags(cmd)
	o.addAllowFlag(cmd)
	return cmd
}

func examine(ctx context.Context, o *options) error {
	file, _ := config.Find(o.Flags) // Load says the same
	cfg, configErr := config.Load(o.Flags)
	if configErr != nil { // what needs no config is still checked
		cfg = new(config.Config)
	}
	s, secretsErr := withSecrets(cfg, file)
	policy, policyErr := s.Policy(idParsers())
	names, platformErr := s.enabled()
	host := s.host(ctx)
	report := doctor.NewReport(host.Scrubber.Writer(os.Stdout))

	report.Section(ctx, "Config", func() (found checkup.Findings) {
		if configErr == nil && len(s.Repos) == 0 {
			configErr = errNoRepo
		}
		found.Judge(errors.Join(configErr, policyErr, s.loadTasks()), "%s is in order", cmp.Or(file, "the command line"))
		found.Judge(errors.Join(secretsErr, platformErr), "the secrets can be read")
		if s.StateDir == "" {
			found.Warn("people, channels, repos and agents are checked once the config can be read")
		}
		return found
	})
	for _, name := range names {
		report.Section(ctx, platforms[name].setup.Title, func() checkup.Findings {
			found := platforms[name].check(ctx, s.secrets, policy.Listed(name))
			if s.StateDir != "" && !policy.Admits(name) {
				found.Fail("nobody may ask here: add your id to access.users. It is under %s", platforms[name].setup.FindID)
			}
			return found
		})
	}
	if url := s.secrets[redisURL]; url != "" {
		report.Section(ctx, "Redis", func() checkup.Findings { return redisstore.Check(ctx, string(url)) })
	}
	if s.StateDir != "" {
		report.Section(ctx, "State", func() checkup.Findings { return doctor.StateDir(cfg) })
	}
	report.Section(ctx, "Sandbox", func() checkup.Findings { return doctor.Sandbox(cfg, host) })
	report.Repos(ctx, cfg, host, s.workspaces())
	return report.Verdict(ctx)
}
