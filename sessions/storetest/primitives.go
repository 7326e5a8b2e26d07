package storetest

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

const brief = 50 * time.Millisecond

func swap(thread ids.Thread, expect, next string) *sessions.Swap {
	return &sessions.Swap{Thread: thread, Expect: expect, Next: sessions.Record{Version: next, Data: []byte("data \x00\xff " + next)}, TTL: time.Hour}
}

func entry(log, data string) sessions.Entry {
	return sessions.Entry{Log: log, Data: []byte(data), Keep: time.Hour, Max: 100}
}

// readAll reads a log two entries at a time.
func readAll(t *testing.T, b sessions.Backend, r sessions.Range) (all []string) {
	r.Limit = 2
	for {
		page := must(b.Read(t.Context(), r))
		if len(page) == 0 {
			return all
		}
		for _, logged := range page {
			all, r.Past = append(all, string(logged.Data)), logged.At
		}
	}
}

func testSwap(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	equal(t, "missing record", must(b.Load(ctx, "x:1")), sessions.Record{})
	first := sessions.Write{Swap: swap("x:1", "", "v1"), Absent: []string{"k"}, Counts: []sessions.Count{{Key: "k", Add: 1, TTL: time.Hour}}}
	check(b.Write(ctx, first))
	equal(t, "the same write again", b.Write(ctx, first), nil)
	equal(t, "count after the repeat", must(b.Get(ctx, "k")), "1")
	equal(t, "second creation", b.Write(ctx, sessions.Write{Swap: swap("x:1", "", "v2")}), sessions.ErrConflict)
	check(b.Write(ctx, sessions.Write{Swap: swap("x:1", "v1", "v2")}))
	equal(t, "stale write", b.Write(ctx, sessions.Write{Swap: swap("x:1", "v1", "v3")}), sessions.ErrConflict)
	equal(t, "record", must(b.Load(ctx, "x:1")), swap("x:1", "v1", "v2").Next)
}

func testAllOrNothing(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	check(b.Write(ctx, sessions.Write{
		Values: []sessions.Value{{Key: "taken", Data: "1", TTL: time.Hour}},
		Counts: []sessions.Count{{Key: "n", Add: 2, Max: 2, TTL: time.Hour}},
	}))
	over := []sessions.Count{{Key: "n", Add: 1, Max: 2, TTL: time.Hour}}
	for want, w := range map[error]sessions.Write{
		sessions.ErrConflict:  {Swap: swap("x:1", "other", "v1"), Absent: []string{"taken"}, Counts: over},
		sessions.ErrDuplicate: {Swap: swap("x:1", "", "v1"), Absent: []string{"free", "taken"}, Counts: over},
		sessions.ErrOverLimit: {Swap: swap("x:1", "", "v1"), Counts: over},
	} {
		w.Values, w.Entries = []sessions.Value{{Key: "v", Data: "1", TTL: time.Hour}}, []sessions.Entry{entry("log", "e")}
		equal(t, "error", b.Write(ctx, w), want)
	}
	equal(t, "record", must(b.Load(ctx, "x:1")), sessions.Record{})
	equal(t, "value", must(b.Get(ctx, "v")), "")
	equal(t, "count", must(b.Get(ctx, "n")), "2")
	equal(t, "log", readAll(t, b, sessions.Range{Log: "log"}), nil)

	check(b.Write(ctx, sessions.Write{Values: []sessions.Value{{Key: "taken"}}}))
	equal(t, "write after a deletion", b.Write(ctx, sessions.Write{Absent: []string{"taken"}}), nil)
}

func testWorkMark(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	busy := swap("x:busy", "", "v1")
	busy.Working = true
	check(b.Write(ctx, sessions.Write{Swap: busy}))
	check(b.Write(ctx, sessions.Write{Swap: swap("x:idle", "", "v1")}))
	equal(t, "working", must(b.Threads(ctx, true)), []ids.Thread{"x:busy"})
	equal(t, "all", slices.Sorted(slices.Values(must(b.Threads(ctx, false)))), []ids.Thread{"x:busy", "x:idle"})
	check(b.Write(ctx, sessions.Write{Swap: swap("x:busy", "v1", "v2")}))
	equal(t, "working afterwards", must(b.Threads(ctx, true)), nil)
}

func testLatest(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	for id, ttl := range map[ids.Thread]time.Duration{"x:a": 2 * time.Hour, "x:b": 3 * time.Hour, "x:c": time.Hour, "x:busy": time.Minute} {
		s := swap(id, "", "v1")
		s.TTL, s.Working = ttl, id == "x:busy"
		check(b.Write(ctx, sessions.Write{Swap: s, Values: []sessions.Value{{Key: string(id), Data: "1", TTL: ttl}}}))
	}
	equal(t, "some", must(b.Latest(ctx, 3)), []ids.Thread{"x:busy", "x:b", "x:a"})
	equal(t, "all", must(b.Latest(ctx, 9)), []ids.Thread{"x:busy", "x:b", "x:a", "x:c"})
}

