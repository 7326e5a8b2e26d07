package discord

import (
	"regexp"
	"strings"
	"testing"

	"chatbot/internal/markdown"
	"chatbot/internal/markdown/markdowntest"
)

func TestDialectKeepsThePromises(t *testing.T) {
	markdowntest.Exercise(t, dialect, regexp.MustCompile(`<@[!&]?\d+>|@everyone|@here|\x00`))
}

func TestDialectRenders(t *testing.T) {
	const code = "**Note**\n```python\n# merge\n@decorator\nf(**a, **b)\n```"
	for text, want := range map[string]markdown.Page{
		code:                              {Text: code},
		"snake_case a[0] 1.5 (b)":         {Text: "snake_case a[0] 1.5 (b)"},
		"a_b c[0]\n```\n_, x](y)\n```":    {Text: "a\\_b c\\[0]\n```\n_, x](y)\n```"},
		"*a `*` b* [`]`](https://e.test)": {Text: "*a* `*` *b* `]` (<https://e.test>)"},
		"```\n\n```":                      {Text: "```\n \n```"},
		"#### @**here**":                  {Text: "**@\u200bhere**"},
		"|What|Where|\n|-|-|\n|**retry**|[guide](https://example.test/g)|": {
			Text: "- **What**: **retry** · **Where**: [guide](<https://example.test/g>)",
		},
		"-# a\n> **-# b**\n\n&#45;# c":   {Text: "-\\# a\n\n> **-\\# b**\n\n-\\# c"},
		`||a|| \_\_b\_\_ https://e.test`: {Text: `\|\|a\|\| \_\_b\_\_ <https://e.test>`},
		"~~~\n```\n-# a\n~~~":            {Text: "```\n``\u200b`\n-# a\n```", Inexact: true},
		"``` a`b``c ```":                 {Text: "``a`b`\u200b`c``", Inexact: true},
	} {
		if got := markdowntest.Render(dialect, text); len(got) != 1 || got[0] != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestDialectReopensALongFence(t *testing.T) {
	code := strings.Repeat("\tif a < b {\n\t\tf()\n\t}\n\n", 250)
	var joined string
	pages := markdowntest.Render(dialect, "```go\n"+code+"```")
	for _, p := range pages {
		inside, opens := strings.CutPrefix(p.Text, "```go\n")
		inside, closes := strings.CutSuffix(inside, "```")
		if joined += inside; !opens || !closes || p.Inexact {
			t.Errorf("not an exact go block: %+v", p)
		}
	}
	if joined != code || len(pages) != 4 {
		t.Errorf("%d pages rejoin to %q", len(pages), joined)
	}
}
