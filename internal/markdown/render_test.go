package markdown_test

import (
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"chatbot/internal/markdown"
	"chatbot/internal/markdown/markdowntest"
)

func TestMarkdownThatIsAlreadyRightStaysAsItIs(t *testing.T) {
	for _, text := range []string{
		"Use snake_case (not camelCase) in 1.5, a[0], 2 * 3, C:\\dir, a -> b, R&D, #12 and --flag.\n1.5 is next.",
		"# One\n\n###### Six\ntext",
		"**bold *both* bold** ~~gone~~ ``a`b`` `` `c ``",
		"3. a\n   - [x] b\n   - [ ] c\n4. d\n\n   e\n\n5. f",
		"> a\n> \n> > b\n\n---",
		"| a | b |\n| :-: | --: |\n| `x\\|y` | [l](mailto:a@e.test) |",
		"````md\n```go\n\n\tx\n```\n````",
		"\\# a\n1\\. b\n\\- c\n\\> d\n\\===\nwow\\![l](https://e.test)",
	} {
		if got := show(native, text); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestRewriting(t *testing.T) {
	for text, want := range map[string]string{
		"Title\n===\n* __a__ _b_":                "# Title\n- **a** *b*",
		"![alt](https://e.test/i.png \"title\")": "[alt](<https://e.test/i.png>) (title)",
		"[main](cmd/main.go) [a.go](a.go)":       "main (cmd/main.go) a.go",
		"[x](javascript:alert(1))":               "x (javascript:alert(1))",
		"[https://good.test](https://bad.test)":  "<https://good.test> (<https://bad.test>)",
		"(see https://e.test/__init__.py).":      "(see <https://e.test/__init__.py>).",
		"[a](<https://e.test/a b|@here>)":        "[a](<https://e.test/a%20b%7C%40here>)",
		"<b>x</b> <std::map>":                    `\<b>x\</b> \<std::map>`,
		"[1]: https://e.test":                    `\[1\]: <https://e.test>`,
		"#### Deep\n- [x] a":                     "**Deep**\n- ☑ a",
		"|h|\n|-|\n|a|b|":                        `- **h**: a\| b`,
		"|h|i|\n|-|-|\n|a|":                      "- **h**: a · **i**: –",
		"a\nb\n- \nc":                            "a\nb\n\n\\-\nc",
		"```go title=a.go\nx\n```":               "`go title=a.go`\n```go\nx\n```",
		strings.Repeat(">", 10) + "a":            strings.Repeat("> ", 8) + `\>>a`,
	} {
		if got := show(limited, text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPlain(t *testing.T) {
	const (
		text = "**a** \\* &lt; [l](https://e.test) \x1b[2J&#27;\n\n|name|n|\n|-|-:|\n|日本語|1|\n|b|200|\n\n```\n\t\x1b\n```"
		want = "a * < l (https://e.test) ␛[2J␛\n\nname      n\n──────  ───\n日本語    1\nb       200\n\n```\n\t␛\n```"
	)
	if got := show(markdown.Plain, text); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHalfWrittenMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"a **bo":                   "a **bo**",
		"a **bo*":                  "a **bo**",
		"a **":                     "a",
		"a **b\nc *d ":             "a **b**\n**c *d***",
		"a ~~b":                    "a ~~b~~",
		"a `f(*x":                  "a `f(*x`",
		"a `":                      "a",
		"`a[0` b_c 2 * 3":          "`a[0` b_c 2 * 3",
		"see [the gui":             "see the gui",
		"see **[guide](https://e.": "see **guide**",
		"hi <!chan":                "hi",
		"hi &l":                    "hi",
		"caf\xc3":                  "caf",
		"a\n-":                     "a",
		"- a\n- [":                 "- a",
		"## A **b":                 "## A **b**",
		"```go\nx := `a":           "```go\nx := `a\n```",
		"```go\nx\n``":             "```go\nx\n```",
		"a\n\n| b | c |\n|--":      "a",
		"|a|b|\n|-|-|\n| **c":      "| a | b |\n| --- | --- |\n| **c** |  |",
	} {
		if pages, _ := markdown.NewPager(native).Pages(text, false, 0); markdowntest.Join(pages) != want {
			t.Errorf("%q: got %+v, want %q", text, pages, want)
		}
	}
}

func TestQuotedTextComesBackAsItWas(t *testing.T) {
	markdowntest.Check(t, func(t *rapid.T) {
		text := strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\n' && r != '\t' {
				return -1
			}
			return r
		}, markdowntest.Soup(t))
		text = strings.ToValidUTF8(text[:min(len(text), 1000)], "")
		words := func(s string) string { return strings.Join(strings.Fields(s), " ") }
		for _, shape := range []string{"%", "# %", "> %"} {
			got := show(markdown.Plain, strings.Replace(shape, "%", markdown.Escape(text), 1))
			if shape == "> %" {
				got = strings.ReplaceAll(got, "\n> ", "\n")
			}
			if want := strings.Replace(shape, "%", text, 1); words(text) != "" && words(got) != words(want) {
				t.Fatalf("Escape(%q) = %q shows as %q", text, markdown.Escape(text), got)
			}
		}
		for _, quoted := range []string{markdown.Fence("go", text), "a " + markdown.Code("b"+text)} {
			if got := show(markdown.Plain, quoted); got != quoted {
				t.Fatalf("%q shows as %q", quoted, got)
			}
		}
	})
}

func TestShorten(t *testing.T) {
	for _, c := range []struct {
		text  string
		limit int
		unit  markdown.Unit
		want  string
	}{
		{"abc", 3, markdown.Bytes, "abc"},
		{"abcdef", 5, markdown.Bytes, "ab…"},
		{"abc", 2, markdown.Bytes, ""},
		{"a👩‍👩‍👧b", 6, markdown.Runes, "a…"},
		{strings.Repeat("🧪", 70), 100, markdown.UTF16, strings.Repeat("🧪", 49) + "…"},
	} {
		if got := markdown.Shorten(c.text, c.limit, c.unit); got != c.want {
			t.Errorf("Shorten(%q, %d) = %q, want %q", c.text, c.limit, got, c.want)
		}
	}
}
