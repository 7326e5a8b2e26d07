package acp

import "fmt"

// maxUnsent bounds the replies and notifications waiting for an agent that does not read them.
const maxUnsent = 8 << 20

// outgoing is a line that waits for the writer.
type outgoing struct {
	line []byte
	// written is set if the sender waits for it, as for a call. Other lines count as unsent.
	written chan bool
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

// push needs the lock held.
func (c *conn) push(out outgoing) {
	c.queue = append(c.queue, out)
	c.wake.raise()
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
		c.push(outgoing{line: line})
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
		c.push(outgoing{line: line, written: written})
	} else {
		written <- false
	}
	c.mu.Unlock()
	<-written
}
