package view

import (
	"fmt"

	"chatbot/gateway"
	"chatbot/sessions"
)

func panel(p *sessions.Panel, revision int) View {
	v := View{Heading: "Settings of this thread"}
	for _, s := range p.Settings {
		label := s.Name + ": " + s.Current
		if len(v.Menus) < gateway.MaxMenus && len(s.Choices) > 0 {
			// The revision makes it a new menu, which forgets a pick that was refused.
			v.Menus = append(v.Menus, menuOf(label, Action{Kind: Set, Ref: Token(s.ID), Option: revision}, s.Choices))
		} else {
			v.Notes = append(v.Notes, fmt.Sprintf("%s (!settings %s <value>)", Line(label, lineWidth), Line(s.ID, 40)))
		}
	}
	return v
}
