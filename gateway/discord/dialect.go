package discord

import "chatbot/internal/markdown"

var dialect = markdown.Dialect{PageSize: 1650, Unit: markdown.Runes}
