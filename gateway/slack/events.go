package slack

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/slack-go/slack/socketmode"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// eventLookups is the most names that are looked up for one event.
const eventLookups = 8

// job is an event that the handler should hear of.
type job struct {
	// lane is shared by the jobs that must keep their order.
	lane ids.Thread
	// message is set if the event is one.
	message ids.Message
	// overheard marks a reply that is for the bot only if the bot follows its thread.
	overheard bool
	replyTo   audience
	// run calls the handler under ctx. Look-ups of names end with naming.
	run func(ctx, naming context.Context, h gateway.Handler) (gateway.Reply, error)
}

// translate returns nil for an envelope that needs only its ack.
func (p *Platform) translate(envelope *socketmode.Request) (*job, error) {
	r := &reader{p, eventLookups}
	switch envelope.Type {
	case socketmode.RequestTypeEventsAPI:
		var callback struct {
			Type  string `json:"type"`
			Event event  `json:"event"`
		}
		err := decodeLoosely(envelope.Payload, &callback)
		if callback.Type == "app_rate_limited" {
			p.log.Warn("Slack is dropping events, because the app gets over 30,000 an hour: remove it from busy channels")
		}
		return r.eventJob(&callback.Event), err
	case socketmode.RequestTypeSlashCommands:
		var c command
		err := decodeLoosely(envelope.Payload, &c)
		return r.commandJob(&c), err
	case socketmode.RequestTypeInteractive:
		var in interaction
		err := decodeLoosely(envelope.Payload, &in)
		return r.interactionJob(&in), err
	}
	return nil, fmt.Errorf("unknown type of envelope %q", envelope.Type)
}

// event is a message, or a reaction to its Item.
type event struct {
	message
	Type     string `json:"type"`
	EventTS  string `json:"event_ts"`
	Reaction string `json:"reaction"`
	Item     struct {
		Channel string `json:"channel"`
		TS      string `json:"ts"`
	} `json:"item"`
}

func (r *reader) eventJob(e *event) *job {
	if r.wrote(&e.message) {
		return nil
	}
	switch e.Type {
	case "message", "app_mention":
		return r.messageJob(&e.message)
	case "reaction_added":
		return r.stopJob(e)
	}
	return nil
}

// origin is for events, which come only from conversations that the bot is in.
func origin(from gateway.Person, channel string) gateway.Origin {
	return gateway.Origin{From: from, Channel: ids.Channel(prefix + channel), Direct: isDM(channel)}
}

// messageJob reads only what message and app_mention events have in common, so
// that it does not matter which of the two comes first.
func (r *reader) messageJob(m *message) *job {
	at := place{m.Channel, m.TS}
	thread := threadOf(at, m.ThreadTS)
	topLevel := cmp.Or(m.ThreadTS, m.TS) == m.TS
	mentioned := len(r.mentionsOfBot(m.content(false))) > 0
	addressed := mentioned || isDM(m.Channel)
	if !m.written() || m.Channel == "" || m.TS == "" || m.byBot() && !mentioned || topLevel && !addressed {
		return nil
	}
	j := &job{lane: thread.thread(), message: at.message(), overheard: !addressed}
	if !m.byBot() {
		j.replyTo = audienceAt(m.User, at, m.ThreadTS)
	}
	j.run = func(ctx, naming context.Context, h gateway.Handler) (gateway.Reply, error) {
		if !addressed {
			follows, err := h.Follows(ctx, thread.thread())
			if err != nil {
				return "", err
			}
			if !follows {
				root := r.overtaken(naming, m)
				if root == nil {
					return "", nil
				}
				if reply, err := root.run(ctx, naming, h); reply != "" || err != nil {
					return reply, err
				}
			}
		}
		return h.OnMessage(ctx, gateway.Message{
			Origin: origin(r.author(naming, m), m.Channel), ID: at.message(), Thread: thread.thread(),
			Opens: topLevel, Mentioned: mentioned, Text: r.text(naming, m), Attachments: r.attachments(naming, m), At: timeOf(m.TS),
		})
	}
	return j
}

func (r *reader) stopJob(e *event) *job {
	isStop := e.Reaction == "octagonal_sign" || e.Reaction == "stop_sign" || e.Reaction == "black_square_for_stop"
	on := place{e.Item.Channel, e.Item.TS}
	if !isStop || e.User == "" || on.ts == "" {
		return nil
	}
	return &job{
		// A reaction does not name its thread. This keeps it behind a question that opens one.
		lane:    threadOf(on, "").thread(),
		replyTo: audienceAt(e.User, on, ""),
		run: func(ctx, naming context.Context, h gateway.Handler) (gateway.Reply, error) {
			return h.OnStop(ctx, gateway.StopReaction{
				Origin: origin(r.person(naming, e.User), on.channel),
				ID:     strings.Join([]string{string(on.message()), e.User, e.Reaction, e.EventTS}, ":"),
				On:     on.message(),
				Starts: on.thread(),
				At:     timeOf(e.EventTS),
			})
		},
	}
}

type command struct {
	Text        string `json:"text"`
	User        string `json:"user_id"`
	Channel     string `json:"channel_id"`
	TriggerID   string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`
}

func (r *reader) commandJob(c *command) *job {
	if c.User == "" || c.Channel == "" {
		return nil
	}
	id := place{c.Channel, "command-" + c.TriggerID}
	return &job{
		lane:    threadOf(id, "").thread(),
		replyTo: audience{user: c.User, in: place{channel: c.Channel}, responseURL: c.ResponseURL},
		run: func(ctx, naming context.Context, h gateway.Handler) (gateway.Reply, error) {
			use := gateway.Command{
				Origin: origin(r.person(naming, c.User), c.Channel),
				ID:     id.message(),
				Text:   strings.TrimSpace(r.decode(naming, c.Text)),
			}
			if use.Direct { // commands also come from DMs between other people
				_, err := r.channels.get(ctx, c.Channel)
				switch {
				case err == nil:
					use.Thread = place{channel: c.Channel}.thread()
				case hidden(err):
					use.Direct = false
				default:
					return "", failure("look up a DM", err)
				}
			}
			return h.OnCommand(ctx, use)
		},
	}
}
