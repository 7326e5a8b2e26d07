package slacksim

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// element is a button, a select or a text input.
type element struct {
	Type     string `json:"type"`
	ActionID string `json:"action_id"`

	Text  *textObject `json:"text,omitempty"`
	Value string      `json:"value,omitempty"`
	Style string      `json:"style,omitempty"`

	Placeholder    *textObject `json:"placeholder,omitempty"`
	Options        []option    `json:"options,omitempty"`
	InitialOption  *option     `json:"initial_option,omitempty"`
	InitialOptions []option    `json:"initial_options,omitempty"`

	InitialValue string `json:"initial_value,omitempty"`
	Multiline    bool   `json:"multiline,omitempty"`
}

type option struct {
	Text  textObject `json:"text"`
	Value string     `json:"value"`
}

func (e element) initial() []option {
	if e.InitialOption != nil {
		return []option{*e.InitialOption}
	}
	return e.InitialOptions
}

func (e element) texts() (texts []textObject) {
	for _, text := range []*textObject{e.Text, e.Placeholder} {
		if text != nil {
			texts = append(texts, *text)
		}
	}
	for _, o := range e.Options {
		texts = append(texts, o.Text)
	}
	return texts
}

// check takes the types that the element's block allows.
func (e element) check(types ...string) error {
	err := errors.Join(oneOf("element", e.Type, types...), within("action_id", length(e.ActionID), 0, 255),
		checkOptional("placeholder", e.Placeholder, 150))
	// own keeps only the fields that this type has.
	own := element{Type: e.Type, ActionID: e.ActionID, Placeholder: e.Placeholder}
	switch e.Type {
	case "button":
		own.Text, own.Value, own.Style, own.Placeholder = e.Text, e.Value, e.Style, nil
		err = errors.Join(err, checkLabel("label", e.Text, 75), within("value", length(e.Value), 0, 2000), oneOf("style", e.Style, "", "primary", "danger"))
	case "plain_text_input":
		own.InitialValue, own.Multiline = e.InitialValue, e.Multiline
		err = errors.Join(err, within("initial_value", length(e.InitialValue), 0, 3000))
	case "static_select":
		own.Options, own.InitialOption = e.Options, e.InitialOption
		err = errors.Join(err, e.checkOptions())
	case "multi_static_select":
		own.Options, own.InitialOptions = e.Options, e.InitialOptions
		err = errors.Join(err, e.checkOptions())
	}
	if !reflect.DeepEqual(e, own) {
		err = errors.Join(err, fmt.Errorf("a field that no %s has", e.Type))
	}
	return err
}

func (e element) checkOptions() error {
	err := errors.Join(within("options", len(e.Options), 1, 100), distinct("value", e.Options, func(o option) string { return o.Value }))
	for _, o := range e.Options {
		err = errors.Join(err, checkLabel("option", &o.Text, 75), within("option value", length(o.Value), 1, 75))
	}
	if e.InitialOptions != nil {
		err = errors.Join(err, within("initial_options", len(e.InitialOptions), 1, 100))
	}
	for _, first := range e.initial() {
		if !slices.ContainsFunc(e.Options, func(o option) bool { return reflect.DeepEqual(o, first) }) {
			err = errors.Join(err, fmt.Errorf("the initial option %q is not one of the options", first.Value))
		}
	}
	return err
}

func checkLabel(what string, text *textObject, most int) error {
	if text == nil {
		return fmt.Errorf("no %s", what)
	}
	return errors.Join(oneOf(what, text.Type, "plain_text"), text.check(), within(what, length(text.Text), 1, most))
}

func checkOptional(what string, text *textObject, most int) error {
	if text == nil {
		return nil
	}
	return checkLabel(what, text, most)
}

func oneOf(what, got string, allowed ...string) error {
	if !slices.Contains(allowed, got) {
		return fmt.Errorf("%s: %q is not allowed here", what, got)
	}
	return nil
}

func distinct[T any](what string, list []T, key func(T) string) error {
	seen := map[string]bool{}
	for _, item := range list {
		if seen[key(item)] {
			return fmt.Errorf("%s %q twice", what, key(item))
		}
		seen[key(item)] = true
	}
	return nil
}
