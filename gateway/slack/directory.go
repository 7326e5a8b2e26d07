package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
)

const (
	cacheSize = 4096
	// cacheAge is how long a change of membership can go unnoticed.
	cacheAge = 3 * time.Minute
)

type user struct {
	name                 string
	bot, guest, external bool
}

type channel struct {
	name   string
	shared bool
}

// lookup caches one kind of question. Callers that miss on the same id take
// turns, so that a burst of events costs one call.
type lookup[V any] struct {
	cache *gateway.Cache[string, V]
	fetch func(ctx context.Context, id string) (V, error)
	turns [64]chan struct{}
}

func newLookup[V any](fetch func(context.Context, string) (V, error)) *lookup[V] {
	l := &lookup[V]{cache: gateway.NewCache[string, V](cacheSize, cacheAge), fetch: fetch}
	for i := range l.turns {
		l.turns[i] = make(chan struct{}, 1)
	}
	return l
}

func (l *lookup[V]) get(ctx context.Context, id string) (V, error) {
	value, ok := l.cache.Get(id)
	if ok {
		return value, nil
	}
	turn := l.turns[xxhash.Sum64String(id)%uint64(len(l.turns))]
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
		return l.cache.Load(id, func() (V, error) { return l.fetch(ctx, id) })
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

func (p *Platform) fetchUser(ctx context.Context, id string) (user, error) {
	info, err := p.api.GetUserInfoContext(ctx, id)
	if err != nil {
		return user{}, err
	}
	sameGrid := p.self.EnterpriseID != "" && info.Enterprise.EnterpriseID == p.self.EnterpriseID
	return user{
		name:     cmp.Or(info.Profile.DisplayName, info.Profile.RealName, info.RealName, info.Name),
		bot:      info.IsBot,
		guest:    info.IsRestricted || info.IsUltraRestricted,
		external: info.IsStranger || info.TeamID != p.self.TeamID && !sameGrid,
	}, nil
}

func (p *Platform) fetchChannel(ctx context.Context, id string) (channel, error) {
	info, err := p.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: id})
	if err != nil {
		return channel{}, err
	}
	return channel{name: info.Name, shared: info.IsExtShared || info.IsPendingExtShared}, nil
}

func (p *Platform) fetchMembers(ctx context.Context, group string) ([]string, error) {
	return p.api.GetUserGroupMembersContext(ctx, group)
}

// hidden reports that a look-up found a private conversation without the bot in it.
func hidden(err error) bool { return codeOf(err) == "channel_not_found" }

// Standing looks up the person, the channel and the operator's groups. A
// conversation that is hidden from the bot counts as unshared: the bot cannot
// post there, and so can only tell the person how to invite it.
func (p *Platform) Standing(ctx context.Context, of gateway.Origin) (gateway.Standing, error) {
	var standing gateway.Standing
	id := bare(of.From.ID)
	if !isIntegration(id) {
		who, err := p.users.get(ctx, id)
		if err != nil {
			return gateway.Standing{}, fmt.Errorf("slack: look up user %s: %w", id, err)
		}
		standing.Guest, standing.External = who.guest, who.external
	}
	if !of.Direct {
		where, err := p.channels.get(ctx, bare(of.Channel))
		if err != nil && !hidden(err) {
			return gateway.Standing{}, fmt.Errorf("slack: look up channel %s: %w", bare(of.Channel), err)
		}
		standing.SharedChannel = where.shared
	}
	for _, group := range p.groups {
		members, err := p.members.get(ctx, bare(group))
		if err != nil {
			return gateway.Standing{}, fmt.Errorf("slack: look up user group %s: %w", bare(group), err)
		}
		if slices.Contains(members, id) {
			standing.Groups = append(standing.Groups, group)
		}
	}
	return standing, nil
}

// isIntegration picks out the id of a webhook or workflow, which has no user behind it.
func isIntegration(id string) bool { return strings.HasPrefix(id, "B") }
