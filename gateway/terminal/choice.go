package terminal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"chatbot/gateway"
)

// choice is a button, or an item of a menu or of a form's field.
type choice struct {
	gateway.Button
	value string // of an item
}

func items(action gateway.Action, of []gateway.Choice) []choice {
	choices := make([]choice, len(of))
	for i, item := range of {
		choices[i] = choice{gateway.Button{Label: item.Label, Action: action}, item.Value}
	}
	return choices
}

// choices lists all that a post offers, in the order in which it is numbered.
func (p *post) choices() []choice {
	var choices []choice
	for _, menu := range p.Menus {
		choices = append(choices, items(menu.Action, menu.Choices)...)
	}
	for _, button := range p.Buttons {
		choices = append(choices, choice{Button: button})
	}
	return choices
}

// listLines numbers choices, one to a line.
func listLines(choices []choice) []line {
	lines := make([]line, len(choices))
	for i, c := range choices {
		lines[i] = gatewayLine(fmt.Sprintf("%d) %s", i+1, c.Label), bold)
	}
	return lines
}

// cardLines lists a card's choices, those of each menu under its label.
func (p *post) cardLines() []line {
	var lines []line
	list := listLines(p.choices())
	for _, menu := range p.Menus {
		lines = append(append(lines, gatewayLine(menu.Label, normal)), list[:len(menu.Choices)]...)
		list = list[len(menu.Choices):]
	}
	return append(lines, list...)
}

// panelLines shows the menus of a post that is not a card: all of them if their
// choices are new, which it reports, and otherwise the labels that have changed.
func (p *post) panelLines() (lines []line, listed bool) {
	before := p.menus
	p.menus = p.Menus
	listed = len(p.Menus) > 0 && !slices.EqualFunc(before, p.Menus, func(a, b gateway.Menu) bool { return slices.Equal(a.Choices, b.Choices) })
	n := 0
	for i, menu := range p.Menus {
		if listed || before[i].Label != menu.Label {
			lines = append(lines, gatewayLine(menu.Label, normal))
		}
		if listed {
			var row []string
			for _, item := range menu.Choices {
				n++
				// With no-break spaces, a row wraps between choices.
				row = append(row, fmt.Sprintf("%d)\u00a0%s", n, strings.Join(strings.Fields(item.Label), "\u00a0")))
			}
			lines = append(lines, line{margin: textMargin, text: strings.Join(row, "  ")})
		}
	}
	if listed {
		lines = append(lines, gatewayLine("To change one, type /pick and a number or a name.", dim))
	}
	return lines, listed
}

// choose returns the choice that text names. It reports whether text is an attempt
// to choose even if it names none: a number out of range, or a label that two share.
func choose(choices []choice, text string) (chosen *choice, attempt bool) {
	n, err := strconv.Atoi(text)
	if err == nil && 1 <= n && n <= len(choices) {
		return &choices[n-1], true
	}
	for i, c := range choices {
		if strings.EqualFold(c.Label, text) {
			if chosen != nil {
				return nil, true
			}
			chosen = &choices[i]
		}
	}
	return chosen, chosen != nil || err == nil
}

func chooseAgain(choices []choice) string {
	return fmt.Sprintf("Choose a number from 1 to %d.", len(choices))
}
