package acp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// readBuffer is kept for as long as the agent runs, however idle.
	readBuffer = 8 << 10
	// maxUnsent bounds the replies and notifications waiting for an agent that does not read them.
	maxUnsent = 8 << 20
	// hangUpGrace is how long one direction may outlive the other, so that last words and the exit status arrive.
	hangUpGrace = time.Second
	// maxWarnings bounds how much of the log an agent's malformed output can take, above debug level.
	maxWarnings = 10
)

// conn is a JSON-RPC connection. One goroutine reads and runs every handler, which is what keeps requests,
// notifications and responses in wire order; another writes, so that no handler waits for the agent.
type conn struct {
	peer    peer
	log     *slog.Logger
	maxLine int
	handle  func(*frame) // requests and notifications

	alive context.Context // its cause is the first reason for which the connection ended
	end   context.CancelCauseFunc
	done  chan struct{} // closed once the peer is gone and every call has its answer
	wake  signal

	warnings int // the reader's own

	mu     sync.Mutex // guards the rest; no other lock is taken under it
	lastID int64
	calls  map[string]*call
	queue  []outgoing
	unsent int
}

// call is a request that awaits its response.
type call struct {
	id string
	// settle runs at most once, on the reader, and exactly once if the request was written.
	settle func(result json.RawMessage, err error)
	// written gets true once the agent may have the whole request, or false if it never will.
	written chan bool
}

type outgoing struct {
	line []byte
	// written is set if the sender waits for it, as for a call. Other lines count as unsent.
	written chan bool
}

func newConn(p peer, opts Options, handle func(*frame)) *conn {
	c := &conn{
		peer: p, log: opts.Log, maxLine: opts.MaxLine, handle: handle,
		done: make(chan struct{}), wake: newSignal(), calls: map[string]*call{},
	}
	c.alive, c.end = context.WithCancelCause(context.Background())
	return c
}

func (c *conn) err() error { return context.Cause(c.alive) }

// fail ends the connection at once, without waiting.
func (c *conn) fail(cause error) {
	c.end(cause)
	c.peer.kill()
}

func (c *conn) run() {
	defer close(c.done)
	var writer sync.WaitGroup
	writer.Go(c.write)

	err := c.read()
	if _, tooLong := errors.AsType[*LineTooLongError](err); tooLong {
		c.fail(err)
	}
	if exit := c.peer.release(); exit != nil {
		c.end(exit)
	}
	c.end(fmt.Errorf("%w: %w", ErrDisconnected, err))
	writer.Wait()

	c.mu.Lock()
	calls, queue := c.calls, c.queue
	c.calls, c.queue = nil, nil
	c.mu.Unlock()
	for _, out := range queue {
		if out.written != nil {
			out.written <- false
		}
	}
	for _, call := range calls {
		call.settle(nil, c.err())
	}
}

func (c *conn) read() error {
	r := bufio.NewReaderSize(c.peer, readBuffer)
	for {
		line, err := readLine(r, c.maxLine)
		if c.err() == nil && len(bytes.TrimSpace(line)) > 0 {
			c.dispatch(line)
		}
		if err != nil {
			return err
		}
	}
}

func (c *conn) dispatch(line []byte) {
	f, ok := parseFrame(line)
	if !ok {
		c.skip(line, "not JSON-RPC")
		return
	}
	if f.Method != "" {
		c.handle(f)
		return
	}
	id := string(bytes.Trim(f.ID, `"`))
	c.mu.Lock()
	call := c.calls[id]
	delete(c.calls, id)
	c.mu.Unlock()
	switch {
	case call == nil:
		c.skip(line, "answers no request")
	case present(f.Error):
		call.settle(nil, parseError(f.Error))
	default:
		call.settle(f.Result, nil)
	}
}

// skip logs a line that could not be used.
func (c *conn) skip(line []byte, why string) {
	level := slog.LevelWarn
	if c.warnings++; c.warnings > maxWarnings {
		level = slog.LevelDebug
	}
	about := slog.Int("bytes", len(line))
	if c.log.Enabled(c.alive, slog.LevelDebug) { // the line may hold a prompt or an answer
		about = slog.String("line", excerpt(line))
	}
	c.log.LogAttrs(c.alive, level, "skipped agent output", slog.String("why", why), about)
}

