package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"chatbot/gateway"
	"chatbot/gateway/discord"
	"chatbot/gateway/slack"
	"chatbot/internal/checkup"
	"chatbot/internal/config"
	"chatbot/internal/ids"
	"chatbot/internal/intake"
	"chatbot/internal/outbox"
	"chatbot/internal/setup"
	"chatbot/sessions"
)

// platform is how one adapter is wired in.
type platform struct {
	// tokens turn it on, when any of them is set.
	tokens   []string
	parseID  func(string) (string, gateway.IDKind, error)
	connect  func(context.Context, *replica) (gateway.Platform, error)
	manifest func(*options) (string, error)
	check    func(context.Context, setup.Secrets, checkup.Listed) checkup.Findings
	setup    setup.Platform
}

var platforms = map[ids.Platform]platform{
	"slack": {
		tokens:  []string{slackAppToken, slackBotToken},
		parseID: slack.ParseID,
		connect: func(ctx context.Context, r *replica) (gateway.Platform, error) {
			cfg := slackConfig(r.settings.secrets)
			cfg.Groups, cfg.Log = r.Policy.Groups("slack"), r.Log.With("platform", "slack")
			return slack.New(ctx, cfg)
		},
		manifest: func(*options) (string, error) { return slack.Manifest(), nil },
		check: func(ctx context.Context, secrets setup.Secrets, listed checkup.Listed) checkup.Findings {
			return slack.Check(ctx, slackConfig(secrets), listed)
		},
		setup: setup.Platform{
			Title: "Slack", Guide: slack.Guide, FindID: "your profile, ⋮, Copy member ID",
			Swapped: func(app, bot string) bool { return slack.Swapped(bot, app) },
			SignIn: func(ctx context.Context, secrets setup.Secrets) (who, invitation string, err error) {
				p, err := slack.New(ctx, slackConfig(secrets))
				if err != nil {
					return "", "", err
				}
				return p.Who(), "In each Slack channel that is to have the bot, type /invite and pick it.", nil
			},
		},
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
		manifest: func(o *options) (string, error) {
			s, err := o.load()
			if err != nil {
				return "", err
			}
			return discord.Manifest(string(s.secrets[discordBotToken])), nil
		},
		check: func(ctx context.Context, secrets setup.Secrets, listed checkup.Listed) checkup.Findings {
			return discord.Check(ctx, discord.Config{Token: string(secrets[discordBotToken])}, listed)
		},
		setup: setup.Platform{
			Title: "Discord", Guide: func() string { return discord.Guide }, FindID: "your name's menu, Copy User ID (with Settings > Advanced > Developer Mode on)",
			OtherIDs: "A bare Discord id is taken for a person: write a channel as <#101>, and a role as role:7.",
			SignIn: func(ctx context.Context, secrets setup.Secrets) (who, invitation string, err error) {
				p, err := discord.New(ctx, discord.Config{Token: string(secrets[discordBotToken])})
				if err != nil {
					return "", "", err
				}
				return p.Who(), "Invite the bot to your Discord server:\n\n" + p.InviteLink(), nil
			},
		},
	},
}

func slackConfig(secrets setup.Secrets) slack.Config {
	return slack.Config{BotToken: string(secrets[slackBotToken]), AppToken: string(secrets[slackAppToken])}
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
		return nil, errors.New("no platform is on: run `chatbot init`, or set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_BOT_TOKEN. " +
			"`chatbot chat` needs none")
	}
	return names, nil
}
