// Package slack adapts Slack to the platform contract: events arrive over Socket
// Mode, and posts go out through the Web API.
package slack

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// Config is what the operator supplies.
type Config struct {
	BotToken, AppToken string
	// Groups are the user groups that access rules name. Only these are looked
	// up, and the usergroups:read scope is needed only if there are any.
	Groups []ids.Group
	// Transport may be nil for the default. Its proxy and TLS settings serve the socket too.
	Transport *http.Transport
	Log       *slog.Logger
}

// Platform is one Slack app, installed in one workspace.
type Platform struct {
	web      *webClient
	api      *slackapi.Client
	dialer   *websocket.Dialer
	log      *slog.Logger
	self     slackapi.AuthTestResponse
	groups   []ids.Group
	patience patience
	presence gateway.Presence

	users    *lookup[user]
	channels *lookup[channel]
	files    *lookup[file]
	members  *lookup[[]string] // of a user group
	// streamless holds the channels in which Slack has lately refused to stream.
	streamless *gateway.Cache[string, bool]
	roots      roots
}

var _ gateway.Platform = (*Platform)(nil)

// New signs in with both tokens. Its errors are worded for the operator, and
// never hold a token.
func New(ctx context.Context, cfg Config) (*Platform, error) {
	if err := checkTokenForms(cfg.BotToken, cfg.AppToken); err != nil {
		return nil, err
	}
	p := newPlatform(cfg)
	if err := p.signIn(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

func newPlatform(cfg Config) *Platform {
	transport := cmp.Or(cfg.Transport, defaultTransport())
	p := &Platform{patience: defaultPatience, roots: newRoots(), dialer: dialerLike(transport), log: cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))}
	p.web = newWebClient(transport, cfg.BotToken, p.log)
	p.api = slackapi.New(cfg.BotToken, slackapi.OptionAppLevelToken(cfg.AppToken), slackapi.OptionHTTPClient(p.web))
	p.users, p.channels, p.members = newLookup(p.fetchUser), newLookup(p.fetchChannel), newLookup(p.fetchMembers)
	p.files, p.streamless = newLookup(p.fetchFile), gateway.NewCache[string, bool](cacheSize, time.Hour)
	for _, group := range cfg.Groups {
		if ids.PlatformOf(group) == name {
			p.groups = append(p.groups, group)
		}
	}
	return p
}

func defaultTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 16, IdleConnTimeout: 90 * time.Second,
		// All calls share one HTTP/2 connection, so a dead one must be noticed.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
	}
}

func dialerLike(transport *http.Transport) *websocket.Dialer {
	config := cmp.Or(transport.Clone().TLSClientConfig, new(tls.Config))
	config.NextProtos = nil // a transport may offer HTTP/2, which cannot be upgraded
	return &websocket.Dialer{Proxy: transport.Proxy, TLSClientConfig: config, HandshakeTimeout: 10 * time.Second}
}

// Name is "slack".
func (*Platform) Name() ids.Platform { return name }

// Offline counts from the loss of a socket until Slack says hello on another.
func (p *Platform) Offline() time.Duration { return p.presence.Offline() }

// Limits describes Slack's pages and rate limits.
func (*Platform) Limits() gateway.Limits {
	return gateway.Limits{
		Dialect: dialect, MaxPosts: 6, EditGap: time.Second, Hold: 500 * time.Millisecond, Budgets: budgets,
		// Streams die at about 5 minutes. No more are live than can all be ended at once.
		Streams:    gateway.StreamLimits{Life: 4 * time.Minute, Max: 10},
		Invitation: "In a channel, type `/invite` and pick me.",
	}
}

// budgets stay a little under Slack's rates, because calls that leave evenly
// spaced do not arrive so.
func budgets(call gateway.Call, in ids.Channel, _ ids.Thread) []gateway.Budget {
	const ms = time.Millisecond
	switch call {
	case gateway.CallEdit: // 50 a minute
		return []gateway.Budget{{Key: "slack:edit", Every: 1250 * ms, Burst: 9, Reserve: 3}}
	case gateway.CallDelete: // 50 a minute
		return []gateway.Budget{{Key: "slack:delete", Every: 1250 * ms, Burst: 9}}
	case gateway.CallUpload: // 100 a minute
		return []gateway.Budget{{Key: "slack:upload", Every: 650 * ms, Burst: 15}}
	case gateway.CallStartStream: // 20 a minute
		return []gateway.Budget{{Key: "slack:start", Every: 3100 * ms, Burst: 10}}
	case gateway.CallAppendStream: // 100 a minute
		return []gateway.Budget{{Key: "slack:append", Every: 620 * ms, Burst: 19, Reserve: 1}}
	case gateway.CallEndStream: // 20 a minute
		return []gateway.Budget{{Key: "slack:stop", Every: 3100 * ms, Burst: 10}}
	default: // 60 a minute in a channel, 300 in the workspace
		return []gateway.Budget{
			{Key: "slack:create:" + bare(in), Every: 1100 * ms, Burst: 3, Reserve: 1},
			{Key: "slack:create", Every: 210 * ms, Burst: 95, Reserve: 40},
		}
	}
}

// Link is the thread's permalink.
func (p *Platform) Link(thread ids.Thread) string {
	at := placeOf(thread)
	link := strings.TrimSuffix(p.self.URL, "/") + "/archives/" + at.channel
	if at.ts != "" {
		link += "/p" + strings.ReplaceAll(at.ts, ".", "")
	}
	return link
}
