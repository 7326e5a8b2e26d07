package acp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// readBuffer is kept for as long as the agent runs, however idle.
	readBuffer = 8 << 10
	// hangUpGrace is how long one direction may outlive the other, so that last words and the exit status arrive.
	hangUpGrace = time.Second
	// maxWarnings bounds how much of the log an agent's malformed output can take, above debug level.
	maxWarnings = 10
)

// conn is a JSON-RPC connection. One goroutine reads and runs every handler, which is what keeps requests,
// notifications and responses in wire order; another writes (send.go), so that no handler waits for the agent.
// Our own requests are in call.go.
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
