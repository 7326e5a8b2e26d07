package slack

import (
	"cmp"
	"crypto/rand"

	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
	"chatbot/internal/markdown"
)

const (
	maxLabel       = 75  // of a button or a choice, in UTF-16 units
	maxPlaceholder = 150 // in bytes

	// opensForm is the value of a button that does.
	opensForm = "form"
)

var buttonStyles = map[gateway.Style]slackapi.Style{gateway.Primary: slackapi.StylePrimary, gateway.Danger: slackapi.StyleDanger}

// controls lays out a post's menus and buttons, and says how much of the room for text is left.
func controls(post gateway.Post, room int) (blocks []slackapi.Block, left int) {
	var menus, buttons []slackapi.BlockElement
	left = room
	for _, m := range post.Menus {
		// Choices share two thirds of the room, which shortens them only if there are very many.
		choices := options(m.Choices, room*2/3/max(1, len(post.Menus)*len(m.Choices)))
		placeholder := label(m.Label, maxPlaceholder, maxPlaceholder)
		menus = append(menus, slackapi.NewOptionsSelectBlockElement(slackapi.OptTypeStatic, placeholder, string(m.Action), choices...))
		left -= len(placeholder.Text)
		for _, choice := range choices {
			left -= len(choice.Text.Text)
		}
	}
	for _, b := range post.Buttons {
		button := slackapi.NewButtonBlockElement(string(b.Action), "", label(b.Label, maxLabel, room)).WithStyle(buttonStyles[b.Style])
		if b.OpensForm {
			button.Value = opensForm
		}
		buttons = append(buttons, button)
		left -= len(button.Text.Text)
	}
	if len(menus) > 0 {
		// A menu goes on showing what was picked until its block has another id.
		blocks = append(blocks, slackapi.NewActionBlock(rand.Text(), menus...))
	}
	if len(buttons) > 0 {
		blocks = append(blocks, slackapi.NewActionBlock("", buttons...))
	}
	return blocks, left
}

// options gives each label at most room bytes.
func options(choices []gateway.Choice, room int) (all []*slackapi.OptionBlockObject) {
	for _, choice := range choices {
		all = append(all, slackapi.NewOptionBlockObject(choice.Value, label(choice.Label, maxLabel, room), nil))
	}
	return all
}

// label is never empty, and at most limit UTF-16 units and room bytes long.
func label(text string, limit, room int) *slackapi.TextBlockObject {
	const bytesPerUnit = 3
	return plain(cmp.Or(markdown.Shorten(fit(text, min(room, bytesPerUnit*limit)), limit, markdown.UTF16), "…"))
}
