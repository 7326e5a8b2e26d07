package github

import (
	"regexp"
	"strings"

	"chatbot/internal/markdown"
)

var (
	atEntity = regexp.MustCompile(`(?i)&(#0*64|#x0*40|commat)`)
	atWord   = regexp.MustCompile(`\S*@\S*`)
	// An @ after a letter or a digit, as in an address or in pkg@v2, mentions nobody.
	mentioning = regexp.MustCompile(`(^|[^[:alnum:]@])@+([^@])`)
	closing    = regexp.MustCompile(`(?i)(clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)([\s:]*)(#\d|gh-\d|[\w.-]+/[\w.-]+#\d|https?://)`)
)

// Defuse returns Markdown that notifies nobody on GitHub. Outside code, the @ of a
// mention becomes a full-width one: unlike an invisible space, a reader can see that.
func Defuse(text string) string {
	// A rewrite can change what is code.
	for before := ""; text != before; {
		before, text = text, markdown.MapProse(text, defuseMentions)
	}
	return text
}

// DefuseTitle is for a title or a commit message, in which nothing is code.
func DefuseTitle(text string) string { return defuseMentions(text) }

// DefuseCommit is [DefuseTitle] for text that would close an issue once it is merged.
func DefuseCommit(text string) string {
	return closing.ReplaceAllString(DefuseTitle(text), "$1${2}issue $3")
}

func defuseMentions(text string) string {
	return atWord.ReplaceAllStringFunc(atEntity.ReplaceAllString(text, "&amp;$1"), func(word string) string {
		switch {
		case strings.Contains(word, "://"):
			return strings.ReplaceAll(word, "@", "%40")
		case strings.Contains(word, "&") || mentioning.MatchString(word): // in HTML, "&nbsp@" is a space and an @
			return strings.ReplaceAll(word, "@", "＠")
		default:
			return word
		}
	})
}
