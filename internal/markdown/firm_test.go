package markdown_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"chatbot/internal/markdown"
	"chatbot/internal/markdown/markdowntest"
)

// appendable renders what may be appended of text after each byte of it.
func appendable(text string) (all []string) {
	d := native
	d.PageSize, d.MaxStandalone = 0, 0
	for n := range len(text) + 1 {
		if pages, _ := markdown.NewPager(d).Pages(markdown.Firm(text[:n]), false, 0); len(pages) > 0 {
			all = append(all, markdown.Unclosed(pages[0].Text))
		}
	}
	return all
}

func TestFirmTextOnlyGrows(t *testing.T) {
	text := "## A title\n\nSome **bold words** and `a < b`, [a long label](https://e.test/a) and *more of it*.\n\n" +
		"- one item\n  - 日本語の文\n1. first\n\n```go\nfunc f(a, b *int) {\n\n\treturn a\n}\n```\n\n> a quote\n> goes on\n\n" +
		"| a b | c |\n|---|---|\n| d e | f |\n\nThe end\n"
	sent := ""
	for _, page := range appendable(text) {
		if strings.HasPrefix(page, sent) {
			sent = page
		} else if !strings.HasPrefix(sent, page) {
			t.Fatalf("%q does not go on from %q", page, sent)
		}
	}
	if !strings.HasSuffix(sent, "The end") {
		t.Errorf("it got only as far as %q", sent)
	}
}

func TestFirmTextNeverMentions(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"@", "here", "<", "!here>", "@U1>", "`", "\n```\n", " ", "\n", "*", "[", "](x)", "語"})
	markdowntest.Check(t, func(t *rapid.T) {
		for _, page := range appendable(strings.Join(rapid.SliceOfN(pieces, 1, 12).Draw(t, "pieces"), "")) {
			if mention.MatchString(page) {
				t.Fatalf("%q mentions", page)
			}
		}
	})
}

func TestBreak(t *testing.T) {
	for _, marked := range []string{
		"one\n\ntwo\n\n¦three four ", "one\n\n¦# Two\n\nthree four ", "one\n\n¦```\na\n\nb c ", "```\na\n```\n\n¦b c ",
		"¦- one\n\n  two three ", "a paragraph that is long ¦enou", "a paragraph that is long ¦**and bold ",
	} {
		if got, want := markdown.Break(strings.Replace(marked, "¦", "", 1), 20), strings.Index(marked, "¦"); got != want {
			t.Errorf("%q breaks at %d", marked, got)
		}
	}
}

func TestWhatOverflowsAPageShowsBeforeItsLineEnds(t *testing.T) {
	pages, _ := markdown.NewPager(native).Pages(strings.Repeat("word ", 100)+"last", false, 0)
	if len(pages) != 2 || !pages[0].Open || !strings.HasSuffix(pages[1].Text, "last") {
		t.Errorf("got %+v", pages)
	}
}
