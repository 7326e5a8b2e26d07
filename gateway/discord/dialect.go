package discord

import (
	"regexp"

	"chatbot/internal/markdown"
)

// dialect renders a page for the content of one message.
var dialect = markdown.Dialect{
	// A message holds 2,000 code points; the heading and notes get the rest.
	PageSize: 1650,
	Unit:     markdown.Runes,

	Markup:     true,
	AngleLinks: true,
	FixedFence: true,
	Greedy:     true,
	MaxHeading: 3,
	Tables:     markdown.Records,

	Mention: regexp.MustCompile(`<@[!&]?\d|@(?:everyone|here)`),
}
