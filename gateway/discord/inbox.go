package discord

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"chatbot/gateway"
)

const (
	maxWaiting = 4096
	// handlerTimeout bounds all the attempts to hand one event over.
	handlerTimeout = 30 * time.Second

	tryAgain gateway.Reply = "I couldn't take that just now. Please try again in a moment."
)

var errBusy = errors.New("too many events are waiting")

// inbox turns the socket's events into calls to a handler, for one Run.
type inbox struct {
	*Platform
	handler gateway.Handler
	// lanes holds the events, by thread. urgent holds what must go out however full those are.
	lanes, urgent *gateway.Lanes
	mentionsOnly  atomic.Bool

	mark watermark
	dms  sync.Mutex // lets one lane at a time rewrite the ledger's list of DMs

	// Only the socket's goroutine uses these. awaited holds the guilds that have
	// yet to be described, each with the start of its gap.
	awaited  map[snowflake]snowflake
	knownDMs []snowflake
}

func newInbox(p *Platform, h gateway.Handler) *inbox {
	return &inbox{
		Platform: p, handler: h,
		lanes: gateway.NewLanes(maxWaiting), urgent: gateway.NewLanes(maxWaiting),
		mark:    watermark{held: map[snowflake]int{}},
		awaited: map[snowflake]snowflake{},
	}
}

func (in *inbox) wait() {
	in.lanes.Wait()
	in.urgent.Wait()
}

// receive takes a frame on the socket's goroutine, so it only notes and enqueues.
func (in *inbox) receive(ctx context.Context, f frame) {
	if f.Op == opDispatch || f.Op == opHeartbeatAck {
		in.mark.tick(time.Now())
	}
	var err error
	switch f.Type {
	case "READY":
		err = with(ctx, f, in.onReady)
	case "RESUMED":
		in.log.Info("resumed the session with Discord")
	case "GUILD_CREATE":
		err = with(ctx, f, in.onGuild)
	case "GUILD_DELETE":
		err = with(ctx, f, in.onGuildGone)
	case "GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE", "GUILD_ROLE_DELETE":
		err = with(ctx, f, in.onRole)
	case "CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE", "THREAD_UPDATE":
		err = with(ctx, f, func(_ context.Context, c channel) { in.channels.Put(c.ID, c) })
	case "MESSAGE_CREATE":
		err = with(ctx, f, in.onMessage)
	case "MESSAGE_REACTION_ADD":
		err = with(ctx, f, in.onReaction)
	case "INTERACTION_CREATE":
		err = with(ctx, f, in.onInteraction)
	}
	if err != nil {
		in.log.Error("could not read an event", "event", f.Type, "error", err)
	}
}

func with[Event any](ctx context.Context, f frame, handle func(context.Context, Event)) error {
	var event Event
	err := json.Unmarshal(f.Data, &event)
	if err == nil {
		handle(ctx, event)
	}
	return err
}

type roleChange struct {
	Guild   snowflake `json:"guild_id"`
	Role    role
	Deleted snowflake `json:"role_id"`
}

func (in *inbox) onRole(_ context.Context, change roleChange) {
	roles := slices.DeleteFunc(slices.Clone(in.roles.of(change.Guild)), func(r role) bool {
		return r.ID == change.Role.ID || r.ID == change.Deleted
	})
	if change.Deleted == 0 {
		roles = append(roles, change.Role)
	}
	in.roles.set(change.Guild, roles)
}

// lane names the thread of an event that concerns a message, with no look-up.
// Events in a channel that is not known yet share one lane.
func (in *inbox) lane(at place, message snowflake) snowflake {
	if c, ok := in.channels.Get(at.Channel); ok && message != 0 {
		return c.threadOf(message).id
	}
	return at.Channel
}

// locate returns the channel of a live event.
func (in *inbox) locate(ctx context.Context, at place) (channel, error) {
	if at.Guild == 0 {
		return dmChannel(at.Channel), nil
	}
	return in.channel(ctx, at.Channel)
}

// hand passes an event on. Discord never redelivers, so it tries a few times.
func hand(ctx context.Context, attempt func(context.Context) (gateway.Reply, error)) (gateway.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, handlerTimeout)
	defer cancel()
	return persist(ctx, func() (gateway.Reply, error) { return attempt(ctx) })
}
