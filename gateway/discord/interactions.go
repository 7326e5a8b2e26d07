package discord

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
)

const slashCommand = "anvil"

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
	for _, spec := range p.cfg.Commands {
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
		p.log.Error("could not register /"+slashCommand, "err", err)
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

// onInteraction defers at once, whatever the handler is doing. Every replica gets
// the interaction and Discord takes one callback, so the replica whose callback it
// took is the one that handles it and replies.
func (in *inbox) onInteraction(ctx context.Context, i interaction) {
	command := i.Type == discordgo.InteractionApplicationCommand && i.Data.Name == slashCommand
	if !command && i.Type != discordgo.InteractionMessageComponent {
		return
	}
	if i.Member != nil {
		i.User = i.Member.User
		in.noteMember(i.place, i.User, i.Member)
	}
	if i.Guild != 0 && i.In.ID == i.Channel {
		// A command can come from a private thread, which the bot could not look up.
		i.In.Guild = i.Guild
		in.channels.Put(i.Channel, i.In)
	}
	ours, replies := make(chan bool, 1), make(chan gateway.Reply, 1)
	if !in.urgent.Go(i.ID.String(), func() {
		won := in.claim(ctx, i)
		if ours <- won; won {
			in.answer(ctx, i, <-replies)
		}
	}) {
		return // Discord itself tells the person that it failed
	}
	failed := func(err error) gateway.Reply {
		in.log.Error("could not take a command or click", "channel", channelID(i.Channel), "err", err)
		return tryAgain
	}
	if !in.lanes.Go(in.lane(i.place, i.Message.ID).String(), func() {
		if !<-ours {
			return
		}
		reply, err := hand(ctx, func(ctx context.Context) (gateway.Reply, error) { return in.offerInteraction(ctx, i) })
		if err != nil {
			reply = failed(err)
		}
		replies <- reply
	}) {
		replies <- failed(errBusy)
	}
}

func (in *inbox) offerInteraction(ctx context.Context, i interaction) (gateway.Reply, error) {
	c, err := in.locate(ctx, i.place)
	if err != nil {
		return "", err
	}
	origin, t := c.origin(i.User.person(i.Member)), c.threadOf(i.Message.ID)
	if i.Type == discordgo.InteractionMessageComponent {
		return in.handler.OnClick(ctx, gateway.Click{Origin: origin, Thread: t.ID(), Action: gateway.Action(i.Data.CustomID)})
	}
	var people []user
	for id, u := range i.Data.Resolved.Users {
		u.Member = i.Data.Resolved.Members[id]
		people = append(people, u)
	}
	var words []string
	for _, sub := range i.Data.Options {
		words = append(words, sub.Name)
		for _, argument := range sub.Options {
			words = append(words, in.decode(i.Guild, argument.Value, people))
		}
	}
	command := gateway.Command{Origin: origin, ID: messageRef{i.Channel, i.ID}.ID(), Text: strings.Join(words, " "), At: i.ID.time()}
	if t.id != 0 {
		command.Thread = t.ID()
	}
	return in.handler.OnCommand(ctx, command)
}

// claim makes the callback, and reports whether the interaction is ours to handle.
func (in *inbox) claim(ctx context.Context, i interaction) bool {
	body := map[string]any{"type": discordgo.InteractionResponseDeferredMessageUpdate}
	if i.Type == discordgo.InteractionApplicationCommand {
		body = map[string]any{
			"type": discordgo.InteractionResponseDeferredChannelMessageWithSource,
			"data": map[string]any{"flags": discordgo.MessageFlagsEphemeral},
		}
	}
	r := i.request(http.MethodPost, body, "/interactions/%v/%v/callback", i.ID)
	// Even on shutdown we must learn whose it is, or the person may hear from two replicas.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	err := in.rest.do(ctx, r, nil)
	if code := codeOf(err); code == discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged || code == discordgo.ErrCodeUnknownInteraction {
		// Another replica has it, or it was replayed too late and the person saw it fail.
		in.log.Debug("an interaction was not ours to answer", "cause", err)
		return false
	}
	if err != nil {
		// The callback may have counted, so a refusal of the second proves nothing.
		in.log.Warn("could not acknowledge a command or click", "err", err)
		if !refused(err) && limitOf(err) == nil {
			_ = in.rest.do(ctx, r, nil)
		}
	}
	return true
}

// answer shows a reply to the person alone, and ends a command's "thinking" even on shutdown.
func (in *inbox) answer(ctx context.Context, i interaction, reply gateway.Reply) {
	const original = "/webhooks/%v/%v/messages/@original"
	out := plain(string(reply), discordgo.MessageFlagsEphemeral)
	var r request
	switch command := i.Type == discordgo.InteractionApplicationCommand; {
	case command && reply == "":
		r = i.request(http.MethodDelete, nil, original, in.app)
	case command:
		r = i.request(http.MethodPatch, out, original, in.app)
	case reply != "":
		r = i.request(http.MethodPost, out, "/webhooks/%v/%v", in.app)
	default:
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if _, err := persist(ctx, func() (struct{}, error) { return struct{}{}, in.rest.patiently(ctx, r, nil) }); err != nil {
		in.log.Warn("could not answer a command or click", "err", err)
	}
}

// request builds a call whose path has an id and then the interaction's token.
func (i interaction) request(method string, body any, path string, id snowflake) request {
	r := newRequest(method, body, path, id, url.PathEscape(i.Token))
	r.exempt = true
	return r
}
