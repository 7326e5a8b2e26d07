package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	slackapi "github.com/slack-go/slack"
)

// token describes one of the two secrets, for errors that must not show it.
type token struct{ variable, prefix, source string }

var (
	botToken = token{
		"SLACK_BOT_TOKEN", "xoxb-",
		"copy the Bot User OAuth Token from OAuth & Permissions at https://api.slack.com/apps, after installing the app there",
	}
	appToken = token{
		"SLACK_APP_TOKEN", "xapp-",
		"generate an app-level token with the scope connections:write under Basic Information at https://api.slack.com/apps",
	}
)

// tokenFaults are the errors that only another token can cure.
var tokenFaults = map[string]string{
	"invalid_auth":           "is not a token that Slack accepts",
	"not_authed":             "is not a token that Slack accepts",
	"token_revoked":          "has been revoked",
	"token_expired":          "has expired",
	"account_inactive":       "belongs to an app that was uninstalled or deleted",
	"not_allowed_token_type": "is the wrong kind of token",
	"missing_scope":          "lacks a scope",
}

var errSwapped = errors.New("SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped: the bot token starts with xoxb-, the app token with xapp-")

// Swapped reports whether each token has the other's form.
func Swapped(bot, app string) bool {
	return strings.HasPrefix(bot, appToken.prefix) && strings.HasPrefix(app, botToken.prefix)
}

func checkTokenForms(bot, app string) error {
	if Swapped(bot, app) {
		return errSwapped
	}
	return errors.Join(botToken.checkForm(bot), appToken.checkForm(app))
}

func (t token) checkForm(value string) error {
	switch {
	case value == "":
		return t.fault("is not set")
	case strings.ContainsFunc(value, unicode.IsSpace):
		return t.fault("holds a space or a line break")
	case !strings.HasPrefix(value, t.prefix):
		return t.fault("does not start with " + t.prefix)
	}
	return nil
}

func (t token) fault(cause string) error {
	return fmt.Errorf("%s %s: %s", t.variable, cause, t.source)
}

// blame returns an error for the operator if err is the token's fault, or else nil.
func (t token) blame(err error) error {
	if cause, ok := tokenFaults[codeOf(err)]; ok {
		return t.fault(fmt.Sprintf("%s (%s)", cause, codeOf(err)))
	}
	return nil
}

func (t token) unchecked(err error) error {
	if fault := t.blame(err); fault != nil {
		return fault
	}
	return fmt.Errorf("could not check %s with slack.com (is it reachable from here, or is HTTPS_PROXY needed?): %w", t.variable, err)
}

// signIn learns who the bot is, and finds now what would otherwise fail at the first message.
func (p *Platform) signIn(ctx context.Context) error {
	if err := p.identify(ctx); err != nil {
		return err
	}
	if err := p.checkScopes(); err != nil {
		return err
	}
	if err := p.checkAppToken(ctx); err != nil {
		return err
	}
	for _, group := range p.groups {
		// Any other failure may pass, and refuses access while it lasts.
		if _, err := p.members.get(ctx, bare(group)); codeOf(err) == "no_such_subteam" {
			return fmt.Errorf("the workspace %s has no user group %s: copy the group's id from its profile in Slack", p.self.Team, group)
		}
	}
	return nil
}

func (p *Platform) identify(ctx context.Context) error {
	self, err := p.api.AuthTestContext(ctx)
	if err != nil {
		return botToken.unchecked(err)
	}
	p.self = *self
	return nil
}

func (p *Platform) checkAppToken(ctx context.Context) error {
	// Limits are counted per app, so to be limited the token was recognised.
	_, _, err := p.api.StartSocketModeContext(ctx)
	if _, limited := errors.AsType[*slackapi.RateLimitedError](err); err != nil && !limited {
		return appToken.unchecked(err)
	}
	return nil
}

func (p *Platform) grantedScopes() string { return p.self.Header.Get("X-OAuth-Scopes") }

func (p *Platform) checkScopes() error {
	header := p.grantedScopes()
	needed, err := manifestScopes()
	if err != nil || header == "" {
		return err
	}
	if len(p.groups) > 0 {
		needed = append(needed, "usergroups:read")
	}
	granted := strings.Fields(strings.ReplaceAll(header, ",", " "))
	missing := slices.DeleteFunc(needed, func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%s lacks scopes: add %s to the Bot Token Scopes under OAuth & Permissions at https://api.slack.com/apps, and reinstall the app",
		botToken.variable, strings.Join(missing, ", "))
}
