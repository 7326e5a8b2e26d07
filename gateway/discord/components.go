package discord

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
	"chatbot/internal/markdown"
)

const (
	labelComponent discordgo.ComponentType = 18

	// opensForm starts the id of a button whose click must not be deferred. No
	// action can start with it, since actions are ASCII.
	opensForm = "¶"
)

// component is a row, a button, a select, a text input or a label. The library has no labels.
type component struct {
	Type        discordgo.ComponentType `json:"type"`
	CustomID    string                  `json:"custom_id,omitempty"`
	Style       int                     `json:"style,omitempty"`
	Label       string                  `json:"label,omitempty"`
	Description string                  `json:"description,omitempty"`
	Placeholder string                  `json:"placeholder,omitempty"`
	Value       string                  `json:"value,omitempty"`
	Options     []selectOption          `json:"options,omitempty"`
	MinValues   *int                    `json:"min_values,omitempty"`
	MaxValues   int                     `json:"max_values,omitempty"`
	Required    *bool                   `json:"required,omitempty"`
	Row         []component             `json:"components,omitempty"`
	Labelled    *component              `json:"component,omitempty"`
}

type selectOption struct {
	Label   string `json:"label"`
	Value   string `json:"value"`
	Default bool   `json:"default,omitempty"`
}

var buttonStyles = map[gateway.Style]discordgo.ButtonStyle{
	gateway.Neutral: discordgo.SecondaryButton,
	gateway.Primary: discordgo.PrimaryButton,
	gateway.Danger:  discordgo.DangerButton,
}

// rows lays out a post's controls: a row for each menu, and one for every five buttons.
func rows(post gateway.Post) (all []component) {
	for _, m := range post.Menus {
		all = append(all, component{Type: discordgo.ActionsRowComponent, Row: []component{{
			Type: discordgo.SelectMenuComponent, CustomID: string(m.Action), Placeholder: label(m.Label, 150, ""), Options: options(m.Choices, nil),
		}}})
	}
	for buttons := range slices.Chunk(post.Buttons, 5) {
		row := component{Type: discordgo.ActionsRowComponent}
		for _, b := range buttons {
			c := component{Type: discordgo.ButtonComponent, CustomID: string(b.Action), Label: label(b.Label, 80, "…"), Style: int(buttonStyles[b.Style])}
			if b.OpensForm {
				c.CustomID = opensForm + c.CustomID
			}
			row.Row = append(row.Row, c)
		}
		all = append(all, row)
	}
	return all
}

func options(choices []gateway.Choice, picked []string) (all []selectOption) {
	for _, c := range choices {
		all = append(all, selectOption{label(c.Label, 100, "…"), c.Value, slices.Contains(picked, c.Value)})
	}
	return all
}

type modal struct {
	CustomID string      `json:"custom_id"`
	Title    string      `json:"title"`
	Fields   []component `json:"components"`
}

func modalOf(form gateway.Form) modal {
	m := modal{CustomID: string(form.Action), Title: label(form.Title, 45, untitled)}
	for i, f := range form.Fields {
		in := input(f)
		in.CustomID = strconv.Itoa(i)
		field := component{Type: labelComponent, Label: label(f.Label, 45, "…"), Description: label(f.Hint, 100, ""), Labelled: &in}
		if longer := label(f.Label, 100, "…"); longer != field.Label {
			// The question matters more than the hint, which moves into the empty input.
			field.Description, in.Placeholder = longer, field.Description
		}
		m.Fields = append(m.Fields, field)
	}
	return m
}

func input(f gateway.Field) component {
	if len(f.Choices) == 0 {
		return component{
			Type: discordgo.TextInputComponent, Style: int(discordgo.TextInputParagraph), Required: &f.Required,
			Value: markdown.Shorten(strings.Join(f.Default, "\n"), 4000, markdown.UTF16),
		}
	}
	least, most := 0, 1
	if f.Required {
		least = 1
	}
	if f.Many {
		most = len(f.Choices)
	}
	return component{
		Type: discordgo.SelectMenuComponent, Required: &f.Required, MinValues: &least, MaxValues: most,
		Options: options(f.Choices, f.Default[:min(most, len(f.Default))]),
	}
}
