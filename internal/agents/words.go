package agents

import (
	"errors"
	"fmt"
	"strings"

	"chatbot/acp"
)

// WordsError is a failure as an agent put it. It may quote what people wrote.
type WordsError string

func (e WordsError) Error() string { return string(e) }

// WithoutWords is the text of an error, less what an agent wrote of it.
func WithoutWords(err error) string {
	const withheld = "[the agent's words are logged only at --log-level debug]"
	text := err.Error()
	if reply, ok := errors.AsType[*acp.Error](err); ok {
		text = strings.ReplaceAll(text, reply.Error(), fmt.Sprintf("code %d %s", reply.Code, withheld))
	}
	if words, ok := errors.AsType[WordsError](err); ok && words != "" {
		text = strings.ReplaceAll(text, string(words), withheld)
	}
	return text
}
