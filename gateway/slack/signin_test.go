package slack_test

import (
	"net/http"
	"strings"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/slack"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
)

func withGroupScope() slacksim.Options {
	return slacksim.Options{Manifest: strings.Replace(slack.Manifest(), `"users:read"`, `"users:read", "usergroups:read"`, 1)}
}

func TestNewNamesTheTokenTheCauseAndTheCure(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		opts  slacksim.Options
		spoil func(*world)
		want  []string
	}{
		"unset":      {spoil: func(w *world) { w.config.AppToken = "" }, want: []string{"SLACK_APP_TOKEN is not set", "connections:write"}},
		"user token": {spoil: func(w *world) { w.config.BotToken = "xoxp-secret" }, want: []string{"SLACK_BOT_TOKEN", "xoxb-", "OAuth & Permissions"}},
		"line break": {spoil: func(w *world) { w.config.AppToken += "\n" }, want: []string{"SLACK_APP_TOKEN", "line break"}},
		"swapped": {
			spoil: func(w *world) { w.config.BotToken, w.config.AppToken = slacksim.AppToken, slacksim.BotToken },
			want:  []string{"swapped"},
		},
		"wrong":       {spoil: func(w *world) { w.config.BotToken += "x" }, want: []string{"SLACK_BOT_TOKEN", "invalid_auth"}},
		"bot revoked": {spoil: func(w *world) { w.Revoke(slacksim.BotToken) }, want: []string{"SLACK_BOT_TOKEN has been revoked"}},
		"app revoked": {spoil: func(w *world) { w.Revoke(slacksim.AppToken) }, want: []string{"SLACK_APP_TOKEN has been revoked"}},
		"scopes": {
			opts:  slacksim.Options{Manifest: strings.NewReplacer(`"chat:write",`, "", `"im:read",`, "").Replace(slack.Manifest())},
			spoil: func(*world) {},
			want:  []string{"SLACK_BOT_TOKEN", "add chat:write, im:read to", "reinstall"},
		},
		"group scope": {spoil: func(w *world) { w.config.Groups = []ids.Group{w.AddGroup()} }, want: []string{"add usergroups:read to"}},
		"no such group": {
			opts: withGroupScope(), spoil: func(w *world) { w.config.Groups = []ids.Group{"slack:S404"} }, want: []string{"no user group slack:S404"},
		},
		"outage": {
			spoil: func(w *world) { w.Fail(slacksim.Fault{Match: on("auth.test"), Status: http.StatusBadGateway}) },
			want:  []string{"could not check SLACK_BOT_TOKEN", "502"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.opts)
			c.spoil(w)
			_, err := slack.New(t.Context(), w.config)
			says(t, err, c.want...)
		})
	}
}

func TestNewSurvivesTheLimitOnConnecting(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{})
	w.Fail(slacksim.Fault{Match: on("apps.connections.open"), Status: http.StatusTooManyRequests})
	w.config.Groups = []ids.Group{"discord:role:7"} // needs no scope of Slack's
	equal(t, "name", w.signIn().platform.Name(), "slack")
}

func TestParseID(t *testing.T) {
	t.Parallel()
	type parsed struct {
		ID   string
		Kind gateway.IDKind
	}
	for typed, want := range map[string]parsed{
		"U123": {"U123", gateway.UserID}, " w0a1 ": {"W0A1", gateway.UserID}, "B7": {"B7", gateway.UserID},
		"<@U1>": {"U1", gateway.UserID}, "<@u1|ada>": {"U1", gateway.UserID}, "UABCDEFGH": {"UABCDEFGH", gateway.UserID},
		"c01": {"C01", gateway.ChannelID}, "<#C1|dev>": {"C1", gateway.ChannelID}, "G2": {"G2", gateway.ChannelID},
		"<!subteam^S1>": {"S1", gateway.GroupID}, "<!subteam^S1|@ops>": {"S1", gateway.GroupID},
		"": {}, "U": {}, "bob": {}, "sebastian": {}, "@ursula": {}, "#dev": {}, "T123": {}, "U1 U2": {}, "U1:2": {}, "<@>": {}, "123": {},
	} {
		id, kind, err := slack.ParseID(typed)
		equal(t, typed, parsed{id, kind}, want)
		if want.ID == "" {
			says(t, err, "is not a Slack id", "Copy member ID")
		}
	}
}
