package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"
)

// call is a request that awaits its response.
type call struct {
	id string
	// settle runs at most once, on the reader, and exactly once if the request was written.
	settle func(result json.RawMessage, err error)
	// written gets true once the agent may have the whole request, or false if it never will.
	written chan bool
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
	c.push(outgoing{line: line, written: call.written})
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
