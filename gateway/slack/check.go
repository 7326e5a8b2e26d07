package slack

import (
	"context"
	"strings"

	slackapi "github.com/slack-go/slack"

	"chatbot/internal/checkup"
	"chatbot/internal/ids"
)

const invitation = "type /invite there and pick the bot"

// Check tries the tokens, the scopes and all that the operator listed. It goes on
// after a failure, and neither posts nor opens a socket.
func Check(ctx context.Context, cfg Config, listed checkup.Listed) (found checkup.Findings) {
	if Swapped(cfg.BotToken, cfg.AppToken) {
		found.Fail("%v", errSwapped)
		cfg.BotToken, cfg.AppToken = cfg.AppToken, cfg.BotToken
	}
	cfg.Groups = listed.Groups
	p := newPlatform(cfg)
	err := appToken.checkForm(cfg.AppToken)
	if err == nil {
		err = p.checkAppToken(ctx)
	}
	found.Judge(err, "%s may open sockets", appToken.variable)
	if err = botToken.checkForm(cfg.BotToken); err == nil {
		err = p.identify(ctx)
	}
	if !found.Judge(err, "%s is that of %s", botToken.variable, p.Who()) {
		return found
	}
	if p.grantedScopes() == "" {
		found.Warn("Slack did not list the token's scopes: compare them with `chatbot manifest slack`")
	} else {
		found.Judge(p.checkScopes(), "it has every scope that it needs")
	}
	for _, id := range listed.Users {
		p.checkUser(ctx, id, &found)
	}
	for _, group := range p.groups {
		members, err := p.members.get(ctx, bare(group))
		if err != nil {
			found.Fail("cannot look up the group %s (%v): copy its id from its profile, and see that the app has the scope usergroups:read", group, err)
		} else {
			found.Pass("%s is a group of %d", group, len(members))
		}
	}
	for _, id := range listed.Channels {
		p.checkChannel(ctx, id, &found)
	}
	if len(listed.Channels) == 0 {
		p.checkAnyChannel(ctx, &found)
	}
	return found
}

// Who names the bot and its workspace.
func (p *Platform) Who() string { return "@" + p.self.User + " in " + p.self.Team }

func (p *Platform) checkUser(ctx context.Context, id ids.User, found *checkup.Findings) {
	if isIntegration(bare(id)) {
		return
	}
	if who, err := p.users.get(ctx, bare(id)); err != nil {
		found.Fail("cannot look up %s (%v): open the person's profile, and choose ⋮, Copy member ID", id, err)
	} else {
		found.Pass("%s is %s", id, who.name)
	}
}

func (p *Platform) checkChannel(ctx context.Context, id ids.Channel, found *checkup.Findings) {
	info, err := p.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: bare(id)})
	switch {
	case hidden(err):
		found.Fail("%s is no channel that the bot can see: correct the id or, if it is private, %s", id, invitation)
	case err != nil:
		found.Fail("cannot look up %s (%v): cure any failure above, and try again", id, err)
	case info.IsIM:
		found.Pass("%s is a DM with the bot", id)
	case info.IsArchived:
		found.Fail("#%s (%s) is archived: unarchive it, or take it out of the config", info.Name, id)
	case !info.IsMember:
		found.Fail("the bot is not in #%s (%s): %s", info.Name, id, invitation)
	default:
		found.Pass("the bot is in #%s", info.Name)
	}
}

func (p *Platform) checkAnyChannel(ctx context.Context, found *checkup.Findings) {
	joined, more, err := p.api.GetConversationsForUserContext(ctx, &slackapi.GetConversationsForUserParameters{
		Types: []string{"public_channel", "private_channel"}, ExcludeArchived: true, Limit: 200,
	})
	var names []string
	for _, c := range joined {
		names = append(names, "#"+c.Name)
	}
	if shown := min(len(names), 5); shown < len(names) || more != "" {
		names = append(names[:shown], "…")
	}
	switch {
	case err != nil:
		found.Warn("cannot list the bot's channels (%v): cure any failure above, and try again", err)
	case len(names) == 0:
		found.Warn("the bot is in no channel, so it hears only DMs: choose one, %s", invitation)
	default:
		found.Pass("the bot is in %s", strings.Join(names, ", "))
	}
}
