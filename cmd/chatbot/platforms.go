package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"chatbot/gateway"
	"chatbot/gateway/discord"
	"chatbot/gateway/slack"
	"chatbot/internal/config"
	"chatbot/internal/ids"
	"chatbot/internal/intake"
	"chatbot/internal/outbox"
	"chatbot/internal/secret"
	"chatbot/sessions"
)

// platform is how one adapter is wired in.
type platform struct {
	// tokens turn it on, when any of them is set.
	tokens   []string
	parseID  func(string) (string, gateway.IDKind, error)
	connect  func(context.Context, *replica) (gateway.Platform, error)
	manifest func() (string, error)
}

var platforms = map[ids.Platform]platform{
	"slack": {
		tokens:  []string{slackBotToken, slackAppToken},
		parseID: slack.ParseID,
		connect: func(ctx context.Context, r *replica) (gateway.Platform, error) {
			return slack.New(ctx, slack.Config{
				BotToken: string(r.settings.secrets[slackBotToken]), AppToken: string(r.settings.secrets[slackAppToken]),
				Groups: r.Policy.Groups("slack"), Log: r.Log.With("platform", "slack"),
			})
		},
		manifest: func() (string, error) { return slack.Manifest(), nil },
	},
	"discord": {
		tokens:  []string{discordBotToken},
		parseID: discord.ParseID,
		connect: func(ctx context.Context, r *replica) (gateway.Platform, error) {
			return discord.New(ctx, discord.Config{
				Token: string(r.settings.secrets[discordBotToken]), Commands: intake.Commands(r.Tasks), Ledger: ledger{r.Store, r.Pacer},
				Groups: r.Policy.Groups("discord"), Log: r.Log,
			})
		},
		manifest: func() (string, error) {
			token, _, err := secret.Take(discordBotToken)
			return discord.Manifest(string(token)), err
		},
	},
}

type ledger struct {
	*sessions.Store
	*outbox.Pacer
}

func idParsers() config.IDParsers {
	parsers := config.IDParsers{}
	for name, p := range platforms {
		parsers[name] = p.parseID
	}
	return parsers
}

// enabled lists the platforms whose tokens are set.
func (s *settings) enabled() ([]ids.Platform, error) {
	var names []ids.Platform
	for _, name := range slices.Sorted(maps.Keys(platforms)) {
		if slices.ContainsFunc(platforms[name].tokens, func(token string) bool { return s.secrets[token] != "" }) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("no platform is on: set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_BOT_TOKEN. " +
			"`chatbot manifest` helps to make the app, and `chatbot chat` needs none")
	}
	return names, nil
}

func manifestCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "manifest slack|discord",
		Short:     "Print what is needed to create the app on a platform",
		Example:   "  chatbot manifest slack\n  DISCORD_BOT_TOKEN=… chatbot manifest discord",
		ValidArgs: []string{"slack", "discord"},
		RunE: func(_ *cobra.Command, args []string) error {
			p, ok := platforms[ids.Platform(strings.ToLower(strings.Join(args, " ")))]
			if !ok {
				return errors.New("name one platform: `chatbot manifest slack` or `chatbot manifest discord`")
			}
			text, err := p.manifest()
			if err == nil {
				fmt.Println(strings.TrimSpace(text))
			}
			return err
		},
	}
}
