package terminal

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"chatbot/gateway"
)

const busyPoll = 20 * time.Millisecond

var slashCommand = regexp.MustCompile(`^/(?:(?i:anvil)(?:\s+|$)((?s).*)|(\pL+(?:\s(?s).*)?)$)`)

// chat turns inputs into events. Its methods return io.EOF when the person leaves.
type chat struct {
	*Platform
	handler gateway.Handler
	inputs  <-chan input
	resized chan os.Signal
	// scripted is set when input is not a terminal, editing when the screen is live,
	// and echoes unless the terminal itself leaves each input among the output.
	scripted, editing, echoes bool

	interrupted time.Time
	// ended is the end of the input, if a form came upon it.
	ended error
}

func (c *chat) run(ctx context.Context) error {
	for {
		var err error
		select {
		case in := <-c.inputs:
			if err = c.take(ctx, in); err == nil && c.ended != nil {
				err = c.leave(ctx, c.ended)
			}
		case <-c.cfg.Interrupts:
			err = c.interrupt(ctx, input{})
		case <-c.resized:
			c.board.refresh()
		case <-c.board.changed:
			_, _, err = c.board.state()
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

func (c *chat) take(ctx context.Context, in input) error {
	in.text = strings.TrimSpace(in.text)
	word := strings.ToLower(strings.TrimLeft(in.text, "/!"))
	switch {
	case in.interrupt:
		return c.interrupt(ctx, in)
	case in.end != nil:
		return c.leave(ctx, in.end)
	case word == "exit" || word == "quit":
		return c.leave(ctx, io.EOF)
	case in.text == "":
		return nil
	}
	// The agent names the choices, so none of them can take over a command.
	command := word == "stop" || in.text[0] == '!' || slashCommand.MatchString(in.text)
	for {
		open, err := c.cardForLine(ctx)
		if err != nil {
			return err
		}
		if open != nil && open.post.stays() {
			if _, attempt := choose(open.choices, in.text); command || !attempt {
				c.passOver(open, in.text)
				continue
			}
		}
		if open != nil && word == "stop" {
			c.board.dismiss(open)
		}
		if open == nil || command {
			break
		}
		if chosen, attempt := choose(open.choices, in.text); attempt {
			return c.answer(ctx, open, chosen, in)
		}
		if !c.scripted {
			break
		}
		if err := c.abandon(ctx, open, "The next line is not one of the choices"); err != nil {
			return err
		}
	}
	c.echo(in.text, !command)
	return c.send(ctx, in.text)
}

// passOver leaves a card open that no turn waits for, unless the line is one of its shortcuts.
func (c *chat) passOver(open *card, text string) {
	c.board.dismiss(open)
	var shortcuts []string
	for _, b := range open.post.Buttons {
		shortcuts = append(shortcuts, shortcut(b))
	}
	if !slices.Contains(shortcuts, strings.ToLower(text)) {
		c.board.remark(open, "That stays open: "+strings.Join(shortcuts, " or ")+" answers it.")
	}
}

// cardForLine returns the open card, if any, once a line may be taken.
func (c *chat) cardForLine(ctx context.Context) (*card, error) {
	if c.scripted {
		return c.await(ctx)
	}
	open, _, err := c.board.state()
	return open, err
}

// await returns a card once it is open, or nil once all is answered.
func (c *chat) await(ctx context.Context) (*card, error) {
	for {
		open, unfinished, err := c.board.state()
		if open != nil || err != nil {
			return open, err
		}
		var poll <-chan time.Time
		if !unfinished {
			busy, err := c.busy(ctx)
			if err != nil {
				return nil, err
			}
			if !busy { // a menu may have come meanwhile, and is no work
				if open, unfinished, err = c.board.state(); !unfinished {
					return open, err
				}
			}
			poll = time.After(busyPoll)
		}
		select {
		case <-c.board.changed:
		case <-poll:
		case <-c.cfg.Interrupts:
			if err := c.interrupt(ctx, input{}); err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *chat) busy(ctx context.Context) (bool, error) {
	busy, err := c.cfg.Busy(ctx, c.thread)
	if err != nil {
		return false, fmt.Errorf("read the state of the thread: %w", err)
	}
	return busy, nil
}

// answer takes one of a card's choices, or says why not.
func (c *chat) answer(ctx context.Context, open *card, chosen *choice, in input) error {
	c.echo(in.text, false)
	switch {
	case !c.scripted && in.began.Before(open.shown):
		c.board.remark(open, "That was typed before the choices appeared, so it chose nothing. Type it again if you mean it.")
	case chosen == nil:
		c.board.remark(open, chooseAgain(open.choices))
	case chosen.OpensForm:
		return c.fill(ctx, open, *chosen)
	default:
		reply, err := c.click(ctx, *chosen)
		if reply == "" && err == nil { // a reply says why the click was not taken
			c.board.dismiss(open)
		}
		return c.report(reply, err)
	}
	return nil
}

func (c *chat) echo(text string, question bool) {
	if c.echoes {
		c.board.echo(text, question)
	}
}
