// Package view words what a thread is to show: it turns the facts in a delivery
// into text and buttons, the same for every platform.
package view

import (
	"fmt"

	"chatbot/gateway"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
	"chatbot/sessions"
)

// View is a delivery as people are to see it, before it is cut into posts. The
// heading goes on the first of those, and the notes and buttons on the last.
type View struct {
	Ping       []ids.User
	PingGroups []ids.Group
	Heading    string
	// Text is Markdown. For one delivery it only ever grows.
	Text    string
	Notes   []string
	Menus   []gateway.Menu
	Buttons []gateway.Button

	// Passing is set for a sign of waiting.
	Passing bool
	// Brief keeps Text to one post, where otherwise it may fill several.
	Brief bool
	// File is shared as well, if it has content. If not, its name is for Text,
	// should that be too long for its posts or not show exactly in them.
	File gateway.File
}

// Of returns the view of a delivery. Progress matters only to one that is growing.
func Of(d *sessions.Delivery, p Progress) View {
	switch {
	case d.Status != nil:
		return status(d.Status.Turn, p)
	case d.Growing():
		v := status(d.Answer.Turn, p)
		v.Text = p.Text
		return v
	case d.Answer != nil:
		return finished(d.Answer)
	case d.Approval != nil:
		return card(d.Approval)
	case d.Proposal != nil:
		return proposal(d.Proposal)
	case d.Queued != nil:
		return View{Passing: true, Notes: []string{fmt.Sprintf("⏳ Queued, with %s ahead of it.", Count(d.Queued.Ahead, "message"))}}
	case d.Menu != nil:
		return menu(d.Menu)
	case d.Panel != nil:
		return panel(d.Panel, d.Revision)
	default:
		n := d.Notice
		if len(n.File) > 0 {
			return View{Heading: n.Line, File: gateway.File{Name: fmt.Sprint(d.ID, "-", n.FileName), Content: string(n.File)}}
		}
		return View{Heading: n.Line, Text: n.Text, File: gateway.File{Name: fmt.Sprintf("message-%d.md", d.ID)}}
	}
}

func menu(m *sessions.Menu) View {
	v := View{Heading: "Which repository is this about? The question runs once you choose."}
	for _, name := range m.Repos[:min(len(m.Repos), gateway.MaxButtons)] {
		v.Buttons = append(v.Buttons, button(name, gateway.Neutral, Action{Kind: ChooseRepo, Ref: name}))
	}
	if more := len(m.Repos) - len(v.Buttons); more > 0 {
		v.Notes = []string{fmt.Sprintf("There are %d more: write !repo to list them, and !repo <name> to choose.", more)}
	}
	return v
}

// Count writes "1 tool" or "2 tools".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Name is a person as posts name them.
func Name(p sessions.Person) string {
	if p.Name == "" {
		return string(p.ID)
	}
	return Line(p.Name, 40)
}

// Line fits any text on one line of at most limit characters.
func Line(text string, limit int) string {
	return markdown.Shorten(oneLine(text), limit, markdown.Runes)
}
