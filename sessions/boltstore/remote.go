package boltstore

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

// request is one call of a [Remote]'s. The field that is set says which.
type request struct {
	Load    ids.Thread
	Get     string
	Read    *sessions.Range
	Write   *sessions.Write
	Latest  int
	Working bool // Threads, if no other is set
}

type response struct {
	Record  sessions.Record
	Value   string
	Entries []sessions.Logged
	Threads []ids.Thread
	Err     string
}

// Serve lets other processes use the backend, until ctx ends. Whoever can connect
// can read and change everything, so the socket belongs beside the file.
func (b *Backend) Serve(ctx context.Context, listener net.Listener) error {
	var clients sync.WaitGroup
	defer clients.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil && err != nil {
			return nil
		}
		if err != nil {
			return fmt.Errorf("share the store: %w", err)
		}
		clients.Go(func() {
			hangUp := func() { _ = conn.Close() }
			defer hangUp()
			defer context.AfterFunc(ctx, hangUp)()
			for in, out := gob.NewDecoder(conn), gob.NewEncoder(conn); ; {
				var req request
				if in.Decode(&req) != nil || out.Encode(b.answer(ctx, req)) != nil {
					return
				}
			}
		})
	}
}

func (b *Backend) answer(ctx context.Context, req request) response {
	var res response
	var err error
	switch {
	case req.Load != "":
		res.Record, err = b.Load(ctx, req.Load)
	case req.Get != "":
		res.Value, err = b.Get(ctx, req.Get)
	case req.Read != nil:
		res.Entries, err = b.Read(ctx, *req.Read)
	case req.Write != nil:
		err = b.Write(ctx, *req.Write)
	case req.Latest > 0:
		res.Threads, err = b.Latest(ctx, req.Latest)
	default:
		res.Threads, err = b.Threads(ctx, req.Working)
	}
	if err != nil {
		res.Err = err.Error()
	}
	return res
}

// Remote is a backend that another process holds. It reads and writes, but it is
// no replica: its token buckets are its own, and it is never woken.
type Remote struct {
	tokens
	conn net.Conn

	calling sync.Mutex // guards all below
	out     *gob.Encoder
	in      *gob.Decoder
}

// Dial connects to the Unix socket of a process that calls [Backend.Serve].
func Dial(ctx context.Context, socket string) (*Remote, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("reach the process that holds the store: %w", err)
	}
	return &Remote{conn: conn, out: gob.NewEncoder(conn), in: gob.NewDecoder(conn)}, nil
}

// Close hangs up.
func (r *Remote) Close() error { return r.conn.Close() }

// Load implements [sessions.Reader].
func (r *Remote) Load(_ context.Context, id ids.Thread) (sessions.Record, error) {
	res, err := r.call(request{Load: id})
	return res.Record, err
}

// Get implements [sessions.Reader].
func (r *Remote) Get(_ context.Context, key string) (string, error) {
	res, err := r.call(request{Get: key})
	return res.Value, err
}

// Read implements [sessions.Reader].
func (r *Remote) Read(_ context.Context, part sessions.Range) ([]sessions.Logged, error) {
	res, err := r.call(request{Read: &part})
	return res.Entries, err
}

// Threads implements [sessions.Reader].
func (r *Remote) Threads(_ context.Context, working bool) ([]ids.Thread, error) {
	res, err := r.call(request{Working: working})
	return res.Threads, err
}

// Latest implements [sessions.Reader].
func (r *Remote) Latest(_ context.Context, n int) ([]ids.Thread, error) {
	res, err := r.call(request{Latest: n})
	return res.Threads, err
}

// Write implements [sessions.Backend].
func (r *Remote) Write(_ context.Context, w sessions.Write) error {
	_, err := r.call(request{Write: &w})
	return err
}

// Wakeups implements [sessions.Backend] by missing them all.
func (r *Remote) Wakeups(ctx context.Context, _ func(ids.Thread)) error {
	<-ctx.Done()
	return nil
}

func (r *Remote) call(req request) (response, error) {
	r.calling.Lock()
	defer r.calling.Unlock()
	var res response
	err := errors.Join(r.conn.SetDeadline(time.Now().Add(30*time.Second)), r.out.Encode(req))
	if err == nil {
		err = r.in.Decode(&res)
	}
	if err != nil {
		return res, fmt.Errorf("ask the process that holds the store: %w", err)
	}
	for _, known := range []error{sessions.ErrConflict, sessions.ErrDuplicate, sessions.ErrOverLimit} {
		if res.Err == known.Error() {
			return res, known
		}
	}
	if res.Err != "" {
		return res, errors.New(res.Err)
	}
	return res, nil
}
