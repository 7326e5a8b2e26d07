package slack

import (
	"regexp"
	"strings"
	"testing"

	"chatbot/internal/markdown"
	"chatbot/internal/markdown/markdowntest"
)

func TestDialectKeepsThePromises(t *testing.T) {
	markdowntest.Exercise(t, dialect, regexp.MustCompile(`<@\w+[|>]|<!(?:here|channel|everyone|subteam)|@(?:here|channel|everyone)\b`))
}

func TestDialectLeavesCodeAndTablesAlone(t *testing.T) {
	for _, text := range []string{
		"**Note**\n```python\n# merge\nf(**a, **b)\n```",
		"```html\n<!DOCTYPE html>\n<div>\n@decorator\n\ta < b && c\n```",
		"| What | Where |\n| --- | --- |\n| **retry** | [guide](https://example.test/g) |",
	} {
		if got := markdowntest.Render(dialect, text); len(got) != 1 || got[0] != (markdown.Page{Text: text}) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestDialectOwnsUpToInexactCode(t *testing.T) {
	for text, want := range map[string]markdown.Page{
		"<!channel> @here": {Text: "&lt;!channel&gt; @\u200bhere"},
		"`<@U1>`":          {Text: "`<\u200b@U1>`", Inexact: true},
		"`&lt;`":           {Text: "`&lt;`", Inexact: true},
	} {
		if got := markdowntest.Render(dialect, text); len(got) != 1 || got[0] != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestDialectLeavesFiveBlocksToSpare(t *testing.T) {
	for _, p := range markdowntest.Render(dialect, strings.Repeat("a\n\n# b\n\nc\n\n---\n\nd\n\n|e|\n|-|\n|f|\n\n", 40)) {
		if blocks := strings.Count(p.Text, "\n\n") + 1; blocks > 45 {
			t.Errorf("a page expands to %d blocks", blocks)
		}
	}
}
