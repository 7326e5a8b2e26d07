package tasks

import (
	"regexp"
	"strings"
)

const (
	asComment = "Your last message may be posted on GitHub as it stands, so have it hold the result and nothing else."
	draftForm = "a first line of the form `Title: …`, a blank line, and then the body in Markdown, with nothing before or after"
	asDraft   = "Answer with " + draftForm + "."

	// Revising goes with a reply in a thread that has an open draft.
	Revising = "The issue that you drafted has not been created yet. If this message asks for a change to it, answer with the whole new draft: " +
		draftForm + ". If not, answer as usual, with no such line."
)

var (
	titleLine = regexp.MustCompile(`(?im)^[#* ]*title\**:[* ]*(\S.*)$`)
	heading   = regexp.MustCompile(`^#+ `)
)

// ParseDraft splits an answer into an issue's title and body. If it has no line that
// says which is the title, marked is false and its first line stands in.
func ParseDraft(answer string) (title, body string, marked bool) {
	answer = strings.TrimSpace(answer)
	if at := titleLine.FindStringSubmatchIndex(answer); at != nil && !strings.Contains(answer[:at[0]], "```") {
		title, body, marked = answer[at[2]:at[3]], answer[at[1]:], true
	} else {
		title, body, _ = strings.Cut(answer, "\n")
	}
	return strings.Trim(heading.ReplaceAllString(title, ""), "* \r"), strings.TrimSpace(body), marked
}
