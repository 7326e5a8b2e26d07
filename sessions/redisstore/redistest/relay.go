package redistest

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Relay is the network between one client and Redis. It is safe for concurrent use.
type Relay struct {
	t       testing.TB
	url     string
	running sync.WaitGroup
	// era rises with each cut and each healing, and is odd during a cut.
	era       atomic.Int64
	loseReply atomic.Bool
}

func newRelay(t testing.TB) *Relay {
	r := &Relay{t: t}
	t.Cleanup(r.running.Wait)
	return r
}

// URL is what the client's REDIS_URL is set to.
func (r *Relay) URL() string { return r.url }

// Cut makes every connection fall silent, and closes none.
func (r *Relay) Cut() { r.era.Or(1) }

// Heal lets new connections through. Those that met the cut stay silent, as they
// would behind a firewall that has forgotten them.
func (r *Relay) Heal() {
	era := r.era.Load()
	r.era.CompareAndSwap(era|1, era+1)
}

// LoseReply hangs up in place of passing on the next reply.
func (r *Relay) LoseReply() { r.loseReply.Store(true) }

// forward returns a port that leads to another until the test ends.
func (r *Relay) forward(port int, replies *strings.Replacer) int {
	ctx := r.t.Context()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback(0))
	if err != nil {
		r.t.Fatal(err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	r.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.running.Go(func() { r.carry(ctx, client, port, replies) })
		}
	})
	return listener.Addr().(*net.TCPAddr).Port
}

func (r *Relay) carry(ctx context.Context, client net.Conn, port int, replies *strings.Replacer) {
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	era := r.era.Load()
	silent := func() bool { return era%2 == 1 || r.era.Load() != era }
	server, err := new(net.Dialer).DialContext(ctx, "tcp", loopback(port))
	if err != nil {
		return
	}
	defer server.Close()
	r.running.Go(func() {
		pump(server, func(data string) error {
			if silent() {
				return nil
			}
			if r.loseReply.Swap(false) {
				return io.EOF
			}
			if replies != nil {
				data = replies.Replace(data)
			}
			_, err := io.WriteString(client, data)
			return err
		})
		if !silent() {
			_ = client.Close()
		}
	})
	pump(client, func(data string) (err error) {
		if !silent() {
			_, err = io.WriteString(server, data)
		}
		return err
	})
}

// pump passes on what it reads, until either fails.
func pump(from io.Reader, pass func(string) error) {
	for buffer := make([]byte, 32<<10); ; {
		if n, err := from.Read(buffer); err != nil || pass(string(buffer[:n])) != nil {
			return
		}
	}
}
