package sessions_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"chatbot/internal/ids"
	"chatbot/sessions"
	"chatbot/sessions/boltstore"
	"chatbot/sessions/redisstore"
	"chatbot/sessions/redisstore/redistest"
	"chatbot/sessions/storetest"
)

// move is a migration between two empty backends, with a store on each.
type move struct {
	*testing.T
	sessions.Migration
	file, redis *sessions.Store
}

func newMove(t *testing.T) *move {
	t.Parallel()
	m := &move{T: t}
	from, err := boltstore.Open(filepath.Join(t.TempDir(), "store.db"))
	m.must(err)
	t.Cleanup(func() { _ = from.Close() })
	to, err := redisstore.Open(t.Context(), redistest.Start(t))
	m.must(err)
	t.Cleanup(func() { _ = to.Close() })
	m.Migration = sessions.Migration{From: from, To: to, Origin: "r1"}
	keep := sessions.Retention{Transcript: time.Hour, Audit: time.Hour}
	m.file, err = sessions.Open(t.Context(), from, keep)
	m.must(err)
	m.redis, err = sessions.Open(t.Context(), to, keep)
	m.must(err)
	return m
}

func (m *move) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func same[T any](m *move, what string, got, want T) {
	m.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		m.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (m *move) run() sessions.Moved {
	m.Helper()
	moved, err := m.Migration.Run(m.Context())
	m.must(err)
	same(m, "pending afterwards", m.pending(), false)
	return moved
}

func (m *move) pending() bool {
	pending, err := m.Pending(m.Context())
	m.must(err)
	return pending
}

// turn stores one whole turn, in a millisecond of its own.
func (m *move) turn(s *sessions.Store, id ids.Thread, text string) {
	time.Sleep(2 * time.Millisecond)
	m.must(s.Update(m.Context(), id, func(t *sessions.Thread) error {
		t.Repo = "demo"
		m.must(t.Ask(sessions.Question{ID: sessions.TurnID(text), Asker: sessions.Person{ID: "x:ada"}, Text: text}))
		t.Charge("user/x:ada", sessions.Usage{Turns: 1}, 0)
		t.Start()
		t.Finish(sessions.Result{Outcome: sessions.Answered}, "")
		return nil
	}))
}

func (m *move) forget(s *sessions.Store, id ids.Thread) {
	m.must(s.Update(m.Context(), id, func(t *sessions.Thread) error {
		t.Erase()
		return nil
	}))
}

// said lists a thread's questions in Redis, newest first.
func (m *move) said(id ids.Thread) (texts []string) {
	for exchange, err := range m.redis.Transcript(m.Context(), id) {
		m.must(err)
		texts = append(texts, exchange.Question.Text)
	}
	return texts
}

func (m *move) log(b sessions.Reader, name string) (entries []string) {
	logged, err := b.Read(m.Context(), sessions.Range{Log: name, Limit: 10_000})
	m.must(err)
	for _, e := range logged {
		entries = append(entries, fmt.Sprint(e.At.Millis, " ", string(e.Data)))
	}
	return entries
}

// failing is a target that is lost after some writes, the last of which it applies.
type failing struct {
	sessions.Target
	left atomic.Int64
}

var errLost = errors.New("lost")

func (f *failing) attempt(write func() error) error {
	left := f.left.Add(-1)
	if left < 0 {
		return errLost
	}
	if err := write(); err != nil || left > 0 {
		return err
	}
	return errLost
}

func (f *failing) Write(ctx context.Context, w sessions.Write) error {
	return f.attempt(func() error { return f.Target.Write(ctx, w) })
}

func (f *failing) Merge(ctx context.Context, log string, from sessions.Reader, ttl time.Duration) error {
	return f.attempt(func() error { return f.Target.Merge(ctx, log, from, ttl) })
}

func TestAMigrationThatIsInterruptedAgainAndAgainKeepsEverythingOnce(t *testing.T) {
	m := newMove(t)
	storetest.LoadFormat1(t, m.From)
	for writes := int64(1); m.pending(); writes++ {
		broken, target := m.Migration, &failing{Target: m.To}
		target.left.Store(writes)
		broken.To = target
		if _, err := broken.Run(t.Context()); !errors.Is(err, errLost) {
			m.must(err)
		}
	}
	same(m, "one more run", m.run(), sessions.Moved{Earlier: 3})
	same(m, "the audit log and its times", m.log(m.To, "audit"), m.log(m.From, "audit"))
	storetest.CheckFormat1(t, m.To)
}

func TestAMigrationJoinsWhatRedisHas(t *testing.T) {
	m := newMove(t)
	m.turn(m.file, "x:ours", "1")
	m.turn(m.redis, "x:theirs", "2")
	m.turn(m.file, "x:both", "3")
	m.turn(m.redis, "x:both", "4")
	m.turn(m.file, "x:ours", "5")
	same(m, "pending", m.pending(), true)
	same(m, "the first run", m.run(), sessions.Moved{Threads: 1, Left: []ids.Thread{"x:both"}})
	same(m, "the second", m.run(), sessions.Moved{Earlier: 1, Left: []ids.Thread{"x:both"}})

	same(m, "transcripts", [][]string{m.said("x:ours"), m.said("x:theirs"), m.said("x:both")}, [][]string{{"5", "1"}, {"2"}, {"4"}})
	var asked []sessions.TurnID
	for e, err := range m.redis.Events(t.Context(), sessions.Filter{}) {
		m.must(err)
		asked = append(asked, e.Turn)
	}
	same(m, "audit", asked, []sessions.TurnID{"1", "1", "2", "2", "3", "3", "4", "4", "5", "5"})
	use, err := m.redis.Usage(t.Context(), "user/x:ada")
	m.must(err)
	same(m, "turns today", use.Turns, 5)
}

func TestALaterMigrationUndoesNothingAndBringsWhatIsNew(t *testing.T) {
	m := newMove(t)
	for _, id := range []ids.Thread{"x:erased-there", "x:erased-here", "x:went-on", "x:forked"} {
		m.turn(m.file, id, "old")
	}
	m.run()
	m.forget(m.redis, "x:erased-there")
	m.forget(m.file, "x:erased-here")
	m.turn(m.file, "x:went-on", "new")
	m.turn(m.file, "x:forked", "here")
	m.turn(m.redis, "x:forked", "there")
	same(m, "moved", m.run(), sessions.Moved{Threads: 2, Earlier: 1, Left: []ids.Thread{"x:forked"}})
	same(m, "transcripts", [][]string{m.said("x:erased-there"), m.said("x:erased-here"), m.said("x:went-on"), m.said("x:forked")},
		[][]string{nil, nil, {"new", "old"}, {"there", "old"}})
}

// busyLog adds to the target's log each time that a page of the source's is read.
type busyLog struct {
	sessions.Source
	add func()
}

func (b busyLog) Read(ctx context.Context, r sessions.Range) ([]sessions.Logged, error) {
	b.add()
	return b.Source.Read(ctx, r)
}

func TestALongLogIsMergedWhileItGrows(t *testing.T) {
	m := newMove(t)
	var want []string
	add := func(b sessions.Backend, n int) {
		var w sessions.Write
		for range n {
			want = append(want, strconv.Itoa(len(want)))
			w.Entries = append(w.Entries, sessions.Entry{Log: "log", Data: []byte(want[len(want)-1]), Keep: time.Hour, Max: 10_000})
		}
		time.Sleep(2 * time.Millisecond)
		m.must(b.Write(t.Context(), w))
	}
	add(m.To, 3)
	for range 5 {
		add(m.From, 100)
	}
	m.From = busyLog{m.From, func() { add(m.To, 1) }}
	m.run()
	logged, err := m.To.Read(t.Context(), sessions.Range{Log: "log", Limit: 10_000})
	m.must(err)
	if !slices.EqualFunc(logged, want, func(e sessions.Logged, data string) bool { return string(e.Data) == data }) {
		t.Errorf("got %q, want 0 to %d in order", m.log(m.To, "log"), len(want)-1)
	}
}

func TestAMigrationKeepsLifetimes(t *testing.T) {
	m := newMove(t)
	ctx := t.Context()
	const ttl = 2 * time.Second
	m.must(m.From.Write(ctx, sessions.Write{
		Swap:    &sessions.Swap{Thread: "x:1", Next: sessions.Record{Version: "v", Data: []byte(`{"format":1}`)}, TTL: ttl},
		Values:  []sessions.Value{{Key: "brief", Data: "1", TTL: ttl}, {Key: "long", Data: "1", TTL: time.Hour}},
		Entries: []sessions.Entry{{Log: "log", Data: []byte("e"), Keep: ttl, Max: 1}},
	}))
	m.run()
	left := func() string {
		record, _ := m.To.Load(ctx, "x:1")
		brief, _ := m.To.Get(ctx, "brief")
		long, _ := m.To.Get(ctx, "long")
		return fmt.Sprintf("%q %q %q %d", record.Version, brief, long, len(m.log(m.To, "log")))
	}
	for deadline := time.Now().Add(10 * ttl); left() != `"" "" "1" 0`; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("all but the long value should have expired: ", left())
		}
	}
}

func TestAMigrationRefusesANewerFormatOnEitherSide(t *testing.T) {
	m := newMove(t)
	m.turn(m.file, "x:1", "q")
	for _, b := range []sessions.Backend{m.From, m.To} {
		m.must(b.Write(t.Context(), sessions.Write{Values: []sessions.Value{{Key: "format", Data: "99", TTL: time.Hour}}}))
		if _, err := m.Migration.Run(t.Context()); err == nil || !m.pending() {
			t.Errorf("got %v, want a refusal", err)
		}
		m.must(b.Write(t.Context(), sessions.Write{Values: []sessions.Value{{Key: "format"}}}))
	}
}
