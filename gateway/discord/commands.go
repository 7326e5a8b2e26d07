package discord

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
)

const (
	slashCommand = "anvil"
	// Overflow is the subcommand that stands for all past Discord's limit. Its text
	// begins with the name of one.
	Overflow       = "run"
	maxSubcommands = 25
)

// register declares /anvil, and goes on trying while that may help. Mentions work without it.
func (p *Platform) register(ctx context.Context) {
	type option struct {
		Type        discordgo.ApplicationCommandOptionType `json:"type"`
		Name        string                                 `json:"name"`
		Description string                                 `json:"description"`
		Required    bool                                   `json:"required,omitempty"`
		Options     []option                               `json:"options,omitempty"`
	}
	var subcommands []option
	specs := p.cfg.Commands
	if len(specs) > maxSubcommands {
		specs = append(slices.Clone(specs[:maxSubcommands-1]), gateway.CommandSpec{Name: Overflow, Argument: "command", Summary: "Use a command that is not in this list"})
	}
	for _, spec := range specs {
		sub := option{Type: discordgo.ApplicationCommandOptionSubCommand, Name: spec.Name, Description: label(spec.Summary, 100, spec.Name)}
		if spec.Argument != "" {
			sub.Options = []option{{
				Type: discordgo.ApplicationCommandOptionString, Name: optionName(spec.Argument),
				Description: label(spec.Argument, 100, "text"), Required: !spec.Optional,
			}}
		}
		subcommands = append(subcommands, sub)
	}
	const inGuilds, inOurDMs, installedInGuild = 0, 1, 0
	r := newRequest(http.MethodPut, []map[string]any{{
		"name": slashCommand, "description": "Ask the coding agent", "options": subcommands,
		"contexts": []int{inGuilds, inOurDMs}, "integration_types": []int{installedInGuild},
	}}, "/applications/%v/commands", p.app)
	for pause := time.Second; ; pause = min(2*pause, 10*time.Minute) {
		err := p.rest.do(ctx, r, nil)
		if err == nil || ctx.Err() != nil {
			return
		}
		p.log.Error("could not register /"+slashCommand, "error", err)
		if refused(err) || !sleep(ctx, pause) {
			return
		}
	}
}

// optionName fits an argument's name to Discord's rule: 1 to 32 small letters, digits and hyphens.
func optionName(argument string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(argument), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	if name == "" || len(name) > 32 {
		return "text"
	}
	return name
}

// commandOf reads a use of /anvil in c.
func (p *Platform) commandOf(i interaction, c channel) gateway.Command {
	var people []user
	for id, u := range i.Data.Resolved.Users {
		u.Member = i.Data.Resolved.Members[id]
		people = append(people, u)
	}
	var words []string
	for _, sub := range i.Data.Options {
		if sub.Name != Overflow {
			words = append(words, sub.Name)
		}
		for _, argument := range sub.Options {
			words = append(words, p.decode(i.Guild, argument.Value, people))
		}
	}
	command := gateway.Command{Origin: i.origin(c), ID: messageRef{i.Channel, i.ID}.ID(), Text: strings.Join(words, " "), At: i.ID.time()}
	if t := c.threadOf(0); t.id != 0 {
		command.Thread = t.ID()
	}
	return command
}
