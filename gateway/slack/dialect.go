package slack

import "chatbot/internal/markdown"

var dialect = markdown.Dialect{PageSize: 3800, Unit: markdown.Bytes}
