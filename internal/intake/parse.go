package intake

import (
	"strings"
	"unicode"

	"chatbot/internal/spell"
)

// call is what a text asks for: a command, a slip of one, or else a question.
type call struct {
	command *command
	// argument is what follows the command, or the whole of a question.
	argument string
	// marked is set if the text began with "!".
	marked bool
	// forAgent is set if argument is an allowed command of the agent's own.
	forAgent bool
	// unknown is a word that was meant as a command, and near the one it resembles.
	unknown, near string
}

// parse takes a text for a command only if all of it fits one, so that no question
// is swallowed for starting with a command's name.
func (r *request) parse(text string) call {
	text = strings.TrimSpace(text)
	question := call{argument: text}
	if r.From.Bot {
		return question
	}
	body, marked := strings.CutPrefix(text, "!")
	word, rest := cutWord(body)
	if rest == "" {
		word = strings.TrimRight(word, ".!?…")
	}
	word = strings.ToLower(word)
	fits := func(c *command) bool { return c != nil && (rest == "" || c.takes != nil && c.takes(r, rest)) }

	if c := r.findCommand(word); c != nil {
		if fits(c) && (marked || r.slash || c.bare && rest == "") {
			return call{command: c, argument: rest, marked: marked}
		}
		return question
	}
	if name, slashed := strings.CutPrefix(word, "/"); marked || slashed || r.slash && rest == "" {
		if passed := strings.TrimSpace("/" + name + " " + rest); len(r.attachments) == 0 && r.agent() != nil && r.agent().Allows(passed) {
			return call{argument: passed, marked: marked, forAgent: true}
		}
	}
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return question
	}
	// After a slash most words begin a question, so only a close slip counts.
	near := ""
	if marked {
		near = spell.Nearest(word, Names(r.Tasks), 2)
	} else if r.slash && rest == "" && len(word) > 3 {
		near = spell.Nearest(word, Names(r.Tasks), 1)
	}
	if fits(r.findCommand(near)) || marked && rest == "" {
		return call{unknown: word, near: near, marked: marked}
	}
	return question
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}
