package terminal

import (
	"context"
	"errors"
	"io"
	"time"
)

const (
	// farewell is how long leaving waits for the turn that it stopped.
	farewell = 3 * time.Second
	// doublePress is how soon a second Ctrl-C ends a script, which is never idle.
	doublePress = time.Second
)

// interrupt stops the turn or, with none to stop and no draft to clear, leaves.
func (c *chat) interrupt(ctx context.Context, in input) error {
	if c.scripted && time.Since(c.interrupted) < doublePress {
		return io.EOF
	}
	c.interrupted = time.Now()
	stopped, err := c.stop(ctx)
	if err == nil && !stopped && !in.discarded {
		return io.EOF
	}
	return err
}

// stop ends the thread's work, and reports whether it had any.
func (c *chat) stop(ctx context.Context) (bool, error) {
	open, _, _ := c.board.state()
	if open != nil {
		c.board.dismiss(open)
	} else if busy, err := c.busy(ctx); !busy {
		return false, err
	}
	return true, c.command(ctx, "stop")
}

// abandon stops a turn whose card will get no answer.
func (c *chat) abandon(ctx context.Context, open *card, why string) error {
	if open.post.stays() {
		c.board.dismiss(open)
		c.board.remark(open, why+", so nothing is sent.")
		return nil
	}
	c.board.remark(open, why+", so the turn is stopped.")
	_, err := c.stop(ctx)
	return err
}

// leave returns end once the thread is at rest. Lines that were not edited here
// have their answers first; a person at the editor is not kept waiting.
func (c *chat) leave(ctx context.Context, end error) error {
	if c.editing {
		if _, err := c.stop(ctx); err != nil {
			return err
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, farewell)
		defer cancel()
	}
	for {
		open, err := c.await(ctx)
		if open != nil {
			err = c.abandon(ctx, open, "The input ended with no choice made")
		}
		switch {
		case err != nil && !errors.Is(ctx.Err(), context.DeadlineExceeded):
			return err
		case open == nil || err != nil:
			return end
		}
	}
}
