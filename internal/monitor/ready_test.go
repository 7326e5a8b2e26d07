package monitor

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

type socket struct {
	gateway.Platform
	presence gateway.Presence
}

func (s *socket) Offline() time.Duration { return s.presence.Offline() }

func TestOnlyALastingOutageIsAFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quit, drain := context.WithCancel(t.Context())
		slack := &socket{}
		var r *readiness
		expect := func(when, want string) {
			t.Helper()
			if got := strings.Join(r.faults(), "; "); got != want {
				t.Errorf("%s: got %q, want %q", when, got, want)
			}
		}
		expect("before there is a replica", "starting")
		r = &readiness{quit: quit, leased: func() bool { return true }, platforms: map[ids.Platform]gateway.Platform{"slack": slack}}
		slack.presence.Set(false)
		expect("before the first socket", "slack: not connected")
		slack.presence.Set(true)
		time.Sleep(time.Hour)
		expect("connected", "")
		slack.presence.Set(false)
		time.Sleep(reconnectGrace)
		expect("reconnecting", "")
		slack.presence.Set(false)
		time.Sleep(time.Second)
		expect("after another failed attempt", "slack: not connected")
		slack.presence.Set(true)
		expect("back", "")
		drain()
		expect("after SIGTERM", "draining")
	})
}
