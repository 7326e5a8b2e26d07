package discord

import (
	"strings"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
)

func TestNewChecksTheToken(t *testing.T) {
	w := newWorld(t, fast)
	try := func(token string) error {
		cfg := w.config()
		cfg.Token = token
		_, err := New(t.Context(), cfg)
		return err
	}
	w.check(try(" Bot " + w.Token() + "\n"))
	w.Fail("get-self", 1, discordsim.Fault{Status: 503})
	for _, c := range []struct{ token, want string }{
		{"secret-value", "rejected"}, {"secret\nvalue", "characters"}, {"", "empty"}, {w.Token(), "HTTP 503"},
	} {
		err := try(c.token)
		if err == nil || !strings.Contains(err.Error(), "DISCORD_BOT_TOKEN") || !strings.Contains(err.Error(), c.want) ||
			strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), w.Token()) {
			t.Errorf("New with %q: %v; want the variable, %q and no token", c.token, err, c.want)
		}
	}
}

func TestManifest(t *testing.T) {
	for token, want := range map[string]string{
		"Bot MTIzNDU2Nzg5MDEyMzQ1Njc4OQ.abc.secret": "client_id=1234567890123456789&scope=bot+applications.commands&permissions=309237746688",
		"":           "client_id=APPLICATION_ID&",
		"c2VjcmV0.x": "General Information,",
	} {
		if got := Manifest(token); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("Manifest(%q) lacks %q or shows the token:\n%s", token, want, got)
		}
	}
}

func TestParseID(t *testing.T) {
	type parsed struct {
		Rest string
		Kind gateway.IDKind
	}
	for typed, want := range map[string]parsed{
		"101": {"101", gateway.UserID | gateway.ChannelID}, "0101": {"101", gateway.UserID | gateway.ChannelID},
		"<@101>": {"101", gateway.UserID}, "<@!101>": {"101", gateway.UserID}, "<#5>": {"5", gateway.ChannelID},
		"role:7": {"role:7", gateway.GroupID}, "ROLE:7": {"role:7", gateway.GroupID}, "<@&7>": {"role:7", gateway.GroupID},
		"": {}, "0": {}, "ann": {}, "-1": {}, "role:": {}, "<@101": {}, "1/2": {}, "99999999999999999999999": {},
	} {
		rest, kind, err := ParseID(typed)
		same(t, typed, parsed{rest, kind}, want)
		if (err != nil) != (want == parsed{}) {
			t.Errorf("ParseID(%q) error = %v", typed, err)
		}
	}
}
