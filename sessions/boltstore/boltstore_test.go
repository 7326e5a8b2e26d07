package boltstore

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"chatbot/internal/ids"
	"chatbot/sessions"
	"chatbot/sessions/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t *testing.T) *Backend {
	t.Helper()
	b, err := Open(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) sessions.Backend { return open(t) })
}

// visited is a Remote whose wake-ups are heard where they go: at the holder.
type visited struct {
	*Remote
	holder *Backend
}

func (v visited) Wakeups(ctx context.Context, wake func(ids.Thread)) error {
	return v.holder.Wakeups(ctx, wake)
}

func TestRemote(t *testing.T) {
	dir := t.TempDir() // a subtest's own would be too long for a socket
	storetest.Run(t, func(t *testing.T) sessions.Backend {
		holder, socket := open(t), filepath.Join(dir, sessions.NewID())
		listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		served := make(chan error)
		go func() { served <- holder.Serve(t.Context(), listener) }()
		t.Cleanup(func() {
			if err := <-served; err != nil {
				t.Error(err)
			}
		})
		remote, err := Dial(t.Context(), socket)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = remote.Close() })
		return visited{remote, holder}
	})
}

func TestSecondOpenIsRefused(t *testing.T) {
	if _, err := Open(open(t).db.Path()); !errors.Is(err, ErrLocked) {
		t.Errorf("second Open = %v, want ErrLocked", err)
	}
}

func TestExpiredDataLeavesTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := open(t)
		err := b.Write(t.Context(), sessions.Write{
			Swap:    &sessions.Swap{Thread: "x:1", Next: sessions.Record{Version: "v"}, TTL: time.Hour},
			Values:  []sessions.Value{{Key: "k", Data: "v", TTL: time.Hour}},
			Entries: []sessions.Entry{{Log: "log", Data: []byte("e"), Keep: time.Hour, Max: 1}},
		})
		time.Sleep(time.Hour)
		err = errors.Join(err, b.Write(t.Context(), sessions.Write{}), b.view(func(f file) {
			if items, due, logs := f.items.Stats().KeyN, f.expiry.Stats().KeyN, f.logs.Stats().KeyN; items+due+logs > 0 {
				t.Errorf("left behind: %d items, %d expiries, %d log keys", items, due, logs)
			}
		}))
		if err != nil {
			t.Fatal(err)
		}
	})
}
