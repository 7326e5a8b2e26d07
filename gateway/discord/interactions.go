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

const (
	// callbackTime is how long Discord waits for the first response.
	callbackTime = 3 * time.Second
	// formTime is the part of that which the handler may spend on a form.
	formTime = 2 * time.Second
)

// onInteraction defers at once, whatever the handler is doing. Every replica gets
// the interaction and Discord takes one callback, so the replica whose callback it
// took is the one that handles it and replies.
func (in *inbox) onInteraction(ctx context.Context, i interaction) {
	command := i.Type == discordgo.InteractionApplicationCommand && i.Data.Name == slashCommand
	if !command && i.Type != discordgo.InteractionMessageComponent && i.Type != discordgo.InteractionModalSubmit {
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
	if strings.HasPrefix(i.Data.CustomID, opensForm) {
		in.urgent.Go(i.ID.String(), func() { in.showForm(ctx, i) })
		return
	}
	ours, replies := make(chan bool, 1), make(chan gateway.Reply, 1)
	if !in.urgent.Go(i.ID.String(), func() {
		won := in.claim(ctx, i.deferral())
		if ours <- won; won {
			in.answer(ctx, i, <-replies)
		}
	}) {
		return // Discord itself tells the person that it failed
	}
	if !in.lanes.Go(in.lane(i.place, i.Message.ID).String(), func() {
		if !<-ours {
			return
		}
		reply, err := hand(ctx, func(ctx context.Context) (gateway.Reply, error) { return in.offerInteraction(ctx, i) })
		if err != nil {
			reply = in.failed(i, err)
		}
		replies <- reply
	}) {
		replies <- in.failed(i, errBusy)
	}
}

func (in *inbox) failed(i interaction, err error) gateway.Reply {
	in.log.Error("could not take a command, click or form", "channel", channelID(i.Channel), "error", err)
	return tryAgain
}

func (in *inbox) offerInteraction(ctx context.Context, i interaction) (gateway.Reply, error) {
	c, err := in.locate(ctx, i.place)
	switch {
	case err != nil:
		return "", err
	case i.Type == discordgo.InteractionApplicationCommand:
		return in.handler.OnCommand(ctx, in.commandOf(i, c))
	case i.Type == discordgo.InteractionMessageComponent:
		return in.handler.OnClick(ctx, i.click(c))
	}
	// Discord sends the message whose button opened the form, and every field in order.
	button := i.click(c)
	filled := gateway.Submission{Origin: button.Origin, Thread: button.Thread, Action: button.Action}
	for _, field := range i.Data.Fields {
		filled.Values = append(filled.Values, field.Component.values())
	}
	return in.handler.OnSubmit(ctx, filled)
}

// showForm cannot defer, since a modal must be the first response, nor wait in the
// thread's lane. So every replica asks its handler, and Discord takes the first answer.
func (in *inbox) showForm(ctx context.Context, i interaction) {
	asking, cancel := context.WithTimeout(ctx, formTime)
	defer cancel()
	var form *gateway.Form
	reply, err := persist(asking, func() (reply gateway.Reply, err error) {
		c, err := in.locate(asking, i.place)
		if err == nil {
			form, reply, err = in.handler.OnFormClick(asking, i.click(c))
		}
		return reply, err
	})
	if err != nil {
		form, reply = nil, in.failed(i, err)
	}
	r := i.deferral()
	if form != nil {
		r = i.callback(discordgo.InteractionResponseModal, modalOf(*form))
	} else if reply != "" {
		r = i.callback(discordgo.InteractionResponseChannelMessageWithSource, plain(string(reply), discordgo.MessageFlagsEphemeral))
	}
	in.claim(ctx, r)
}

// claim makes a callback, and reports whether its interaction is ours to handle.
func (in *inbox) claim(ctx context.Context, r request) bool {
	// Even on shutdown we must learn whose it is, or the person may hear from two replicas.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callbackTime)
	defer cancel()
	err := in.rest.do(ctx, r, nil)
	if code := codeOf(err); code == discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged || code == discordgo.ErrCodeUnknownInteraction {
		// Another replica has it, or it was replayed too late and the person saw it fail.
		in.log.Debug("an interaction was not ours to answer", "cause", err)
		return false
	}
	if err != nil {
		// The callback may have counted, so a refusal of the second proves nothing.
		in.log.Warn("could not acknowledge a command or click", "error", err)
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
		in.log.Warn("could not answer a command or click", "error", err)
	}
}

func (i interaction) origin(c channel) gateway.Origin { return c.origin(i.User.person(i.Member)) }

func (i interaction) click(c channel) gateway.Click {
	click := gateway.Click{
		Origin: i.origin(c), Thread: c.threadOf(i.Message.ID).ID(), Action: gateway.Action(strings.TrimPrefix(i.Data.CustomID, opensForm)),
	}
	if len(i.Data.Values) > 0 {
		click.Value = i.Data.Values[0]
	}
	return click
}

// deferral is the callback that shows nothing yet.
func (i interaction) deferral() request {
	if i.Type == discordgo.InteractionApplicationCommand {
		return i.callback(discordgo.InteractionResponseDeferredChannelMessageWithSource, map[string]any{"flags": discordgo.MessageFlagsEphemeral})
	}
	return i.callback(discordgo.InteractionResponseDeferredMessageUpdate, nil)
}

func (i interaction) callback(kind discordgo.InteractionResponseType, data any) request {
	body := struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data any                               `json:"data,omitempty"`
	}{kind, data}
	return i.request(http.MethodPost, body, "/interactions/%v/%v/callback", i.ID)
}

// request builds a call whose path has an id and then the interaction's token.
func (i interaction) request(method string, body any, path string, id snowflake) request {
	r := newRequest(method, body, path, id, url.PathEscape(i.Token))
	r.exempt = true
	return r
}