func (c *conn) write() {
	for c.err() == nil {
		out, ok := c.dequeue()
		if !ok {
			c.wake.wait(c.alive.Done())
			continue
		}
		n, err := c.peer.Write(out.line)
		if out.written != nil {
			// An agent may act on a last line that lacks only its newline.
			out.written <- n >= len(out.line)-1
		}
		if err != nil && !closedWithin(c.alive.Done(), hangUpGrace) {
			c.fail(fmt.Errorf("%w: %w", ErrDisconnected, err))
		}
	}
}

func (c *conn) dequeue() (outgoing, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		return outgoing{}, false
	}
	out := c.queue[0]
	c.queue[0] = outgoing{}
	c.queue = c.queue[1:]
	if out.written == nil {
		c.unsent -= len(out.line)
	}
	return out, true
}

// post queues a reply or a notification. It never blocks.
func (c *conn) post(m message) {
	line, err := m.encode()
	if err == nil {
		err = c.enqueue(line)
	}
	if err != nil {
		c.fail(err)
	}
}

func (c *conn) enqueue(line []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unsent > maxUnsent {
		return fmt.Errorf("%w: it stopped reading its input", ErrDisconnected)
	}
	if c.err() == nil {
		c.unsent += len(line)
		c.queue = append(c.queue, outgoing{line: line})
		c.wake.raise()
	}
	return nil
}

// deliver queues a reply of any size, and waits until it is written or never will be.
func (c *conn) deliver(m message) {
	line, err := m.encode()
	if err != nil {
		c.fail(err)
	}
	written := make(chan bool, 1)
	c.mu.Lock()
	if c.err() == nil {
		c.queue = append(c.queue, outgoing{line: line, written: written})
		c.wake.raise()
	} else {
		written <- false
	}
	c.mu.Unlock()
	<-written
}

// begin queues a request. It never blocks, and its errors wrap ErrNotSent.
func (c *conn) begin(ctx context.Context, method string, params any, settle func(json.RawMessage, error)) (*call, error) {
	c.mu.Lock()
	c.lastID++
	id := strconv.FormatInt(c.lastID, 10)
	c.mu.Unlock()
	line, err := message{ID: json.RawMessage(id), Method: method, Params: params}.encode()

	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(err, ctx.Err(), c.err()); err != nil {
		return nil, notSent(err)
	}
	call := &call{id: id, settle: settle, written: make(chan bool, 1)}
	c.calls[id] = call
	c.queue = append(c.queue, outgoing{line: line, written: call.written})
	c.wake.raise()
	return call, nil
}

// flush waits until a request is written. If ctx ends while it is being written, the writing goes on, since half
// a line would ruin the stream, and the error does not wrap ErrNotSent.
func (c *conn) flush(ctx context.Context, call *call) error {
	select {
	case written := <-call.written:
		if written {
			return nil
		}
		select {
		case <-c.alive.Done():
			return notSent(c.err())
		case <-ctx.Done():
			return notSent(ErrDisconnected)
		}
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.queue, func(out outgoing) bool { return out.written == call.written })
	if i < 0 {
		return ctx.Err()
	}
	c.queue = slices.Delete(c.queue, i, i+1)
	delete(c.calls, call.id)
	return notSent(ctx.Err())
}

// request sends a request and waits for its response. accept runs on the reader, before any later message is
// handled, and even if ctx has ended by then: what the agent did is recorded whether or not anyone still waits.
// The agent is told of a request that nobody waits for any more.
func (c *conn) request(ctx context.Context, method string, params any, accept func(json.RawMessage) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", method, err)
		}
	}()
	settled := make(chan error, 1)
	call, err := c.begin(ctx, method, params, func(result json.RawMessage, err error) {
		if err == nil {
			err = accept(result)
		}
		settled <- err
	})
	if err != nil {
		return err
	}
	defer c.abandon(call)
	if err := c.flush(ctx, call); err != nil {
		return err
	}
	select {
	case err := <-settled:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// abandon asks the agent to give up on a call, unless that has its answer or was never sent.
func (c *conn) abandon(call *call) {
	c.mu.Lock()
	open := c.calls[call.id] != nil
	c.mu.Unlock()
	if open {
		c.post(message{Method: sdk.ProtocolMethodCancelRequest, Params: cancelParams{RequestID: json.RawMessage(call.id)}})
	}
}

func ignoreResult(json.RawMessage) error { return nil }
