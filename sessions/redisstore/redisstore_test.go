package redisstore_test

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"chatbot/sessions"
	"chatbot/sessions/redisstore"
	"chatbot/sessions/redisstore/redistest"
	"chatbot/sessions/storetest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "24") // these tests mostly wait
	roots, err := os.CreateTemp("", "roots")
	if err == nil {
		_, err = roots.WriteString(redistest.Certificate())
	}
	if err != nil {
		log.Fatal(err)
	}
	_ = os.Setenv("SSL_CERT_FILE", roots.Name())
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.Remove(roots.Name())
		os.Exit(code)
	}))
}

// secure asks for TLS where SSL_CERT_FILE holds.
var secure = redistest.Options{TLS: runtime.GOOS == "linux"}

func open(t *testing.T, url string) *redisstore.Backend {
	t.Helper()
	b, err := redisstore.Open(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) sessions.Backend { return open(t, redistest.Start(t)) })
}

func TestConformanceOverTLSAsAnACLUser(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (url string, master *redistest.Server){
		"single": func(t *testing.T) (string, *redistest.Server) {
			s := redistest.NewServer(t, secure)
			return s.URL() + "/3", s
		},
		"sentinel": func(t *testing.T) (string, *redistest.Server) {
			s := redistest.NewSentinel(t, secure)
			s.Watcher.Do("ACL", "SETUSER", "looker", "on", ">a+b/c", "+sentinel|master", "+sentinel|get-master-addr-by-name")
			return strings.Replace(s.URL(), redistest.SentinelPassword, "a+b%2Fc&sentinel_username=looker", 1), s.Master
		},
		"cluster": func(t *testing.T) (string, *redistest.Server) {
			c := redistest.NewCluster(t, secure)
			t.Cleanup(func() { // redirections would hide that the nodes' addresses were misread
				if stats := c.Endpoint.Do("INFO", "errorstats"); strings.Contains(stats, "MOVED") {
					t.Errorf("commands went to the wrong node: %s", stats)
				}
			})
			return c.URL(), c.Master
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, master := start(t)
			url = strings.Replace(url, ":"+redistest.Password, redistest.User+":"+redistest.UserPassword, 1)
			var turns sync.Mutex // the suite's tests share the servers
			storetest.Run(t, func(t *testing.T) sessions.Backend {
				turns.Lock()
				t.Cleanup(turns.Unlock)
				master.Do("FLUSHALL")
				return open(t, url)
			})
		})
	}
}

func TestOpenNamesTheCauseAndNoPassword(t *testing.T) {
	t.Parallel()
	set, gone := redistest.NewSentinel(t, redistest.Options{}), redistest.NewServer(t, redistest.Options{})
	encrypted := redistest.NewServer(t, redistest.Options{TLS: true})
	gone.Kill()
	set.Master.Do("ACL", "SETUSER", "deaf", "on", ">hunter2", "~*", "resetchannels", "+@all")
	single := set.Master.URL()
	for want, url := range map[string]string{
		"WRONGPASS":          strings.Replace(single, redistest.Password, "hunter2", 1),
		"NOAUTH":             "redis://" + set.Master.Addr(),
		"channel":            "redis://deaf:hunter2@" + set.Master.Addr(),
		"DB index":           single + "/99",
		"connection refused": gone.URL(),
		"certificate":        strings.Replace(encrypted.URL(), "127.0.0.1", "localhost", 1),
		"rediss://":          strings.Replace(encrypted.URL(), "rediss", "redis", 1),
		"TLS handshake":      strings.Replace(single, "redis", "rediss", 1),
		"read-only replica":  set.Replica.URL(),
		"several hosts":      single + "," + set.Replica.Addr(),
		"it is a sentinel":   fmt.Sprintf("redis://:%s@%s", redistest.SentinelPassword, set.Watcher.Addr()),
		"sentinel_password":  strings.Replace(set.URL(), redistest.SentinelPassword, "hunter2", 1),
		"No such master":     strings.Replace(set.URL(), "/main", "/other", 1),
		set.Master.Addr():    strings.Replace(set.URL(), redistest.Password, "hunter2", 1),
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			_, err := redisstore.Open(t.Context(), url)
			if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") || strings.Contains(text, "test-password") {
				t.Errorf("Open(%s) = %v, want %q and no password", url, err, want)
			}
		})
	}
}
