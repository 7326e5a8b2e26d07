package discord

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/cenkalti/backoff/v7"
	"github.com/gorilla/websocket"

	"chatbot/gateway"
)

const (
	baseIntents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentGuildMessageReactions |
		discordgo.IntentDirectMessages | discordgo.IntentDirectMessageReactions

	// spareIdentifies are never used: Discord resets the token of a bot that runs out.
	spareIdentifies = 20
	// maxResumes is how often in a row a resume may fail before its session is given up.
	maxResumes = 3
)

// identifyBudget allows all replicas and restarts together 820 of a day's 1,000 identifies.
var identifyBudget = gateway.Budget{Key: prefix + "identify", Every: 2 * time.Minute, Burst: 100}

// Run implements [gateway.Platform].
func (p *Platform) Run(ctx context.Context, h gateway.Handler) error {
	ctx, cancel := context.WithCancelCause(ctx)
	in := newInbox(p, h)
	var background sync.WaitGroup
	background.Go(func() { p.register(ctx) })
	background.Go(func() { in.keepSaving(ctx) })
	background.Go(func() {
		select {
		case <-p.rest.revoked: // the socket may well outlive the token
			cancel(errBadToken)
		case <-ctx.Done():
		}
	})

	err := (&connector{inbox: in}).run(ctx)
	if errors.Is(context.Cause(ctx), errBadToken) {
		err = errBadToken
	}

	cancel(nil)
	in.wait()
	background.Wait()
	last, done := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer done()
	in.save(last)
	return err
}

// connector keeps a session going over one socket after another.
type connector struct {
	*inbox
	session session
	// failures counts the sockets in a row that never came to life.
	failures int
}

func (c *connector) run(ctx context.Context) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 100*time.Millisecond, 30*time.Second
	pauses.Multiplier = 2
	for {
		began := time.Now()
		err := c.connect(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is no failure
		}
		if fatal := c.judge(err); fatal != nil {
			return fatal
		}
		if c.failures == 0 && time.Since(began) > 10*time.Second {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if limit := limitOf(err); limit != nil {
			pause = max(pause, limit.RetryAfter)
		}
		level := slog.LevelWarn
		if c.failures == 0 {
			level = slog.LevelInfo // Discord ends healthy sockets every few hours
		}
		c.log.Log(ctx, level, "not connected to Discord; trying again", "cause", err, "in", pause.Round(time.Millisecond), "resuming", c.session.ID != "")
		if !sleep(ctx, pause) {
			return nil
		}
	}
}

// connect resumes the session or starts one, and serves it until the socket ends.
func (c *connector) connect(ctx context.Context) (err error) {
	c.failures++
	address, op := c.session.ResumeURL, opResume
	greeting := map[string]any{"token": c.cfg.Token, "session_id": c.session.ID, "seq": c.session.seq}
	if c.session.ID == "" {
		if address, err = c.mayIdentify(ctx); err != nil {
			return err
		}
		intents := baseIntents
		if !c.mentionsOnly.Load() {
			intents |= discordgo.IntentMessageContent
		}
		op, greeting = opIdentify, map[string]any{
			"token": c.cfg.Token, "intents": intents,
			"properties": map[string]string{"os": runtime.GOOS, "browser": "chatbot", "device": "chatbot"},
		}
	}
	conn, err := dial(ctx, c.cfg.Transport, address)
	if err != nil {
		return fmt.Errorf("dial %s: %w", address, err)
	}
	s := socket{conn: conn, session: &c.session}
	err = s.serve(ctx, op, greeting, func(f frame) {
		c.presence.Set(s.live)
		c.receive(ctx, f)
	})
	c.presence.Set(false)
	if s.live {
		c.failures = 0
	}
	return err
}

// mayIdentify waits until a new session is within the allowance, and says where to start it.
func (c *connector) mayIdentify(ctx context.Context) (address string, err error) {
	if err := c.recall(ctx); err != nil {
		return "", err
	}
	var said struct {
		URL   string
		Limit struct {
			Remaining   int
			ResetMillis int64 `json:"reset_after"`
			Concurrency int   `json:"max_concurrency"`
		} `json:"session_start_limit"`
	}
	if err := c.rest.do(ctx, get("/gateway/bot"), &said); err != nil {
		return "", err
	}
	if said.Limit.Remaining <= spareIdentifies {
		wait := &gateway.RateLimitError{RetryAfter: time.Duration(said.Limit.ResetMillis) * time.Millisecond}
		return "", fmt.Errorf("only %d of today's sessions are left, so something keeps restarting this bot: %w", said.Limit.Remaining, wait)
	}
	pace := gateway.Budget{Key: prefix + "identify-pace", Every: 5500 * time.Millisecond / time.Duration(max(1, said.Limit.Concurrency)), Burst: 1}
	if err := c.cfg.Ledger.Spend(ctx, pace, identifyBudget); err != nil {
		return "", fmt.Errorf("budget a new session: %w", err)
	}
	return said.URL, nil
}

// judge prepares the next attempt after a socket has ended, or returns what no attempt can cure.
func (c *connector) judge(cause error) (fatal error) {
	if errors.Is(cause, errBadToken) {
		return errBadToken
	}
	if c.failures >= maxResumes {
		c.session = session{}
	}
	closed, ok := errors.AsType[*websocket.CloseError](cause)
	if !ok {
		return nil
	}
	switch closed.Code {
	case 4004:
		c.rest.revoke()
		return errBadToken
	case 4007, 4009:
		c.session = session{}
	case 4010, 4011:
		return fmt.Errorf("this bot is in too many Discord servers for one connection, and sharding is not supported: remove it from some (%w)", cause)
	case 4012, 4013:
		return fmt.Errorf("this version of chatbot speaks a protocol that Discord no longer takes: upgrade it (%w)", cause)
	case 4014:
		if c.mentionsOnly.Swap(true) {
			return fmt.Errorf("even the basic intents were refused by Discord: check the application's Bot page in the Developer Portal (%w)", cause)
		}
		c.session = session{}
		c.log.Warn("Message Content Intent is off, so the bot hears only mentions and DMs. " +
			"For replies without a mention, turn it on in Discord's Developer Portal, under Bot, and restart")
	}
	return nil
}
