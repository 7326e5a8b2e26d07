package discord

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// A new session is told nothing of what was written since the last. So the ledger
// holds a watermark, and each session fetches what came after it.

const (
	// maxGap is the age past which a missed message is no longer answered.
	maxGap = 24 * time.Hour
	// catchUpPatience is how long a gap is tried for. New sessions follow outages, which
	// end unevenly; nobody is told of a gap; and the next session may be days away.
	catchUpPatience = 10 * time.Minute

	markKey   = prefix + "watermark"
	ledgerTTL = 365 * 24 * time.Hour
	saveEvery = 2 * time.Second
)

// recall sets the start of the next session's gap.
func (in *inbox) recall(ctx context.Context) error {
	stored, err := in.cfg.Ledger.Recall(ctx, markKey)
	floor := parseSnowflake(stored)
	if err == nil && floor == 0 && in.mark.value() == 0 {
		// The very first start. Nothing before it was said to a listening bot.
		floor = snowflakeAt(time.Now().Add(time.Millisecond)) - 1
		err = in.cfg.Ledger.Remember(ctx, markKey, floor.String(), ledgerTTL)
	}
	if err == nil {
		in.knownDMs, err = in.recallDMs(ctx)
	}
	if err != nil {
		return fmt.Errorf("recall where the last session ended: %w", err)
	}
	for id := range in.awaited {
		in.stopAwaiting(id, false)
	}
	in.mark.rewind(floor)
	return nil
}

func (in *inbox) keepSaving(ctx context.Context) {
	var saved snowflake
	for sleep(ctx, saveEvery) {
		if mark := in.mark.value(); mark != saved && in.save(ctx) {
			saved = mark
		}
	}
}

// save reports whether it could. A mark that is not saved costs only a longer catch-up.
func (in *inbox) save(ctx context.Context) bool {
	mark := in.mark.value()
	stored, err := in.cfg.Ledger.Recall(ctx, markKey)
	if err == nil && mark > parseSnowflake(stored) {
		err = in.cfg.Ledger.Remember(ctx, markKey, mark.String(), ledgerTTL)
	}
	if err != nil {
		in.log.Debug("could not save the watermark", "error", err)
	}
	return err == nil
}

func (in *inbox) onReady(ctx context.Context, ready struct{ Guilds []guild }) {
	in.log.Info("connected to Discord", "bot", userID(in.self), "servers", len(ready.Guilds))
	if len(ready.Guilds) == 0 {
		in.log.Warn("the bot is in no Discord server yet: `chatbot manifest discord` prints the invite link")
	}
	since := in.mark.value()
	for _, g := range ready.Guilds {
		in.await(g.ID, since)
	}
	for _, id := range in.knownDMs {
		in.catchUp(ctx, dmChannel(id), since)
	}
}

// onGuild comes before any of the guild's messages, so in each lane the missed ones go first.
func (in *inbox) onGuild(ctx context.Context, g guild) {
	if g.Unavailable {
		return
	}
	in.roles.set(g.ID, g.Roles)
	since, awaited := in.awaited[g.ID] // not if the bot has only just been invited
	for _, c := range slices.Concat(g.Channels, g.Threads) {
		c.Guild = g.ID
		in.channels.Put(c.ID, c)
		if awaited && c.Last > since && !c.isForum() {
			in.catchUp(ctx, c, since)
		}
	}
	in.stopAwaiting(g.ID, true)
}

func (in *inbox) onGuildGone(_ context.Context, g guild) {
	if g.Unavailable { // an outage, which is a gap like any other
		in.await(g.ID, in.mark.value())
		return
	}
	in.roles.set(g.ID, nil)
	in.stopAwaiting(g.ID, true)
}

func (in *inbox) await(guild, since snowflake) {
	if _, ok := in.awaited[guild]; !ok {
		in.awaited[guild] = since
		in.mark.hold(since)
	}
}

func (in *inbox) stopAwaiting(guild snowflake, done bool) {
	if since, ok := in.awaited[guild]; ok {
		delete(in.awaited, guild)
		in.mark.release(since, done)
	}
}

func (in *inbox) catchUp(ctx context.Context, c channel, since snowflake) {
	since = max(since, snowflakeAt(time.Now().Add(-maxGap+time.Minute)))
	in.mark.hold(since)
	finish := func(err error) {
		in.mark.release(since, err == nil)
		if err != nil && ctx.Err() == nil {
			in.log.Error("could not catch up on a channel; the next session will try again", "channel", channelID(c.ID), "error", err)
		}
	}
	if !in.lanes.Go(c.ID.String(), func() { finish(in.passMissed(ctx, c, since)) }) {
		finish(errBusy)
	}
}

// passMissed passes on what was written in a channel after since, oldest first. A
// thread's starter is among them, since its replies count only after it.
func (in *inbox) passMissed(ctx context.Context, c channel, since snowflake) error {
	t := c.threadOf(c.ID)
	missed, err := persistUpTo(ctx, backoff.WithMaxElapsedTime(catchUpPatience), func() (missed []message, err error) {
		in.pace(ctx, globalBudget)
		err = in.readBack(ctx, t, 0, func(m message) bool {
			if m.ID > since {
				missed = append(missed, m)
			}
			return m.ID > since
		})
		return missed, err
	})
	if refused(err) {
		return nil // the bot is told of channels that it may not read
	}
	if err != nil {
		return err
	}
	for _, m := range slices.Backward(missed) {
		in.mark.saw(m.ID)
		if m.Guild = c.Guild; m.Author.ID != in.self && m.written() {
			err = errors.Join(err, in.pass(ctx, m))
		}
	}
	return err
}
