package main

import (
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"chatbot/internal/secret"
	"chatbot/internal/setup"
)

func initCommand() *cobra.Command {
	s := setup.Setup{Parsers: idParsers(), Given: setup.Secrets{}, Out: os.Stdout}
	var noInput bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up a bot, step by step",
		Long: `Set up a bot, step by step.

It helps to make the Slack or Discord app, tries the tokens, and writes a short
config with a secrets file beside it. A flag answers its question. Outside a
terminal it asks nothing, and takes the tokens from the environment.`,
		Example: "  chatbot init\n  SLACK_BOT_TOKEN=… SLACK_APP_TOKEN=… chatbot init --no-input --repo . --allow slack:U123",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			s.Guided = !noInput && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
			for _, name := range secretNames {
				if s.Given[name], _, err = secret.Take(name); err != nil {
					return err
				}
			}
			for _, name := range slices.Backward(slices.Sorted(maps.Keys(platforms))) { // Slack first
				p := platforms[name].setup
				p.Name, p.Tokens = name, platforms[name].tokens
				s.Platforms = append(s.Platforms, p)
			}
			return s.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&s.Config, "config", "", "the config `file` to write (default: ~/.config/chatbot/chatbot.toml)")
	cmd.Flags().StringVar(&s.Repo, "repo", "", "the repository to ask about, as a `path or URL` (default: the one that you are in)")
	cmd.Flags().StringVar(&s.Agent, "agent", "", "the agent, as a `name or command` (default: one that is installed)")
	cmd.Flags().StringSliceVar(&s.Allow, "allow", nil, "the `id` of a person, group or channel that may ask (a Discord channel is 'discord:<#101>'); repeat it for more")
	cmd.Flags().BoolVar(&s.Force, "force", false, "replace a config that is there")
	cmd.Flags().BoolVar(&noInput, "no-input", false, "ask nothing, even in a terminal")
	return cmd
}
