package discord

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"chatbot/internal/checkup"
	"chatbot/internal/ids"
)

// contentFlags are the application's for Message Content Intent: verified, and not.
const contentFlags = 1<<18 | 1<<19

const (
	inPortal = "at https://discord.com/developers/applications"
	copyID   = "turn on Settings > Advanced > Developer Mode, right-click it and copy its id"
)

// joined is a guild that the bot is in. Its permissions are the sum of the bot's roles.
type joined struct {
	ID          snowflake
	Name        string
	Permissions int64 `json:",string"`
}

// Check tries the token, the application's switches and all that the operator
// listed. It goes on after a failure, and neither posts nor opens a socket.
func Check(ctx context.Context, cfg Config, listed checkup.Listed) (found checkup.Findings) {
	p, err := New(ctx, cfg)
	if err != nil {
		found.Fail("%v", err)
		return found
	}
	found.Pass("DISCORD_BOT_TOKEN is that of %s", p.Who())
	p.checkApplication(ctx, &found)
	var guilds []joined
	if err := p.rest.patiently(ctx, get("/users/@me/guilds"), &guilds); err != nil {
		found.Fail("cannot list the bot's servers (%v): try again", err)
	} else if len(guilds) == 0 {
		found.Fail("the bot is in no server: invite it with %s", p.InviteLink())
	}
	for _, g := range guilds {
		if missing := lacking(g.Permissions); missing != "" {
			found.Warn("in the server %s, the bot's roles lack %s: unless its channels grant that, invite it again with %s", g.Name, missing, p.InviteLink())
		} else {
			found.Pass("the bot is in the server %s, with every permission that it needs", g.Name)
		}
	}
	for _, id := range listed.Users {
		var who user
		if err := p.rest.patiently(ctx, get("/users/%v", numberOf(id)), &who); err != nil {
			found.Fail("cannot look up the person %s (%v): %s. A channel belongs in access.channels, and a role is written discord:role:<id>", id, err, copyID)
		} else {
			found.Pass("%s is %s", id, who.person(nil).Name)
		}
	}
	p.checkRoles(ctx, guilds, listed.Groups, &found)
	for _, id := range listed.Channels {
		p.checkChannel(ctx, guilds, id, &found)
	}
	return found
}

func numberOf[ID ~string](id ID) snowflake {
	return parseSnowflake(string(id)[strings.LastIndexByte(string(id), ':')+1:])
}

func (p *Platform) checkApplication(ctx context.Context, found *checkup.Findings) {
	var app struct {
		Flags    int64
		Public   bool   `json:"bot_public"`
		Endpoint string `json:"interactions_endpoint_url"`
	}
	if err := p.rest.patiently(ctx, get("/applications/@me"), &app); err != nil {
		found.Fail("cannot read the application's settings (%v): try again", err)
		return
	}
	if app.Flags&contentFlags == 0 {
		found.Fail("Message Content Intent is off, so the bot hears only mentions and DMs: turn it on under Bot %s", inPortal)
	} else {
		found.Pass("Message Content Intent is on")
	}
	if app.Endpoint != "" {
		found.Fail("clicks and commands go to the Interactions Endpoint URL, and never arrive here: clear it under General Information %s", inPortal)
	}
	if app.Public {
		found.Warn("anyone can invite the bot to a server: turn Public Bot off under Bot %s", inPortal)
	}
}

func (p *Platform) checkRoles(ctx context.Context, guilds []joined, groups []ids.Group, found *checkup.Findings) {
	if len(groups) == 0 {
		return
	}
	names := map[ids.Group]string{}
	for _, g := range guilds {
		var roles []role
		if err := p.rest.patiently(ctx, get("/guilds/%v/roles", g.ID), &roles); err != nil {
			found.Fail("cannot list the roles of %s (%v): try again", g.Name, err)
			return
		}
		for _, r := range roles {
			names[groupID(r.ID)] = r.Name
		}
	}
	for _, group := range groups {
		if name, ok := names[group]; ok {
			found.Pass("%s is the role %s", group, name)
		} else {
			found.Fail("none of the bot's servers has the role %s: %s", group, copyID)
		}
	}
}

func (p *Platform) checkChannel(ctx context.Context, guilds []joined, id ids.Channel, found *checkup.Findings) {
	var c struct {
		channel
		Overwrites []*discordgo.PermissionOverwrite `json:"permission_overwrites"`
	}
	var granted int64
	err := p.rest.patiently(ctx, get("/channels/%v", numberOf(id)), &c)
	in := slices.IndexFunc(guilds, func(g joined) bool { return g.ID == c.Guild })
	if err == nil && in >= 0 {
		granted, err = p.grantedIn(ctx, guilds[in], c.Overwrites)
	}
	switch {
	case codeOf(err) == discordgo.ErrCodeUnknownChannel:
		found.Fail("there is no channel %s: %s", id, copyID)
	case statusOf(err) == http.StatusForbidden:
		found.Fail("the bot cannot see the channel %s: add it under Edit Channel, Permissions", id)
	case err != nil:
		found.Fail("cannot look up the channel %s (%v): try again", id, err)
	case c.isThread() || c.Type == discordgo.ChannelTypeGuildCategory:
		found.Fail("%s (%s) is a thread or a category, for which rules do not count: list the channel itself", c.Name, id)
	case in >= 0 && lacking(granted) != "":
		found.Fail("in #%s (%s) the bot lacks %s: grant that under Edit Channel, Permissions", c.Name, id, lacking(granted))
	default:
		found.Pass("the bot can work in #%s", c.Name)
	}
}

// grantedIn has the library apply a channel's overwrites to the bot's permissions.
func (p *Platform) grantedIn(ctx context.Context, g joined, overwrites []*discordgo.PermissionOverwrite) (int64, error) {
	self, err := p.member(ctx, membership{g.ID, p.self})
	if err != nil {
		return 0, err
	}
	bot := &discordgo.Member{User: &discordgo.User{ID: p.self.String()}}
	for _, r := range self.Roles {
		bot.Roles = append(bot.Roles, r.String())
	}
	const here = "here"
	state, guild := discordgo.NewState(), g.ID.String()
	if err := state.GuildAdd(&discordgo.Guild{
		ID: guild, Roles: []*discordgo.Role{{ID: guild, Permissions: g.Permissions}}, Members: []*discordgo.Member{bot},
		Channels: []*discordgo.Channel{{ID: here, GuildID: guild, PermissionOverwrites: overwrites}},
	}); err != nil {
		return 0, err
	}
	return state.UserChannelPermissions(bot.User.ID, here)
}

// lacking names the permissions that the bot needs beyond these.
func lacking(granted int64) string {
	var names []string
	for _, bit := range slices.Sorted(maps.Keys(permissions)) {
		if granted&(bit|discordgo.PermissionAdministrator) == 0 {
			names = append(names, permissions[bit])
		}
	}
	return strings.Join(names, ", ")
}
