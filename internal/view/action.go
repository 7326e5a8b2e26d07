package view

import (
	"fmt"
	"strings"

	"chatbot/gateway"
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
)

// ParseAction reads the action of a click, and reports whether it is one of ours.
func ParseAction(text gateway.Action) (a Action, ok bool) {
	_, err := fmt.Sscan(strings.ReplaceAll(string(text), ":", " "), &a.Kind, &a.Ref, &a.Option)
	return a, err == nil && a.Option >= 0
}

func button(label string, style gateway.Style, a Action) gateway.Button {
	return gateway.Button{Label: label, Style: style, Action: gateway.Action(fmt.Sprintf("%s:%s:%d", a.Kind, a.Ref, a.Option))}
}
