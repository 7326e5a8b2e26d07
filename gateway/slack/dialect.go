package slack

import (
	"regexp"

	"chatbot/internal/markdown"
)

// dialect renders a page for one markdown block.
var dialect = markdown.Dialect{
	// An edit holds 4,000 characters, which may mean bytes.
	PageSize: 3800,
	Unit:     markdown.Bytes,
	// Slack makes a block of each, and of the text around them: 45 of a post's 50.
	MaxStandalone: 22,

	Markup:   true,
	Entities: true,
	Rules:    true,
	Tasks:    true,
	Tables:   markdown.Native,

	// Slack does not say whether it reads tokens, bare @here or entities inside
	// code, so mentions are broken there too, and the rest is treated as doubtful.
	Mention: regexp.MustCompile(
		`<(?:@\w|#[CDG][A-Z0-9]|!(?i:here|channel|everyone|group|subteam))|@(?i:here|channel|everyone)(?:\b|_)`),
	Doubtful: regexp.MustCompile(`&(?:amp|lt|gt);|<(?:https?://|mailto:|!date\^)[^\s>]*[|>]`),
}
