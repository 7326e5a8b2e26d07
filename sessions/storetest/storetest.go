// Package storetest is the conformance suite of [sessions.Backend].
package storetest

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"chatbot/sessions"
)

// Run tests a kind of backend: first its primitives, then a store on top of it.
// Open returns an empty one that is closed with the test.
func Run(t *testing.T, open func(*testing.T) sessions.Backend) {
	for name, test := range map[string]func(*testing.T, sessions.Backend){
		"swap":                      testSwap,
		"all or nothing":            testAllOrNothing,
		"latest threads":            testLatest,
		"work mark":                 testWorkMark,
		"expiry":                    testExpiry,
		"logs":                      testLogs,
		"log bounds":                testLogBounds,
		"buckets":                   testBuckets,
		"wake-ups":                  testWakeups,
		"one turn per message":      testOneTurnPerMessage,
		"no update is lost":         testNoLostUpdate,
		"one owner":                 testOneOwner,
		"restart takes back":        testRestart,
		"work that races a release": testWorkRacingRelease,
		"forget":                    testForget,
		"usage":                     testUsage,
		"format 1":                  testFormat1,
		"newer format":              testNewerFormat,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// must fails the test, by panicking, when a call that has no reason to fail does.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateErrors(), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// eventually polls, since a backend does not announce that something has expired.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(10 * time.Second)
	for tick := time.Tick(5 * time.Millisecond); !holds(); <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
