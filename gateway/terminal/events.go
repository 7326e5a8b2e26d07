package terminal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// send passes on a line that answers no card.
func (c *chat) send(ctx context.Context, text string) error {
	offers := c.board.offered()
	if i := slices.IndexFunc(offers, func(b gateway.Button) bool { return strings.EqualFold(shortcut(b), text) }); i >= 0 {
		return c.report(c.click(ctx, choice{Button: offers[i]}))
	}
	if word, name, _ := strings.Cut(text, " "); strings.EqualFold(word, "/pick") {
		return c.pick(ctx, strings.TrimSpace(name))
	}
	if match := slashCommand.FindStringSubmatch(text); match != nil {
		return c.command(ctx, match[1]+match[2])
	}
	return c.report(c.handler.OnMessage(ctx, gateway.Message{
		Origin: c.origin(), ID: ids.Message(newID()), Thread: c.thread, Opens: true, Text: text, At: time.Now(),
	}))
}

// pick chooses from the menus of the latest panel.
func (c *chat) pick(ctx context.Context, name string) error {
	choices := c.board.pickable()
	if chosen, _ := choose(choices, name); chosen != nil {
		return c.report(c.click(ctx, *chosen))
	}
	why := chooseAgain(choices)
	if len(choices) == 0 {
		why = "There is no menu to pick from. /settings shows them."
	}
	c.board.reply(gatewayLine(why, normal))
	return nil
}

func (c *chat) command(ctx context.Context, text string) error {
	return c.report(c.handler.OnCommand(ctx, gateway.Command{
		Origin: c.origin(), ID: ids.Message(newID()), Thread: c.thread, Text: text, At: time.Now(),
	}))
}

func (c *chat) click(ctx context.Context, on choice) (gateway.Reply, error) {
	return c.handler.OnClick(ctx, c.clickOn(on))
}

func (c *chat) clickOn(on choice) gateway.Click {
	return gateway.Click{Origin: c.origin(), Thread: c.thread, Action: on.Action, Value: on.value}
}

func (c *chat) origin() gateway.Origin {
	return gateway.Origin{From: gateway.Person{ID: Operator, Name: c.cfg.Name}, Channel: "terminal:local", Direct: true}
}

// report shows what came of an event. A script cannot try again, so it fails.
func (c *chat) report(reply gateway.Reply, err error) error {
	switch {
	case err != nil && c.scripted:
		return fmt.Errorf("take a line of input: %w", err)
	case err != nil:
		c.board.reply(gatewayLine(fmt.Sprintf("⚠️ That was not taken, so try again: %v", err), normal))
	case reply != "":
		c.board.reply(bodyLines(string(reply))...)
	}
	return nil
}
