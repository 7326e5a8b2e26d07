package markdown_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"chatbot/internal/markdown"
	"chatbot/internal/markdown/markdowntest"
)

// Small pages put a page break into every construct.
var (
	mention  = regexp.MustCompile(`<[@!]\w|<@&|@(?:here|everyone)`)
	controls = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x9f]`)
	native   = markdown.Dialect{
		PageSize: 400, MaxStandalone: 4, Markup: true, Entities: true, Rules: true, Tasks: true, Tables: markdown.Native, Mention: mention,
	}
	limited = markdown.Dialect{
		PageSize: 300, Unit: markdown.UTF16, Markup: true, AngleLinks: true, FixedFence: true, Greedy: true, MaxHeading: 3, Tables: markdown.Records, Mention: mention,
	}
)

func show(d markdown.Dialect, text string) string {
	return markdowntest.Join(markdowntest.Render(d, text))
}

func TestDialectsKeepThePromises(t *testing.T) {
	t.Run("native", func(t *testing.T) { markdowntest.Exercise(t, native, mention) })
	t.Run("limited", func(t *testing.T) { markdowntest.Exercise(t, limited, mention) })
	t.Run("plain", func(t *testing.T) { markdowntest.Exercise(t, markdown.Plain, controls) })
}

// A marker that is left open or badly escaped shows once its page is parsed again.
func TestEachPageReadsBackAsItsText(t *testing.T) {
	layout := regexp.MustCompile("(?m)^(?:[ >#\u200b-]|\\d+\\.|```(?:go)?)+|\\(https://e.test/a_b\\)|one|two|[\\s─·:\u200b]")
	markdowntest.Check(t, func(t *rapid.T) {
		text := markdowntest.Document(t)
		var got string
		for _, p := range markdowntest.Render(native, text) {
			got += show(markdown.Plain, p.Text) + "\n"
		}
		if got, want := layout.ReplaceAllString(got, ""), layout.ReplaceAllString(show(markdown.Plain, text), ""); got != want {
			t.Fatalf("%q\nreads back as %q\nwant          %q", text, got, want)
		}
	})
}

func TestWindowsDoNotShow(t *testing.T) {
	markdowntest.Check(t, func(t *rapid.T) {
		text := markdowntest.Document(t)
		if got, want := markdowntest.Render(native, text), markdown.InOneWindow(native, text); !slices.Equal(got, want) {
			t.Fatalf("%q\nshows as %q\nwant     %q", text, markdowntest.Join(got), markdowntest.Join(want))
		}
	})
}

