package setup

import (
	"context"
	"errors"
	"strings"

	"charm.land/huh/v2"
)

var errStopped = errors.New("stopped, and nothing was written")

type question struct {
	title, hint string
	// answer is there from the start, to be taken or edited.
	answer string
	hidden bool
	check  func(string) error
}

func ask(ctx context.Context, q question) (string, error) {
	input := huh.NewInput().Title(q.title).Description(q.hint).Value(&q.answer).
		Validate(func(text string) error { return q.check(strings.TrimSpace(text)) })
	if q.hidden {
		input.EchoMode(huh.EchoModePassword)
	}
	err := show(ctx, input)
	return strings.TrimSpace(q.answer), err
}

type choice[T comparable] struct {
	label string
	value T
}

func choose[T comparable](ctx context.Context, title string, choices []choice[T]) (T, error) {
	var options []huh.Option[T]
	for _, c := range choices {
		options = append(options, huh.NewOption(c.label, c.value))
	}
	picked := choices[0].value
	err := show(ctx, huh.NewSelect[T]().Title(title).Options(options...).Value(&picked))
	return picked, err
}

// show runs each field as a form of its own, so that what is printed between them,
// links above all, stays on the screen unwrapped.
func show(ctx context.Context, field huh.Field) error {
	err := huh.NewForm(huh.NewGroup(field)).WithTheme(huh.ThemeFunc(huh.ThemeBase16)).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil {
		return errStopped
	}
	return err
}
