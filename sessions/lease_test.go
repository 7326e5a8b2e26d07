package sessions_test

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"chatbot/sessions"
	"chatbot/sessions/boltstore"
)

// flaky fails every write while it is down.
type flaky struct {
	sessions.Backend
	down atomic.Bool
}

func (f *flaky) Write(ctx context.Context, w sessions.Write) error {
	if f.down.Load() {
		return errors.New("connection refused")
	}
	return f.Backend.Write(ctx, w)
}

func TestLeaseOutlastsABlipAndLapsesBeforeOthersMayTakeOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		file, err := boltstore.Open(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		backend := &flaky{Backend: file}
		store, _ := sessions.Open(ctx, backend, sessions.Retention{Transcript: time.Hour, Audit: time.Hour})
		lease, _ := store.Lease(ctx, "r1")
		lost := make(chan error)
		go func() { lost <- lease.Keep(ctx) }()
		_ = store.Update(ctx, "x:1", func(th *sessions.Thread) error {
			th.Notify(sessions.Notice{Line: "work"})
			return nil
		})
		claim, err := lease.Claim(ctx, "x:1", 0)
		if err != nil {
			t.Fatal(err)
		}

		backend.down.Store(true)
		time.AfterFunc(3*time.Second, func() { backend.down.Store(false) })
		if err := claim.Update(ctx, func(*sessions.Thread) error { return nil }); err != nil {
			t.Fatalf("write during a short outage: %v", err)
		}
		if err := claim.Persist(ctx, func() error { return sessions.ErrOverLimit }); err.Error() != sessions.ErrOverLimit.Error() {
			t.Errorf("a refused write: %q, want the refusal alone", err)
		}
		time.Sleep(time.Minute)
		if err := claim.Check(); err != nil {
			t.Fatalf("a minute later: %v", err)
		}

		backend.down.Store(true)
		if err := <-lost; !errors.Is(err, sessions.ErrLeaseLost) || !errors.Is(claim.Check(), sessions.ErrLeaseLost) {
			t.Fatalf("Keep = %v, Check = %v", err, claim.Check())
		}
		backend.down.Store(false)
		other, _ := store.Lease(ctx, "r2")
		if _, err := other.Claim(ctx, "x:1", 0); !errors.Is(err, sessions.ErrNoClaim) {
			t.Errorf("at the moment that the owner gives up, another's claim = %v", err)
		}
		time.Sleep(2 * time.Second)
		if _, err := other.Claim(ctx, "x:1", 0); err != nil {
			t.Errorf("claim after the lease expired: %v", err)
		}
	})
}

func TestASlotIsWaitedForThroughABlip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, err := boltstore.Open(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		backend := &flaky{Backend: file}
		store, _ := sessions.Open(t.Context(), backend, sessions.Retention{Transcript: time.Hour, Audit: time.Hour})
		backend.down.Store(true)
		time.AfterFunc(5*time.Second, func() { backend.down.Store(false) })
		release, err := store.Slot(t.Context(), "x:ada", 1, func() { t.Error("her other turns were blamed") })
		if err != nil {
			t.Fatal(err)
		}
		release()
	})
}
