package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"chatbot/gateway"
)

const greeting = "Ask about the code. /help lists the commands, Ctrl-C stops a turn, and Ctrl-D leaves."

// Run passes what the person enters to h, and returns nil when they leave or ctx
// ends. Input that is not a terminal is a script: each line waits until the one
// before it has been answered, and Run until the last has.
func (p *Platform) Run(ctx context.Context, h gateway.Handler) error {
	c := &chat{Platform: p, handler: h}
	keyboard, typed := terminalOf(p.cfg.In)
	_, watched := terminalOf(p.cfg.Out)
	c.scripted, c.editing = !typed, typed && watched && os.Getenv("TERM") != "dumb"
	c.echoes = c.editing || !typed || !watched

	read := readLines
	if c.editing {
		before, err := term.MakeRaw(keyboard)
		if err != nil {
			return fmt.Errorf("set up the terminal: %w", err)
		}
		defer term.Restore(keyboard, before) //nolint:errcheck // it fails only if the terminal is gone
		c.resized = make(chan os.Signal, 1)
		signal.Notify(c.resized, syscall.SIGWINCH)
		defer signal.Stop(c.resized)
		p.board.goLive()
		read = newEditor(p.board).read
	} else if typed {
		// Until Enter the terminal keeps the line, so there is no telling when it began.
		p.board.show(func() { p.board.onCard = func() { discardTyped(keyboard) } })
	}
	defer p.board.close()
	if typed && watched {
		p.board.reply(gatewayLine(greeting, dim))
	}

	inputs, stop := listen(ctx, p.cfg.In, read)
	defer stop()
	c.inputs = inputs
	if err := c.run(ctx); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
