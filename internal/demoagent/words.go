package demoagent

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"
)

const maxWords = 8

// asks matches the line after which the gateway puts the question.
var asks = regexp.MustCompile(`(?m)^(?:[^>\n].*)? asks:$`)

var stopWords = strings.Fields(`
	a about after all also am an and any anything are as at be because been before being but by can code could
	describe did do does doesn doing don done each explain find for from get gets give had happen happens has have
	here how i if in into is isn it its just know like ll look me mean means my need no not of on or our out please
	re repo repository should show so some tell than thanks that the their them then there these they this those to
	up us use used uses ve want was we were what when where which who whose why will with work works would you your`)

// question returns what was asked, without the preamble and the quoted context.
func question(prompt []sdk.ContentBlock) string {
	for _, block := range slices.Backward(prompt) {
		if block.Text != nil {
			parts := asks.Split(block.Text.Text, 2)
			return parts[len(parts)-1]
		}
	}
	return ""
}

// keywords returns the first few words that are worth a search, in lower case.
func keywords(question string) []string {
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(question), func(r rune) bool { return !inWord(r) }) {
		repeated := slices.ContainsFunc(words, func(w string) bool { return stem(w) == stem(word) })
		if len(word) > 1 && len(word) <= maxQuoted && !repeated && !slices.Contains(stopWords, word) {
			if words = append(words, word); len(words) == maxWords {
				break
			}
		}
	}
	return words
}

func inWord(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

// stem drops an English ending, so that "retries" finds "retry" and "retried".
func stem(word string) string {
	const shortest = 4
	for _, ending := range []string{"ies", "ied", "ing", "ed", "es", "s", "y"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= shortest {
			return rest
		}
	}
	return word
}

// mentions reports whether a word of text starts with stem, counting each part of
// camelCase and snake_case as a word. lower is text in lower case.
func mentions(text, lower, stem string) bool {
	for at := 0; ; at++ {
		i := strings.Index(lower[at:], stem)
		if i < 0 {
			return false
		}
		at += i
		// Not every script parts its words, and changing case can move offsets.
		if at == 0 || stem[0] >= utf8.RuneSelf || len(text) != len(lower) {
			return true
		}
		if before := lower[at-1]; before < 'a' || before > 'z' || text[at] != lower[at] {
			return true
		}
	}
}