func TestSplitting(t *testing.T) {
	d := native
	d.PageSize = 40
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"at a paragraph": {"one two three four five\n\nsix\nseven eight nine", []string{"one two three four five", "six\nseven eight nine"}},
		"at a line":      {"one two three four five\nsix seven eight nine", []string{"one two three four five", "six seven eight nine"}},
		"at a word, inside styles": {
			"**one two three four five *six seven eight nine***",
			[]string{"**one two three four five *six seven***", "***eight nine***"},
		},
		"inside a link": {
			"[one two three four five six](https://e.test)",
			[]string{"[one two three four](https://e.test)", "[five six](https://e.test)"},
		},
		"at a grapheme":     {strings.Repeat("👩‍👩‍👧", 3), []string{"👩‍👩‍👧👩‍👩‍👧", "👩‍👩‍👧"}},
		"inside a grapheme": {"e" + strings.Repeat("\u0301", 21), []string{"e" + strings.Repeat("\u0301", 19), "\u0301\u0301"}},
		"after escaping":    {strings.Repeat("<", 11), []string{strings.Repeat("&lt;", 10), "&lt;"}},
		"before a heading":  {"one two three four five\n\n# Six\n\nseven eight", []string{"one two three four five", "# Six\n\nseven eight"}},
		"numbering":         {"1. one two three\n1. four five six\n1. seven", []string{"1. one two three\n2. four five six", "3. seven"}},
		"nested list":       {"- a\n  - one two three four five\n    - six seven", []string{"- a\n  - one two three four five", "- six seven"}},
		"quote":             {"> one two three four five\n> six seven eight nine", []string{"> one two three four five", "> six seven eight nine"}},
		"table":             {"|h|\n|-|\n|one two|\n|three four five|", []string{"| h |\n| --- |\n| one two |", "| h |\n| --- |\n| three four five |"}},
		"row too long":      {"|h|\n|-|\n|one two three four five six seven|", []string{"- **h**: one two three four five six", "seven"}},
		"standalone blocks": {"# a\n# b\n# c\n# d\n# e", []string{"# a\n# b\n# c\n# d", "# e"}},
	} {
		var got []string
		for _, p := range markdowntest.Stream(t, d, mention, c.text, 1) {
			got = append(got, p.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// Each answer spans many of the windows in which it is parsed.
func TestLongBlocksStayWhole(t *testing.T) {
	d := native
	d.PageSize, d.MaxStandalone = 0, 0
	var counted strings.Builder
	for i := range 300 {
		fmt.Fprintf(&counted, "\n>    %d. item", i+1)
	}
	for text, want := range map[string]string{
		"> 1. a" + strings.Repeat("\n>    1. item", 300):      "> 1. a" + counted.String(),
		"- a\n  ~~~go" + strings.Repeat("\n  \t# *x*\n", 300): "- a\n```go" + strings.Repeat("\n\t# *x*\n", 300)[:2399] + "\n```",
		"    a" + strings.Repeat("\n     *b*", 300):           "```\na" + strings.Repeat("\n *b*", 300) + "\n```",
		"| h |\n| --- |" + strings.Repeat("\n| a |", 300):     "",
		"**a" + strings.Repeat(" b", 4000) + "**":             "",
	} {
		if want == "" {
			want = text
		}
		if got := markdowntest.Join(markdowntest.Stream(t, d, mention, text, 1021)); got != want {
			t.Errorf("%.30q… shows as %.60q… (%d bytes), want %d bytes", text, got, len(got), len(want))
		}
	}
}

func TestLineLongerThanAWindowStaysWhole(t *testing.T) {
	for _, text := range []string{"> a" + strings.Repeat(" word", 10000), "```\n" + strings.Repeat("*é", 20000) + "\n```\n\nafter"} {
		if got := markdowntest.Join(markdowntest.Stream(t, markdown.Plain, controls, text, 5003)); got != text {
			t.Errorf("%.30q… has %d bytes, want %d", text, len(got), len(text))
		}
	}
}

func TestCodeLineLongerThanAPageIsInexact(t *testing.T) {
	code := strings.Repeat("é ", 12000)
	pages := markdowntest.Stream(t, native, mention, markdown.Fence("", code), 5000)
	var got string
	for _, p := range pages {
		got += strings.TrimSuffix(strings.TrimPrefix(p.Text, "```\n"), "\n```")
	}
	if got != code || !pages[0].Inexact {
		t.Errorf("got %d of %d bytes, inexact: %v", len(got), len(code), pages[0].Inexact)
	}
}

func TestLimit(t *testing.T) {
	text := strings.Repeat("A paragraph of a few words.\n\n", 100)
	all := markdowntest.Render(native, text)
	pager := markdown.NewPager(native)
	for limit := 1; limit <= len(all)+1; limit++ {
		pages, more := pager.Pages(text, true, limit)
		if !slices.Equal(pages, all[:min(limit, len(all))]) || more != (limit < len(all)) {
			t.Errorf("limit %d of %d: %d pages, more: %v", limit, len(all), len(pages), more)
		}
	}
	work := func(text string) float64 {
		return testing.AllocsPerRun(1, func() { markdown.NewPager(native).Pages(text, true, 2) })
	}
	if short, long := work(text), work(strings.Repeat(text, 100)); long > 2*short {
		t.Errorf("text past the limit raised allocations from %v to %v", short, long)
	}
}

func TestBlankTextHasNoPages(t *testing.T) {
	for _, text := range []string{"", " \t\n\n", "\u00a0", "```\n```", strings.Repeat("\n", 40000)} {
		if pages := markdowntest.Render(native, text); len(pages) > 0 {
			t.Errorf("%.20q has the pages %+v", text, pages)
		}
	}
}

func FuzzPages(f *testing.F) {
	f.Add("1. **a** [b](https://e.test)\n   ```go\n   \t<@U1>\n", uint8(9), uint8(40))
	f.Add("> |a|b|\n> |-|-|\n> |`c`|&lt;!here&gt;|\n\nd\n===\n", uint8(30), uint8(20))
	f.Fuzz(func(t *testing.T, text string, chunk, times uint8) {
		text = strings.Repeat(text, int(times)+1)
		text = text[:min(len(text), 20000)]
		for _, d := range []markdown.Dialect{native, limited} {
			markdowntest.Stream(t, d, mention, text, int(chunk)+1, len(text)/8+1)
		}
	})
}

func BenchmarkPages(b *testing.B) {
	d := native
	d.PageSize, d.MaxStandalone = 3800, 22
	const typical = "## Retries\n\nThe **client** waits in `backoff.Next`, as [the guide](https://e.test/g) says, and then tries again.\n\n" +
		"1. Read the limit\n2. Wait for it\n\n```go\nfunc f() {\n\treturn a < b\n}\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n"
	for _, input := range [][2]string{
		{"typical", typical},
		{"line", "word "},
		{"word", "a"},
		{"brackets", "["},
		{"links", "[a]("},
		{"stars", "*a "},
		{"ticks", "a`b``c"},
		{"quotes", ">"},
		{"lists", "- "},
		{"lines", "*a\n"},
		{"columns", strings.Repeat("|-", 500) + "\n"},
	} {
		for _, size := range []int{10_000, 100_000, 1_000_000} {
			text := strings.Repeat(input[1], size/len(input[1])) + "a"
			for _, chunk := range []int{len(text), 1000} {
				b.Run(fmt.Sprintf("%s/%dKB/streamed=%v", input[0], size/1000, chunk < len(text)), func(b *testing.B) {
					b.SetBytes(int64(len(text)))
					for b.Loop() {
						pager := markdown.NewPager(d)
						for at := chunk; at < len(text); at += chunk {
							pager.Pages(text[:at], false, 0)
						}
						pager.Pages(text, true, 0)
					}
				})
			}
		}
	}
}
