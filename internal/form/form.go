// Package form carries an agent's question to a person and back: from ACP's fields
// to a card's menu or dialogs, and from what was picked or typed to checked answers.
package form

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"chatbot/acp"
	"chatbot/gateway"
	"chatbot/internal/secret"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// maxParts leaves a card room for its other buttons.
const maxParts = 8

// Of returns the form for some fields. A lone choice becomes a menu on the card.
func Of(fields []acp.Field, scrubber *secret.Scrubber) (*sessions.Form, error) {
	data, err := json.Marshal(fields)
	if err == nil {
		data, fields = []byte(scrubber.Replace(string(data))), nil
		err = json.Unmarshal(data, &fields)
	}
	f := &sessions.Form{Fields: data, Parts: (len(fields) + gateway.MaxFields - 1) / gateway.MaxFields}
	if f.Parts > maxParts {
		return nil, errors.New("the form has too many fields")
	}
	if len(fields) == 1 && fields[0].Type != acp.FieldManyOf {
		if choices := offered(fields[0]); len(choices) > 0 {
			f.Parts, f.Menu = 0, &sessions.Setting{Name: fields[0].Title}
			for _, choice := range choices {
				f.Menu.Choices = append(f.Menu.Choices, sessions.Choice(choice))
			}
		}
	}
	return f, err
}

// Dialog returns one part of a form, starting from any earlier answers.
func Dialog(f *sessions.Form, part int, action gateway.Action) *gateway.Form {
	dialog := &gateway.Form{Title: "The agent asks", Action: action}
	for _, field := range fieldsOf(f, part) {
		input := gateway.Field{
			Label: field.Title, Hint: field.Description, Required: field.Required,
			Choices: offered(field), Many: field.Type == acp.FieldManyOf,
		}
		start, answered := f.Answers[field.Name]
		if !answered {
			start = field.Default
		}
		if len(input.Choices) == 0 && len(start) > 0 {
			input.Default = []string{strings.Join(start, ", ")}
		}
		for _, choice := range choicesOf(field) {
			if len(input.Choices) > 0 && slices.Contains(start, choice.Value) {
				input.Default = append(input.Default, view.Token(choice.Value))
			}
		}
		if len(input.Choices) == 0 && len(field.Choices) > 0 {
			input.Hint = strings.TrimSpace(fmt.Sprintf("%s Type a name, such as %s.", input.Hint, field.Choices[0].Name))
		}
		dialog.Fields = append(dialog.Fields, input)
	}
	return dialog
}

// Answers checks what was given for one part. Its error is worded for that person.
func Answers(f *sessions.Form, part int, given [][]string) (map[string][]string, error) {
	fields := fieldsOf(f, part)
	if len(fields) == 0 || len(given) != len(fields) {
		return nil, errors.New("these are not the answers to this form")
	}
	answers := map[string][]string{}
	for i, field := range fields {
		values := append([]string{}, given[i]...)
		for j, value := range values {
			for _, choice := range choicesOf(field) {
				if value == view.Token(choice.Value) {
					values[j] = choice.Value
				}
			}
		}
		answers[field.Name] = values
	}
	return answers, acp.Validate(fields, answers)
}

func fieldsOf(f *sessions.Form, part int) []acp.Field {
	var fields []acp.Field
	_ = json.Unmarshal(f.Fields, &fields) // Of wrote them
	from := min(min(part, maxParts)*gateway.MaxFields, len(fields))
	return fields[from:min(from+gateway.MaxFields, len(fields))]
}

func choicesOf(field acp.Field) []acp.Choice {
	if field.Type == acp.FieldBoolean {
		return []acp.Choice{{Value: "true", Name: "Yes"}, {Value: "false", Name: "No"}}
	}
	return field.Choices
}

// offered returns a field's choices, or none if they are too many and must be typed.
func offered(field acp.Field) (choices []gateway.Choice) {
	for _, choice := range choicesOf(field) {
		item := gateway.Choice{Label: choice.Name, Value: view.Token(choice.Value)}
		if !slices.ContainsFunc(choices, func(c gateway.Choice) bool { return c.Value == item.Value }) {
			choices = append(choices, item)
		}
		if len(choices) > gateway.MaxChoices {
			return nil
		}
	}
	return choices
}
