package markdown

import (
	"regexp"
	"strings"
)

const minFence = 3

var languageName = regexp.MustCompile(`^[[:alnum:]][\w+#.-]{0,31}`)

// Code returns text as an inline code span. Line breaks become spaces.
func Code(text string) string {
	if text == "" {
		return ""
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", " "), "\n", " ")
	first, last := text[0], text[len(text)-1]
	if first == '`' || last == '`' || first == ' ' && last == ' ' && strings.Trim(text, " ") != "" {
		text = " " + text + " "
	}
	ticks := strings.Repeat("`", spanTicks(text))
	return ticks + text + ticks
}

// Fence returns code as a fenced block, which nothing in the code can close.
func Fence(lang, code string) string {
	fence := strings.Repeat("`", fenceLength(code))
	return fence + language(lang) + "\n" + strings.TrimSuffix(code, "\n") + "\n" + fence
}

func language(info string) string { return languageName.FindString(info) }

// spanTicks is the length of the shortest run of backticks that is not in code.
func spanTicks(code string) int {
	used := map[int]bool{}
	for run := range strings.FieldsFuncSeq(code, notTick) {
		used[len(run)] = true
	}
	n := 1
	for used[n] {
		n++
	}
	return n
}

func fenceLength(code string) int {
	n := minFence
	for run := range strings.FieldsFuncSeq(code, notTick) {
		n = max(n, len(run)+1)
	}
	return n
}

func notTick(r rune) bool { return r != '`' }

// safeCode makes a line of code harmless, and reports whether it may now show
// otherwise than as written.
func (d *Dialect) safeCode(code string) (safe string, inexact bool) {
	safe = d.breakMentions(printable(code))
	if d.FixedFence {
		safe = breakRuns(safe, "```")
	}
	return safe, safe != code || d.Doubtful != nil && strings.ContainsAny(code, "&<") && d.Doubtful.MatchString(code)
}

// breakRuns parts backticks with invisible spaces until no run is left.
func breakRuns(code, run string) string {
	for strings.Contains(code, run) {
		code = strings.ReplaceAll(code, run, run[1:]+invisible+"`")
	}
	return code
}
