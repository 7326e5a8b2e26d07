// Package markdowntest holds the promises that every dialect must keep.
package markdowntest

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"chatbot/internal/markdown"
)

// Check runs a property with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Render returns the pages of a finished answer.
func Render(d markdown.Dialect, text string) []markdown.Page {
	pages, _ := markdown.NewPager(d).Pages(text, true, 0)
	return pages
}

// Join returns the text of all pages, with a line break between them.
func Join(pages []markdown.Page) string {
	texts := make([]string, len(pages))
	for i, p := range pages {
		texts[i] = p.Text
	}
	return strings.Join(texts, "\n")
}

// Stream feeds text to a pager in chunks of the given sizes, over and over, and
// returns its pages. It fails if any page on the way is blank, over the limit or
// matches forbidden, or if a finished page differs from what a fresh pager makes.
func Stream(t rapid.TB, d markdown.Dialect, forbidden *regexp.Regexp, text string, sizes ...int) []markdown.Page {
	t.Helper()
	want, pager, checked := Render(d, text), markdown.NewPager(d), 0
	for i, at := 0, 0; ; i++ {
		done := at == len(text)
		pages, _ := pager.Pages(text[:at], done, 0)
		finished := max(len(pages)-1, 0)
		for finished > 0 && pages[finished-1].Open {
			finished--
		}
		if finished < checked || finished > len(want) || !slices.Equal(pages[:finished], want[:finished]) || done && !slices.Equal(pages, want) {
			t.Fatalf("after %d bytes of %q\nthe pages are %q\nbut end up as %q", at, text, Join(pages), Join(want))
		}
		for _, p := range pages[checked:] {
			if strings.TrimSpace(p.Text) == "" || !utf8.ValidString(p.Text) || d.PageSize > 0 && d.Unit.Len(p.Text) > d.PageSize {
				t.Fatalf("a page of %q is blank, invalid or too long: %q", text[:at], p.Text)
			}
			if forbidden.MatchString(p.Text) {
				t.Fatalf("a page of %q holds %q: %q", text[:at], forbidden.FindString(p.Text), p.Text)
			}
		}
		if done {
			return pages
		}
		checked, at = finished, min(at+sizes[i%len(sizes)], len(text))
	}
}

// Exercise checks a dialect on generated answers. No page may match forbidden.
func Exercise(t *testing.T, d markdown.Dialect, forbidden *regexp.Regexp) {
	t.Helper()
	stream := func(t *rapid.T, text string) string {
		sizes := rapid.SliceOfN(rapid.IntRange(1, len(text)/4+1), 1, 4).Draw(t, "chunks")
		return Join(Stream(t, d, forbidden, text, append(sizes, len(text)/4+1)...))
	}
	t.Run("each word appears once, in order", func(t *testing.T) {
		word := regexp.MustCompile(`w\d+`)
		Check(t, func(t *rapid.T) {
			text := Document(t)
			got, want := word.FindAllString(stream(t, text), -1), word.FindAllString(text, -1)
			if !slices.Equal(got, want) {
				t.Fatalf("%q shows the words %v", text, got)
			}
		})
	})
	t.Run("ill-formed Markdown loses no letter", func(t *testing.T) {
		Check(t, func(t *rapid.T) {
			text := Soup(t)
			if got := stream(t, text); strings.Count(got, "Ж") < strings.Count(text, "Ж") {
				t.Fatalf("%q shows as %q", text, got)
			}
		})
	})
	t.Run("300 numbered lines go on in further posts", func(t *testing.T) {
		for _, format := range []string{"%d. %025d\n", "line %03d %021d\n"} {
			var b strings.Builder
			for i := 1; i <= 300; i++ {
				fmt.Fprintf(&b, format, i, i)
			}
			pages := Stream(t, d, forbidden, b.String(), 97)
			if got := Join(pages) + "\n"; got != b.String() {
				t.Errorf("got\n%s", got)
			}
			if live, _ := markdown.NewPager(d).Pages(b.String(), false, 0); !slices.Equal(live, pages) {
				t.Errorf("%d of %d pages show before the answer ends", len(live), len(pages))
			}
		}
	})
	t.Run("a mention is harmless wherever it is cut", func(t *testing.T) {
		for _, shape := range []string{"%s", "`%s`", "```\n%s\n```", "[%s](https://e.test)", "[a](https://e.test/%s)", "|a|\n|-|\n|%s|", "```%s"} {
			text := fmt.Sprintf(shape, "@everyone,<@&42>,<!channel>,<@U1>,<@1>,&lt;!here&gt;,&#64;here")
			if len(Stream(t, d, forbidden, text, 1)) == 0 || forbidden.MatchString(d.Literal(text)) {
				t.Errorf("%q is lost, or live as a literal", text)
			}
		}
	})
}
