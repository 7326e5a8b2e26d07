package redisstore_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"chatbot/internal/ids"
	"chatbot/sessions"
	"chatbot/sessions/redisstore"
	"chatbot/sessions/redisstore/redistest"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for tick := time.Tick(20 * time.Millisecond); !holds(); <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// client is a backend that listens for wake-ups.
type client struct {
	*redisstore.Backend
	t     *testing.T
	woken sync.Map
}

func newClient(t *testing.T, url string) *client {
	c := &client{Backend: open(t, url), t: t}
	var listening sync.WaitGroup
	listening.Go(func() { _ = c.Wakeups(t.Context(), func(id ids.Thread) { c.woken.Store(id, true) }) })
	t.Cleanup(listening.Wait)
	return c
}

func (c *client) write(id ids.Thread) error {
	record, err := c.Load(c.t.Context(), id)
	if err != nil {
		return err
	}
	return c.Write(c.t.Context(), sessions.Write{Swap: &sessions.Swap{
		Thread: id, Expect: record.Version, Next: sessions.Record{Version: sessions.NewID()}, Working: true, Wake: true,
	}})
}

// works waits until a write to a thread succeeds and wakes the client.
func (c *client) works(id ids.Thread) {
	c.t.Helper()
	eventually(c.t, "a write wakes "+string(id), func() bool {
		_, woken := c.woken.Load(id)
		return c.write(id) == nil && woken
	})
}

func (c *client) has(id ids.Thread) {
	c.t.Helper()
	if record, err := c.Load(c.t.Context(), id); record.Version == "" {
		c.t.Errorf("%s is lost: %v", id, err)
	}
}

// fails checks that a write gives up by itself, though its context has no deadline.
func (c *client) fails() {
	c.t.Helper()
	if c.write("x:refused") == nil {
		c.t.Error("a write succeeded with Redis out of reach")
	}
}

func TestRecoversFromARestartAndACut(t *testing.T) {
	t.Parallel()
	server := redistest.NewServer(t, redistest.Options{Durable: true, TLS: secure.TLS})
	relay := server.Relay()
	c := newClient(t, relay.URL())
	c.works("x:first")
	server.Kill()
	c.fails()
	server.Restart()
	c.works("x:restarted")
	relay.Cut()
	c.fails()
	relay.Heal()
	c.works("x:healed")
	c.has("x:first")
}

func TestFollowsSentinelFailovers(t *testing.T) {
	t.Parallel()
	set := redistest.NewSentinel(t, redistest.Options{Durable: true})
	relay := set.Relay()
	c := newClient(t, relay.URL())
	c.works("x:first")
	set.Failover()
	c.works("x:second")
	relay.Cut()
	c.fails()
	set.Failover()
	relay.Heal()
	c.works("x:third")
	c.has("x:first")
	c.has("x:second")

	set.Watcher.Kill()
	set.Master.Restart()
	c.works("x:unwatched")
}

func TestLeavesAReplacedMasterThatStillTakesWrites(t *testing.T) {
	t.Parallel()
	set := redistest.NewSentinel(t, redistest.Options{})
	silent := set.Watcher.Relay() // the URL's first sentinel
	silent.Cut()
	_, silentAddr, _ := strings.Cut(silent.URL(), "@")
	c := newClient(t, strings.Replace(set.URL(), "@", "@"+silentAddr+",", 1))
	c.works("x:first")
	set.Promote()
	eventually(t, "writes reach the new master", func() bool {
		return c.write("x:second") == nil && set.Master.Do("EXISTS", "{chatbot}:thread:x:second") == "1"
	})
	c.works("x:third")
	if role := set.Replica.Do("ROLE"); !strings.Contains(role, "master") {
		t.Errorf("the client left the old master only once that was %s", role)
	}

	// A sentinel that knows of no failover is outvoted by one that does.
	stale := redistest.NewSentinel(t, redistest.Options{})
	late := newClient(t, strings.Replace(set.URL(), "@", "@"+stale.Watcher.Addr()+",", 1))
	late.has("x:third")
}

func TestFollowsAClusterFailover(t *testing.T) {
	t.Parallel()
	cluster := redistest.NewCluster(t, redistest.Options{})
	c := newClient(t, cluster.URL())
	c.works("x:first")
	cluster.Failover()
	c.works("x:second")
	c.has("x:first")
}

func TestAWriteWhoseReplyIsLostIsAppliedOnce(t *testing.T) {
	t.Parallel()
	ctx, relay := t.Context(), redistest.NewServer(t, redistest.Options{}).Relay()
	b := open(t, relay.URL())
	check(t, b.Write(ctx, sessions.Write{})) // the server learns the script
	relay.LoseReply()
	check(t, b.Write(ctx, sessions.Write{
		Absent:  []string{"once"},
		Values:  []sessions.Value{{Key: "once", Data: "1", TTL: time.Hour}},
		Counts:  []sessions.Count{{Key: "n", Add: 1, TTL: time.Hour}},
		Entries: []sessions.Entry{{Log: "log", Data: []byte("e"), Keep: time.Hour, Max: 9}},
	}))
	n, _ := b.Get(ctx, "n")
	if entries, _ := b.Read(ctx, sessions.Range{Log: "log", Limit: 9}); n != "1" || len(entries) != 1 {
		t.Errorf("the count is %q and the log has %d entries, want 1 of each", n, len(entries))
	}

	// Its wake-up makes it likely that the owner writes before a swap is repeated.
	swap := func(expect, next string) sessions.Write {
		return sessions.Write{Swap: &sessions.Swap{Thread: "x:1", Expect: expect, Next: sessions.Record{Version: next}, Working: true}}
	}
	for _, w := range []sessions.Write{swap("", "v1"), swap("v1", "v2"), swap("", "v1")} {
		check(t, b.Write(ctx, w))
	}
	if record, _ := b.Load(ctx, "x:1"); record.Version != "v2" {
		t.Errorf("the record has version %q after the repeat, want v2", record.Version)
	}
}

func TestAFullServerTakesNoPartOfAWrite(t *testing.T) {
	t.Parallel()
	server := redistest.NewServer(t, redistest.Options{})
	c := newClient(t, server.URL())
	server.Do("CONFIG", "SET", "maxmemory", 1)
	if err := c.write("x:1"); err == nil || !strings.Contains(err.Error(), "OOM") || server.Do("DBSIZE") != "0" {
		t.Errorf("got %v and %s keys, want OOM and none", err, server.Do("DBSIZE"))
	}
	server.Do("CONFIG", "SET", "maxmemory", 0)
	c.works("x:1")
}
