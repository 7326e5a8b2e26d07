package access

import (
	"fmt"
	"testing"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

func TestRights(t *testing.T) {
	me, team := List{Users: []ids.User{"x:me"}}, List{Groups: []ids.Group{"x:team"}}
	here := []ids.Channel{"x:here"}
	inTeam := gateway.Standing{Groups: team.Groups}
	for name, c := range map[string]struct {
		policy   Policy
		standing gateway.Standing
		bot      bool
		want     string // refusal, approvable, settles their own, settles another's
	}{
		"nobody is listed":             {want: "not listed false false false"},
		"a user":                       {policy: Policy{Users: me}, want: " true true false"},
		"a guest, by id":               {policy: Policy{Users: me}, standing: gateway.Standing{Guest: true}, want: " true true false"},
		"an outsider, by group":        {policy: Policy{Admins: team, Channels: here}, standing: gateway.Standing{External: true, Groups: team.Groups}, want: "not listed false false false"},
		"a bot, by id":                 {policy: Policy{Admins: me}, bot: true, want: " false false false"},
		"a bot, by channel":            {policy: Policy{Channels: here}, bot: true, want: "not listed false false false"},
		"an approver only":             {policy: Policy{Approvers: team}, standing: inTeam, want: "not listed true true true"},
		"approvers on another service": {policy: Policy{Users: me, Approvers: List{Users: []ids.User{"y:boss"}}}, want: " false false false"},
		"an admin in a shared channel": {policy: Policy{Admins: me}, standing: gateway.Standing{SharedChannel: true}, want: "shared channel not listed false false false"},
	} {
		r := c.policy.Rights(gateway.Origin{From: gateway.Person{ID: "x:me", Bot: c.bot}, Channel: "x:here"}, c.standing)
		if got := fmt.Sprintf("%s %t %t %t", r.Refusal, r.Approvable, r.MaySettle("x:me"), r.MaySettle("x:other")); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnAdminOnAnotherPlatformPublishesNothing(t *testing.T) {
	p := Policy{Channels: []ids.Channel{"x:here"}, Admins: List{Users: []ids.User{"y:boss"}}}
	r := p.Rights(gateway.Origin{From: gateway.Person{ID: "x:me"}, Channel: "x:here"}, gateway.Standing{})
	if got := p.Publishers(r, false); !got.Empty() {
		t.Errorf("got %v", got)
	}
}

func TestReposIn(t *testing.T) {
	p := Policy{Repos: map[string][]ids.Channel{"free": nil, "a": {"x:1", "x:2"}, "b": {"x:2"}}}
	for channel, want := range map[ids.Channel]string{"x:1": "[a free] a", "x:2": "[a b free] ", "x:dm": "[free] free"} {
		if usable, byDefault := p.ReposIn(channel); fmt.Sprint(usable, " ", byDefault) != want {
			t.Errorf("%s: got %v %s, want %s", channel, usable, byDefault, want)
		}
	}
}
