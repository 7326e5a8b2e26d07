package markdowntest

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// fragments are the pieces of which awkward answers are made.
var fragments = []string{
	"\n", "\n", "\n", "\n\n", "\r\n", " ", " ", "  ", "    ", "\t", "Ж", "Ж", "Ж word ", "a", "1", "é", "👩‍👩‍👧", "\u0301", "\xff", "\x1b", "\x00",
	"*", "**", "_", "__", "~", "~~", "`", "``", "```", "\n```go\n", "\n```\n", "~~~", "\\", "|", "||", "!", "[", "]", "](", "(", ")", "<", ">", "&",
	"- ", "\n- ", "\n  - ", "\n1. ", "7) ", "> ", "\n> ", "# ", "#", "-", "-# ", "---", "\n===\n", "[x] ", "\n|a|b|\n|-|-|\n", "\n|-|\n",
	"https://e.test/", "[Ж](https://e.test/", "mailto:", "@", "here", "@here", "@everyone", "<!channel>", "<@U1>", "<@&42>", "<@1>",
	"&lt;", "&gt;", "&#64;", "&#10;", "&#32;", "&amp;", "!here",
}

// Soup draws ill-formed Markdown, in which pieces repeat enough to fill pages.
func Soup(t *rapid.T) string {
	var b strings.Builder
	for range rapid.IntRange(1, 10).Draw(t, "runs") {
		run := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 12).Draw(t, "run"), "")
		times := rapid.SampledFrom([]int{1, 1, 1, 1, 1, 1, 2, 3, 20, 100}).Draw(t, "times")
		b.WriteString(strings.Repeat(run, times))
	}
	return b.String()
}

// Document draws well-formed Markdown whose words are numbered: w1, w2 and so on.
func Document(t *rapid.T) string {
	d := document{t: t}
	return d.blocks(0, 8)
}

type document struct {
	t *rapid.T
	n int
}

func (d *document) some(most int, separator string, part func() string) string {
	parts := make([]string, rapid.IntRange(1, most).Draw(d.t, "count"))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (d *document) word() string {
	d.n++
	return fmt.Sprintf("w%d", d.n)
}

func (d *document) phrase() string {
	shape := rapid.SampledFrom([]string{
		"%s", "%s", "**%s**", "*%s*", "~~%s~~", "***%s** too*", "`%s`", "[%s](https://e.test/a_b)", "%s snake_case a[0] 2 * 3",
		`%s \*\[\_\|\~ \\`, "%s <div> &lt;!here&gt; @everyone", "%s 日本語 🧪",
	}).Draw(d.t, "shape")
	return fmt.Sprintf(shape, d.some(20, " ", d.word))
}

func (d *document) line() string { return d.some(3, " ", d.phrase) }

// wrapped is a style that spans lines.
func (d *document) wrapped() string {
	shape := rapid.SampledFrom([]string{" %s", " **%s**", " _%s_", " `%s`", " [%s](https://e.test/a_b)"}).Draw(d.t, "wrapper")
	return fmt.Sprintf(shape, d.some(12, "\n", d.word))
}

func (d *document) blocks(depth, most int) string {
	return d.some(most, "\n\n", func() string {
		switch rapid.IntRange(0, 7-min(depth, 2)/2*3).Draw(d.t, "block") {
		case 0:
			return d.some(6, "\n", d.line) + d.wrapped()
		case 1:
			return "## " + d.phrase()
		case 2:
			return "```go\n" + d.some(40, "\n", func() string { return "\tf(**a, " + d.word() + ") // a < b && c" }) + "\n```"
		case 3:
			return "| one | two |\n|---|--:|\n" + d.some(12, "\n", func() string { return "| " + d.phrase() + " | " + d.word() + " |" })
		case 4:
			return "___"
		case 5:
			return "> " + strings.ReplaceAll(d.blocks(depth+1, 3), "\n", "\n> ")
		default:
			marker := rapid.SampledFrom([]string{"-  ", "1. "}).Draw(d.t, "marker")
			return d.some(4, "\n", func() string { return marker + strings.ReplaceAll(d.blocks(depth+1, 2), "\n", "\n   ") })
		}
	})
}
