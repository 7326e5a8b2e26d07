package slack_test

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"chatbot/gateway/slack"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/checkup"
	"chatbot/internal/ids"
)

func finds(t *testing.T, found checkup.Findings, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(found.String(), text) {
			t.Errorf("no %q in:\n%s", text, found)
		}
	}
}

func TestCheckFindsEveryFaultAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{Manifest: strings.Replace(slack.Manifest(), `"files:write",`, "", 1)})
	w.config.BotToken, w.config.AppToken = w.config.AppToken, w.config.BotToken
	old := w.AddChannel("old")
	w.Archive(old)
	closed := w.AddChannelWith("closed", slacksim.ChannelOptions{Private: true, WithoutBot: true})
	finds(t, slack.Check(t.Context(), w.config, checkup.Listed{
		Users: []ids.User{w.ada, "slack:U404"}, Groups: []ids.Group{w.AddGroup()},
		Channels: []ids.Channel{w.dev, old, closed, w.AddChannelWith("open", slacksim.ChannelOptions{WithoutBot: true})},
	}), "✗ SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped", "✓ SLACK_APP_TOKEN", "add files:write, usergroups:read to", "is Ada",
		"✗ cannot look up slack:U404", "✗ cannot look up the group", "✓ the bot is in #dev", "✗ #old", "✗ "+string(closed), "✗ the bot is not in #open")
	equal(t, "sockets", w.Sockets(), 0)
}

func TestCheckSaysWhereTheBotIs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{})
	w.AddChannelWith("open", slacksim.ChannelOptions{WithoutBot: true})
	finds(t, slack.Check(t.Context(), w.config, checkup.Listed{}), "✓ it has every scope", "✓ the bot is in #dev\n")
	w.Archive(w.dev)
	finds(t, slack.Check(t.Context(), w.config, checkup.Listed{}), "! the bot is in no channel")
}

func TestTheGuidesLinkHoldsTheManifest(t *testing.T) {
	link, err := url.Parse(regexp.MustCompile(`https://\S+`).FindString(slack.Guide()))
	check(t, err)
	var got, want any
	check(t, json.Unmarshal([]byte(link.Query().Get("manifest_json")), &got))
	check(t, json.Unmarshal([]byte(slack.Manifest()), &want))
	equal(t, "the manifest", got, want)
}
