// Package discord is the gateway's adapter for Discord.
//
// It sends requests through discordgo, but keeps the socket itself: the library's
// loop loses the session on most drops and can hang for good. It also decodes
// events itself, since the library drops a message with a component it does not know.
package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"
	"unicode"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// Config is what the adapter needs.
type Config struct {
	// Token is the bot's, with or without "Bot " before it.
	Token string
	// Commands become the subcommands of /anvil.
	Commands []gateway.CommandSpec
	// Groups are the roles that the operator listed. With none, the standing of
	// someone in a DM costs no look-up.
	Groups []ids.Group
	Ledger gateway.Ledger
	// Transport is nil for the default. Its proxy and TLS settings serve the socket too.
	Transport *http.Transport
	Log       *slog.Logger
}

// Platform is one Discord bot.
type Platform struct {
	cfg       Config
	log       *slog.Logger
	rest      *rest
	self, app snowflake
	username  string
	presence  gateway.Presence

	channels *gateway.Cache[snowflake, channel]
	members  *gateway.Cache[membership, member]
	roles    roleBook
	// opened holds the threads that are known to have existed, each with our
	// newest post there, or zero.
	opened *gateway.Cache[snowflake, snowflake]
}

var _ gateway.Platform = (*Platform)(nil)

const tokenCure = "open your application at https://discord.com/developers/applications, choose Bot, then Reset Token, and use what it shows"

var errBadToken = errors.New("DISCORD_BOT_TOKEN was rejected by Discord: it was reset, or is not a bot's token; " + tokenCure)

// New checks the token with Discord. It opens no socket.
func New(ctx context.Context, cfg Config) (*Platform, error) {
	cfg.Token = bareToken(cfg.Token)
	if cfg.Token == "" || strings.ContainsFunc(cfg.Token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return nil, errors.New("DISCORD_BOT_TOKEN is empty, or holds spaces or other characters that no token has; " + tokenCure)
	}
	if strings.HasPrefix(cfg.Token, "xox") || strings.HasPrefix(cfg.Token, "xapp-") { // which Discord must not be shown
		return nil, errors.New("DISCORD_BOT_TOKEN holds a Slack token, so the two may be swapped; " + tokenCure)
	}
	if cfg.Transport == nil {
		cfg.Transport = http.DefaultTransport.(*http.Transport)
	}
	p := &Platform{
		cfg:      cfg,
		log:      cmp.Or(cfg.Log, slog.Default()).With("platform", name),
		rest:     newREST(cfg.Token, cfg.Transport),
		channels: gateway.NewCache[snowflake, channel](50_000, 30*24*time.Hour),
		members:  gateway.NewCache[membership, member](10_000, time.Minute),
		opened:   gateway.NewCache[snowflake, snowflake](10_000, 24*time.Hour),
	}
	// The two ids differ for old applications.
	var self, app user
	err := p.rest.patiently(ctx, get("/users/@me"), &self)
	if err == nil {
		err = p.rest.patiently(ctx, get("/applications/@me"), &app)
	}
	if errors.Is(err, errBadToken) {
		return nil, errBadToken
	}
	if err != nil {
		return nil, fmt.Errorf("could not check DISCORD_BOT_TOKEN (see that this machine can reach discord.com, through HTTPS_PROXY if need be): %w", err)
	}
	p.self, p.app, p.username = self.ID, app.ID, self.Username
	return p, nil
}

// Who names the bot.
func (p *Platform) Who() string { return "@" + p.username }

func bareToken(token string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(token), "Bot "))
}

// Name implements [gateway.Platform].
func (*Platform) Name() ids.Platform { return name }

// Offline implements [gateway.Platform].
func (p *Platform) Offline() time.Duration { return p.presence.Offline() }

// Limits implements [gateway.Platform].
func (*Platform) Limits() gateway.Limits {
	return gateway.Limits{
		Dialect: dialect, MaxPosts: 8, EditGap: time.Second, Hold: 500 * time.Millisecond, Budgets: budgets,
		Invitation: "Have someone who manages this channel let me view it, send messages and create public threads.",
	}
}