func testExpiry(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	wasIdle, busy, idle := swap("x:busy", "", "v1"), swap("x:busy", "v1", "v2"), swap("x:idle", "", "v1")
	wasIdle.TTL, busy.TTL, busy.Working, idle.TTL = 20*brief, brief, true, 21*brief
	check(b.Write(ctx, sessions.Write{Swap: wasIdle, Values: []sessions.Value{{Key: "renewed", Data: "1", TTL: brief}}}))
	check(b.Write(ctx, sessions.Write{Swap: busy, Values: []sessions.Value{{Key: "renewed", Data: "2", TTL: time.Hour}}}))
	check(b.Write(ctx, sessions.Write{
		Swap:    idle,
		Values:  []sessions.Value{{Key: "value", Data: "1", TTL: brief}},
		Counts:  []sessions.Count{{Key: "count", Add: 1, TTL: brief}},
		Entries: []sessions.Entry{{Log: "log", Data: []byte("e"), Keep: brief, Max: 9}},
	}))
	eventually(t, "the idle record expires", func() bool {
		return must(b.Load(ctx, "x:idle")).Version == "" && len(must(b.Threads(ctx, false))) < 2
	})
	check(b.Write(ctx, sessions.Write{Absent: []string{"value", "count"}}))
	equal(t, "log", readAll(t, b, sessions.Range{Log: "log"}), nil)
	equal(t, "renewed value", must(b.Get(ctx, "renewed")), "2")
	equal(t, "record with work", must(b.Load(ctx, "x:busy")), busy.Next)
	equal(t, "threads", must(b.Threads(ctx, false)), []ids.Thread{"x:busy"})
}

func testLogs(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	check(b.Write(ctx, sessions.Write{Entries: []sessions.Entry{entry("a", "1"), entry("b", "other"), entry("a", "2"), entry("a", "3")}}))
	check(b.Write(ctx, sessions.Write{Entries: []sessions.Entry{entry("a", "4"), entry("a", "5")}}))
	equal(t, "forwards", readAll(t, b, sessions.Range{Log: "a"}), []string{"1", "2", "3", "4", "5"})
	equal(t, "backwards", readAll(t, b, sessions.Range{Log: "a", Backwards: true}), []string{"5", "4", "3", "2", "1"})
	future := sessions.Position{Millis: uint64(time.Now().Add(time.Hour).UnixMilli())}
	equal(t, "after the end", readAll(t, b, sessions.Range{Log: "a", Past: future}), nil)
	equal(t, "back from after the end", len(readAll(t, b, sessions.Range{Log: "a", Past: future, Backwards: true})), 5)

	check(b.Write(ctx, sessions.Write{EraseLogs: []string{"a", "missing"}, Entries: []sessions.Entry{entry("a", "fresh")}}))
	equal(t, "erased", readAll(t, b, sessions.Range{Log: "a"}), []string{"fresh"})
	equal(t, "its neighbour", readAll(t, b, sessions.Range{Log: "b"}), []string{"other"})
}

func testLogBounds(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	for i := range 5 {
		check(b.Write(ctx, sessions.Write{Entries: []sessions.Entry{{Log: "few", Data: []byte(strconv.Itoa(i)), Keep: time.Hour, Max: 3}}}))
	}
	equal(t, "bounded in number", readAll(t, b, sessions.Range{Log: "few"}), []string{"2", "3", "4"})

	check(b.Write(ctx, sessions.Write{Entries: []sessions.Entry{entry("young", "old")}}))
	eventually(t, "the old entry is dropped from a log in use", func() bool {
		check(b.Write(ctx, sessions.Write{Entries: []sessions.Entry{{Log: "young", Data: []byte("new"), Keep: 4 * brief, Max: 1 << 20}}}))
		return !slices.Contains(readAll(t, b, sessions.Range{Log: "young"}), "old")
	})
}

func testBuckets(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	hours := func(buckets ...sessions.Bucket) float64 {
		return must(b.Take(ctx, buckets)).Round(time.Hour).Hours()
	}
	wide := sessions.Bucket{Key: "wide", Every: time.Hour, Burst: 3}
	narrow := sessions.Bucket{Key: "narrow", Every: 5 * time.Hour, Burst: 1}
	polite := wide
	polite.Spare = 1
	equal(t, "both full", hours(wide, narrow), 0)
	equal(t, "one empty", hours(wide, narrow), 5)
	equal(t, "the refusal took nothing", hours(polite), 0)
	equal(t, "the reserve is left", hours(polite), 1)
	equal(t, "for others", hours(wide), 0)
	equal(t, "now empty", hours(wide), 1)

	paused := sessions.Bucket{Key: "paused", Every: time.Hour, Burst: 10}
	check(b.Pause(ctx, paused, 3*time.Hour))
	check(b.Pause(ctx, paused, 2*time.Hour))
	equal(t, "the longer pause holds", hours(paused), 3)

	quick := sessions.Bucket{Key: "quick", Every: brief, Burst: 1}
	check(b.Pause(ctx, quick, brief))
	eventually(t, "a token is earned", func() bool { return must(b.Take(ctx, []sessions.Bucket{quick})) == 0 })
}

func testWakeups(t *testing.T, b sessions.Backend) {
	ctx, stop := context.WithCancel(t.Context())
	woken, done := make(chan ids.Thread, 10_000), make(chan error)
	go func() { done <- b.Wakeups(ctx, func(id ids.Thread) { woken <- id }) }()
	version := ""
	eventually(t, "a wake-up arrives", func() bool {
		next := sessions.NewID()
		quiet, loud := swap("x:quiet", version, next), swap("x:loud", version, next)
		loud.Wake, version = true, next
		check(b.Write(ctx, sessions.Write{Swap: quiet}))
		check(b.Write(ctx, sessions.Write{Swap: loud}))
		return len(woken) > 1
	})
	stop()
	check(<-done)
	close(woken)
	for id := range woken {
		equal(t, "woken thread", id, "x:loud")
	}
}
