package discord

import (
	"context"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
)

const (
	noThreadsHere gateway.Reply = "I answer in threads, and this channel can't have any. Ask me in a text channel or a DM."
	roleIsBlank   gateway.Reply = "That mention picked my role, and Discord hides such messages from me. Pick me from the list of members instead."

	// notTaken cannot promise silence: another replica may have stored the message, and the next session fetches it.
	notTaken = tryAgain + " I may still pick this message up later, so you could get two answers."
)

func (in *inbox) onMessage(ctx context.Context, m message) {
	in.mark.saw(m.ID)
	if m.Author.ID == in.self || !m.written() {
		return
	}
	in.noteMember(m.place, m.Author, m.Member)
	before := m.ID - 1
	in.mark.hold(before)
	taken := in.lanes.Go(in.lane(m.place, m.ID).String(), func() {
		in.mark.release(before, in.pass(ctx, m) == nil)
	})
	if !taken {
		in.mark.release(before, false)
		in.urgent.Go(m.Channel.String(), func() { in.apologise(ctx, m, errBusy) })
	}
}

// pass hands a message over if it is for us, and shows the reply.
func (in *inbox) pass(ctx context.Context, m message) error {
	reply, err := hand(ctx, func(ctx context.Context) (gateway.Reply, error) { return in.offer(ctx, m) })
	if err != nil {
		in.apologise(ctx, m, err)
	} else {
		in.reply(ctx, messageRef{m.Channel, m.ID}, reply)
	}
	return err
}

func (in *inbox) offer(ctx context.Context, m message) (gateway.Reply, error) {
	mentioned, direct := in.mentionsUs(m.Guild, m), m.Guild == 0
	blank := m.Content == "" && len(m.Attachments) == 0 && len(m.Forwarded) == 0
	if !mentioned && (m.from().Bot || blank || !direct && in.mentionsOnly.Load()) {
		return "", nil
	}
	c, err := in.locate(ctx, m.place)
	if err != nil {
		return "", err
	}
	t := c.threadOf(m.ID)
	switch {
	case direct:
		in.rememberDM(ctx, c.ID)
	case !mentioned && !c.isThread():
		return "", nil
	case !mentioned:
		if follows, err := in.handler.Follows(ctx, t.ID()); !follows || err != nil {
			return "", err
		}
	case !c.isThread() && !c.startsThreads():
		return noThreadsHere, nil
	case blank && len(m.Roles) > 0:
		return roleIsBlank, nil
	}
	event := gateway.Message{
		Origin: c.origin(m.from()), ID: messageRef{m.Channel, m.ID}.ID(), Thread: t.ID(),
		Opens: direct || m.ID == t.id, Mentioned: mentioned, Text: in.textOf(t, m), At: m.ID.time(),
	}
	for _, a := range m.files() {
		ref := fileRef{messageRef{m.Channel, m.ID}, a}
		event.Attachments = append(event.Attachments, gateway.Attachment{Name: a.Filename, MIME: a.MIME, Size: a.Size, Ref: ref.String()})
	}
	return in.handler.OnMessage(ctx, event)
}

// apologise tells the author of a message that was not stored, if it is certain
// that they were talking to us. On shutdown it says nothing: the next start fetches it.
func (in *inbox) apologise(ctx context.Context, m message, cause error) {
	if ctx.Err() != nil {
		return
	}
	id := messageRef{m.Channel, m.ID}
	in.log.Error("could not take a message", "message", id.ID(), "error", cause)
	if !m.from().Bot && (in.worksIn(m.Channel) || m.Guild == 0 || in.mentionsUs(m.Guild, m)) {
		in.reply(ctx, id, notTaken)
	}
}

// worksIn reports whether a thread is known, without the store, to be one of the bot's.
func (in *inbox) worksIn(thread snowflake) bool {
	_, posted := in.opened.Get(thread)
	c, _ := in.channels.Get(thread)
	return posted || c.Owner == in.self
}

func (in *inbox) onReaction(ctx context.Context, r reaction) {
	emoji := strings.TrimSuffix(r.Emoji.Name, "\uFE0F")
	if r.User == in.self || r.Emoji.ID != 0 || emoji != "🛑" && emoji != "⏹" {
		return
	}
	on := messageRef{r.Channel, r.Message}
	stop := func(ctx context.Context) (gateway.Reply, error) {
		c, err := in.locate(ctx, r.place)
		if err != nil {
			return "", err
		}
		var who user
		if r.Member != nil {
			who = r.Member.User
			in.noteMember(r.place, who, r.Member)
		} else if err := in.rest.patiently(ctx, get("/users/%v", r.User), &who); err != nil {
			who.ID = r.User // a stop must not fail for want of a name
		}
		event := gateway.StopReaction{Origin: c.origin(who.person(r.Member)), ID: string(on.ID()) + "/" + r.User.String() + "/" + emoji, On: on.ID()}
		if t := c.threadOf(r.Message); t.id == r.Message {
			event.Starts = t.ID()
		}
		return in.handler.OnStop(ctx, event)
	}
	lane := in.lane(r.place, r.Message)
	taken := in.lanes.Go(lane.String(), func() {
		reply, err := hand(ctx, stop)
		if err != nil {
			in.log.Error("could not take a stop reaction", "message", on.ID(), "error", err)
			// People react to anything, so only where the bot is at work is this meant for it.
			if in.worksIn(lane) {
				reply = tryAgain
			}
		}
		if reply != "" {
			// The message replied to may be anyone's, so the text says who is meant.
			in.reply(ctx, on, gateway.Reply(mention(r.User)+" ")+reply)
		}
	})
	if !taken {
		in.log.Error("could not take a stop reaction", "message", on.ID(), "error", errBusy)
	}
}

// reply is as private as an answer to a typed message gets: it notifies nobody.
// Its nonce makes one reply of the same from every replica.
func (in *inbox) reply(ctx context.Context, to messageRef, text gateway.Reply) {
	if text == "" {
		return
	}
	out := plain(string(text), discordgo.MessageFlagsSuppressNotifications).once(digest(string(to.ID()) + string(text)))
	out.ReplyTo = &discordgo.MessageReference{MessageID: to.id.String(), FailIfNotExists: new(false)}
	in.pace(ctx, budgets(gateway.CallCreate, channelID(to.channel), "")...)
	_, err := persist(ctx, func() (messageRef, error) {
		made, err := in.send(ctx, to.channel, out, nil)
		if limit := limitOf(err); limit != nil {
			sleep(ctx, min(limit.RetryAfter, 5*time.Second))
		}
		return made, err
	})
	if err != nil && ctx.Err() == nil {
		in.log.Warn("could not reply to a message", "message", to.ID(), "error", err)
	}
}

// pace charges one of the adapter's own calls to the shared budgets. It gives way
// when the ledger is down or slow, which is just when people must hear from us.
func (in *inbox) pace(ctx context.Context, budgets ...gateway.Budget) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_ = in.cfg.Ledger.Spend(ctx, budgets...)
}
