// Package redistest starts Redis for one test: a server, a master and replica
// under sentinels, or a cluster, and relays through which a client can be cut off.
//
// All but [Start] need a real redis-server. Without one they skip the test, except
// in CI, where that is a failure.
package redistest

import (
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// What every server asks for. User has a password of its own and only the rights
// that a gateway needs.
const (
	Password         = "redis-test-password"
	User             = "chatbot"
	UserPassword     = "acl-test-password"
	SentinelPassword = "sentinel-test-password"
)

const program = "redis-server"

// Options say what kind of servers to start.
type Options struct {
	// Durable servers sync each write to disk, and have it again after a restart.
	Durable bool
	// TLS servers show [Certificate].
	TLS bool
}

func (o Options) scheme() string {
	if o.TLS {
		return "rediss"
	}
	return "redis"
}

func (o Options) url(address string) string { return o.scheme() + "://:" + Password + "@" + address }

// Start returns the URL of a new server, for which miniredis may stand in.
func Start(t testing.TB) string {
	t.Helper()
	if !installed(t) {
		return Options{}.url(imitate(t))
	}
	return NewServer(t, Options{}).URL()
}

func installed(t testing.TB) bool {
	t.Helper()
	_, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal("CI needs a real redis-server: ", err)
	}
	return err == nil
}

// await polls, since Redis announces few of its changes.
func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for tick := time.Tick(20 * time.Millisecond); !holds(); <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// imitate starts miniredis, and runs its clock so that keys expire.
func imitate(t testing.TB) string {
	server := miniredis.RunT(t)
	server.RequireAuth(Password)
	var clock sync.WaitGroup
	clock.Go(func() {
		for last := time.Now(); ; {
			select {
			case now := <-time.After(10 * time.Millisecond):
				server.FastForward(now.Sub(last))
				last = now
			case <-t.Context().Done():
				return
			}
		}
	})
	t.Cleanup(clock.Wait)
	return server.Addr()
}
