package discord

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// Link implements [gateway.Directory].
func (*Platform) Link(id ids.Thread) string {
	t, err := parseThread(id)
	switch {
	case err != nil:
		return ""
	case t.direct():
		return fmt.Sprintf("https://discord.com/channels/@me/%d", t.id)
	default:
		return fmt.Sprintf("https://discord.com/channels/%d/%d", t.guild, t.id)
	}
}

// Standing implements [gateway.Directory]. Groups are the person's roles in the
// channel's guild or, in a DM, in the guilds that they share with the bot.
func (p *Platform) Standing(ctx context.Context, of gateway.Origin) (gateway.Standing, error) {
	var who snowflake
	if err := scan(of.From.ID, &who); err != nil {
		return gateway.Standing{}, err
	}
	guilds, err := p.guildsFor(ctx, of)
	if err != nil {
		return gateway.Standing{}, err
	}
	var standing gateway.Standing
	for _, in := range guilds {
		m, err := p.member(ctx, membership{in, who})
		if err != nil {
			return gateway.Standing{}, err
		}
		if m.Flags&memberIsGuest != 0 {
			standing.Guest = !of.Direct
			continue
		}
		for _, role := range m.Roles {
			standing.Groups = append(standing.Groups, groupID(role))
		}
		// Every member holds @everyone, whose id is the guild's, though Discord never lists it.
		if m.User.ID != 0 && slices.Contains(p.cfg.Groups, groupID(in)) {
			standing.Groups = append(standing.Groups, groupID(in))
		}
	}
	return standing, nil
}

// guildsFor returns the guilds whose roles count for an event.
func (p *Platform) guildsFor(ctx context.Context, of gateway.Origin) ([]snowflake, error) {
	if !of.Direct {
		var id snowflake
		if err := scan(of.Channel, &id); err != nil {
			return nil, err
		}
		c, err := p.channel(ctx, id)
		return []snowflake{c.Guild}, err
	}
	if len(p.cfg.Groups) == 0 {
		return nil, nil
	}
	var ours []guild
	err := p.rest.patiently(ctx, get("/users/@me/guilds"), &ours)
	var guilds []snowflake
	for _, g := range ours {
		roles := p.roles.of(g.ID)
		if roles == nil || slices.ContainsFunc(roles, func(r role) bool { return slices.Contains(p.cfg.Groups, groupID(r.ID)) }) {
			guilds = append(guilds, g.ID)
		}
	}
	return guilds, err
}

type membership struct{ guild, user snowflake }

// member returns the zero member for someone who is not in the guild.
func (p *Platform) member(ctx context.Context, of membership) (member, error) {
	return p.members.Load(of, func() (m member, err error) {
		err = p.rest.patiently(ctx, get("/guilds/%v/members/%v", of.guild, of.user), &m)
		if code := codeOf(err); code == discordgo.ErrCodeUnknownMember || code == discordgo.ErrCodeUnknownUser {
			return member{}, nil
		}
		return m, err
	})
}

// noteMember keeps what an event says of its author, which is newer than any look-up.
func (p *Platform) noteMember(at place, who user, m *member) {
	if m != nil {
		m.User = who
		p.members.Put(membership{at.Guild, who.ID}, *m)
	}
}

func (p *Platform) channel(ctx context.Context, id snowflake) (channel, error) {
	return p.channels.Load(id, func() (c channel, err error) {
		err = p.rest.patiently(ctx, get("/channels/%v", id), &c)
		return c, err
	})
}

// roleBook holds each guild's roles as the socket last told them. Unlike a cache
// it forgets nothing, since a mention of the bot's own role must always count.
type roleBook struct {
	mu     sync.Mutex // guards guilds, whose slices are never changed in place
	guilds map[snowflake][]role
}

// of returns nil for a guild that the socket has not described.
func (b *roleBook) of(guild snowflake) []role {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.guilds[guild]
}

func (b *roleBook) set(guild snowflake, roles []role) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.guilds == nil {
		b.guilds = map[snowflake][]role{}
	}
	b.guilds[guild] = roles
	if len(roles) == 0 {
		delete(b.guilds, guild)
	}
}

func (b *roleBook) find(guild, id snowflake) role {
	for _, r := range b.of(guild) {
		if r.ID == id {
			return r
		}
	}
	return role{}
}
