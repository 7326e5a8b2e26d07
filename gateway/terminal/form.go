package terminal

import (
	"context"
	"errors"
	"slices"
	"strings"

	"chatbot/gateway"
)

// blank is typed to empty a field that has a default.
const blank = "-"

var errFormLeft = errors.New("the form was left")

// fill asks for the fields of the form behind a card's button, and submits them.
// The card stays open until each of its forms has been taken.
func (c *chat) fill(ctx context.Context, open *card, button choice) error {
	form, reply, err := c.handler.OnFormClick(ctx, c.clickOn(button))
	if form == nil || err != nil {
		return c.report(reply, err)
	}
	values, err := c.askAll(ctx, open, form)
	if errors.Is(err, errFormLeft) {
		c.board.remark(open, "You left the form, and nothing was sent.")
		return nil
	} else if err != nil {
		return err
	}
	reply, err = c.handler.OnSubmit(ctx, gateway.Submission{Origin: c.origin(), Thread: c.thread, Action: form.Action, Values: values})
	if reply == "" && err == nil {
		c.board.filled(open, button.Action)
	}
	return c.report(reply, err)
}

func (c *chat) askAll(ctx context.Context, open *card, form *gateway.Form) ([][]string, error) {
	c.board.setFilling(true)
	defer c.board.setFilling(false)
	c.board.under(open, gatewayLine(form.Title, bold))
	var all [][]string
	for _, field := range form.Fields {
		c.board.under(open, fieldLines(field)...)
		for {
			text, err := c.nextLine(ctx)
			if err != nil {
				return nil, err
			}
			c.echo(text, false)
			values, problem := readField(field, text)
			if problem == "" {
				all = append(all, values)
				break
			}
			c.board.remark(open, problem)
		}
	}
	return all, nil
}

// nextLine takes a line for a form, in which no word is a command.
func (c *chat) nextLine(ctx context.Context) (string, error) {
	for {
		select {
		case in := <-c.inputs:
			if c.ended = in.end; in.interrupt || in.end != nil {
				return "", errFormLeft
			}
			return strings.TrimSpace(in.text), nil
		case <-c.cfg.Interrupts:
			return "", errFormLeft
		case <-c.resized:
			c.board.refresh()
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func fieldLines(field gateway.Field) []line {
	var tips []string
	if field.Many && len(field.Choices) > 0 {
		tips = append(tips, "Commas separate choices")
	}
	defaults := slices.Clone(field.Default)
	for _, item := range field.Choices {
		if i := slices.Index(field.Default, item.Value); i >= 0 {
			defaults[i] = item.Label
		}
	}
	if len(defaults) > 0 {
		tips = append(tips, "Enter keeps “"+strings.Join(defaults, ", ")+"”")
	}
	if !field.Required && len(defaults) > 0 {
		tips = append(tips, blank+" leaves it empty")
	} else if !field.Required {
		tips = append(tips, "Enter skips it")
	}
	lines := slices.Concat(
		[]line{gatewayLine(field.Label, yellow), gatewayLine(field.Hint, normal)},
		listLines(items("", field.Choices)),
		[]line{gatewayLine(strings.Join(tips, " · "), dim)},
	)
	return slices.DeleteFunc(lines, func(l line) bool { return l.text == "" })
}

// readField returns the values that text gives a field, or else what is wrong with it.
func readField(field gateway.Field, text string) (values []string, problem string) {
	switch {
	case text == "" && field.Required && len(field.Default) == 0:
		return nil, "This one needs an answer."
	case text == "":
		return slices.Clone(field.Default), ""
	case text == blank && !field.Required && len(field.Default) > 0:
		return nil, ""
	case len(field.Choices) == 0:
		return []string{text}, ""
	}
	choices, names := items("", field.Choices), []string{text}
	if whole, _ := choose(choices, text); whole == nil && field.Many {
		names = strings.Split(text, ",")
	}
	for _, name := range names {
		chosen, _ := choose(choices, strings.TrimSpace(name))
		if chosen == nil {
			return nil, chooseAgain(choices)
		}
		if !slices.Contains(values, chosen.value) {
			values = append(values, chosen.value)
		}
	}
	return values, ""
}
