package view

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"chatbot/gateway"
	"chatbot/sessions"
)

// Action is what a button does. Buttons outlive the process that made them, so
// their encoding is part of the stored format.
type Action struct {
	Kind ActionKind
	// Ref is the turn, the approval or the repository that it is about.
	Ref string
	// Option is the index of an approval's option.
	Option int
}

// ActionKind tells the buttons apart.
type ActionKind string

// The buttons.
const (
	StopTurn   ActionKind = "stop"
	RetryTurn  ActionKind = "retry"
	ShowTools  ActionKind = "tools"
	Decide     ActionKind = "decide"
	ChooseRepo ActionKind = "repo"
	// Propose's Ref is a proposal.
	Propose ActionKind = "propose"
	// FillForm's Option is the part of the form.
	FillForm ActionKind = "form"
	// Set's Ref, and the values of its menu, are tokens.
	Set ActionKind = "set"
)

// ParseAction reads the action of a click, and reports whether it is one of ours.
func ParseAction(text gateway.Action) (a Action, ok bool) {
	_, err := fmt.Sscan(strings.ReplaceAll(string(text), ":", " "), &a.Kind, &a.Ref, &a.Option)
	return a, err == nil && a.Option >= 0
}

// Encode is the inverse of ParseAction.
func (a Action) Encode() gateway.Action {
	return gateway.Action(fmt.Sprintf("%s:%s:%d", a.Kind, a.Ref, a.Option))
}

var needs = map[ActionKind]gateway.Need{
	Decide: gateway.Awaited, FillForm: gateway.Awaited, ChooseRepo: gateway.Awaited, Propose: gateway.Offered,
}

func button(label string, style gateway.Style, a Action) gateway.Button {
	return gateway.Button{Label: label, Style: style, Action: a.Encode(), OpensForm: a.Kind == FillForm, Need: needs[a.Kind]}
}

// Token stands, in a menu, for a name of the agent's that may be of any length.
func Token(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("#%x", sum[:8])
}

// IsToken reports whether text looks like what Token returns.
func IsToken(text string) bool { return len(text) == len(Token("")) && text[0] == '#' }

func menuOf(label string, a Action, choices []sessions.Choice) gateway.Menu {
	m := gateway.Menu{Label: Line(label, lineWidth), Action: a.Encode()}
	for _, choice := range choices {
		m.Choices = append(m.Choices, gateway.Choice{Label: Line(choice.Label, 75), Value: choice.Value})
	}
	return m
}
