package redisstore_test

import (
	"strings"
	"testing"

	"chatbot/sessions"
	"chatbot/sessions/redisstore"
	"chatbot/sessions/redisstore/redistest"
	"chatbot/sessions/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) sessions.Backend {
		b, err := redisstore.Open(t.Context(), redistest.Start(t))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = b.Close() })
		return b
	})
}

func TestOpenNamesTheCauseAndNotThePassword(t *testing.T) {
	good := redistest.Start(t)
	for address, want := range map[string]string{
		strings.Replace(good, redistest.Password, "hunter2", 1):   "WRONGPASS",
		strings.Replace(good, redistest.Password, "hunter2/x", 1): "percent-encoded",
		strings.Replace(good, "redis://", "http://hunter2", 1):    "redis://:password@host",
	} {
		_, err := redisstore.Open(t.Context(), address)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%s) = %v, want %q and no password", address, err, want)
		}
	}
}
