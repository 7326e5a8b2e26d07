package discord

import (
	"strings"
	"testing"

	"chatbot/gateway/discord/discordsim"
	"chatbot/internal/checkup"
	"chatbot/internal/ids"
)

func (w *world) finds(cfg Config, listed checkup.Listed, want ...string) {
	w.t.Helper()
	found := Check(w.t.Context(), cfg, listed).String()
	for _, text := range want {
		if !strings.Contains(found, text) {
			w.t.Errorf("no %q in:\n%s", text, found)
		}
	}
}

func TestCheckTriesAllThatIsListed(t *testing.T) {
	w := newWorld(t, fast)
	hidden, mute := w.AddChannel("hidden"), w.AddChannel("mute")
	w.Deny(hidden, discordsim.View)
	w.Deny(mute, discordsim.StartThreads)
	w.finds(w.config(), checkup.Listed{
		Users: []ids.User{w.ann, ids.User(w.general)}, Groups: []ids.Group{w.AddRole("staff"), "discord:role:404"},
		Channels: []ids.Channel{w.general, hidden, mute, "discord:404"},
	}, "✓ Message Content Intent", "with every permission", "is Ann", "✗ cannot look up the person "+string(w.general), "is the role staff",
		"has the role discord:role:404", "✓ the bot can work in #general", "✗ the bot cannot see the channel "+string(hidden),
		"the bot lacks Create Public Threads:", "✗ there is no channel discord:404")
	if identifies, _ := w.Handshakes(); identifies > 0 {
		t.Error("a session was started")
	}
}

func TestCheckReadsThePortalsSwitches(t *testing.T) {
	w := newWorld(t, discordsim.Options{NoMessageContent: true, PublicBot: true, Uninvited: true, InteractionsURL: "https://example.test"})
	w.finds(w.config(), checkup.Listed{}, "✗ Message Content Intent is off", "! anyone can invite", "✗ clicks and commands",
		"✗ the bot is in no server: invite it with https://discord.com/oauth2/authorize?client_id=")
}

func TestASlackTokenIsNotShownToDiscord(t *testing.T) {
	w := newWorld(t, fast)
	cfg := w.config()
	cfg.Token = "xoxb-secret"
	w.finds(cfg, checkup.Listed{}, "holds a Slack token")
	if calls := w.Calls(); len(calls) > 0 {
		t.Errorf("calls: %v", calls)
	}
}
