package redisstore_test

import (
	"strings"
	"testing"

	"chatbot/sessions/redisstore"
	"chatbot/sessions/redisstore/redistest"
)

func finds(t *testing.T, url string, want ...string) {
	t.Helper()
	found := redisstore.Check(t.Context(), url).String()
	for _, text := range want {
		if !strings.Contains(found, text) || strings.Contains(found, "test-password") {
			t.Errorf("want %q and no password in:\n%s", text, found)
		}
	}
}

func TestCheckFailsARedisThatIsOpenOrForgets(t *testing.T) {
	t.Parallel()
	server := redistest.NewServer(t, redistest.Options{Durable: true})
	asUser := "redis://" + redistest.User + ":" + redistest.UserPassword + "@" + server.Addr()
	finds(t, server.URL(), "✓ it asks for a password", "✓ it logs its writes", "✓ it evicts nothing")
	finds(t, asUser, "✓ it asks for a password", "! cannot read its settings")
	finds(t, "redis://"+server.Addr(), "✗ REDIS_URL")

	server.Do("CONFIG", "SET", "appendonly", "no")
	server.Do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	finds(t, server.URL(), "✗ a restart of Redis loses", `! its policy "allkeys-lru"`)
	server.Do("CONFIG", "SET", "maxmemory", "100mb")
	finds(t, server.URL(), `✗ its policy "allkeys-lru"`)
	if keys := server.Do("DBSIZE"); keys != "0" {
		t.Errorf("%s keys were written", keys)
	}

	server.Do("ACL", "SETUSER", "default", "nopass")
	finds(t, "redis://"+server.Addr(), "✗ "+server.Addr()+" asks for no password")
	finds(t, asUser, "✗ "+server.Addr()+" asks for no password")
}

func TestCheckFindsTheMaster(t *testing.T) {
	t.Parallel()
	t.Run("sentinel", func(t *testing.T) {
		t.Parallel()
		finds(t, redistest.NewSentinel(t, redistest.Options{}).URL(), "✓ it asks for a password", "! only its replicas", "✓ it evicts nothing")
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		finds(t, redistest.NewCluster(t, redistest.Options{}).URL(), "✓ it asks for a password", "✓ it evicts nothing")
	})
}
