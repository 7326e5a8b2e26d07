package conversation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"chatbot/acp"
	"chatbot/internal/agents"
	"chatbot/internal/markdown"
	"chatbot/internal/secret"
)

// preview returns Markdown that shows exactly what a tool call would run or change.
// Paths are shortened by paths; commands and content lose nothing but secrets.
func preview(tool acp.ToolCall, profile *agents.Profile, paths, secrets *secret.Scrubber) string {
	var blocks []string
	show := func(lang, text string) {
		blocks = append(blocks, markdown.Fence(lang, reveal(secrets.Replace(text))))
	}
	diffs := tool.Diffs
	if len(diffs) == 0 && profile.Diffs != nil {
		diffs = profile.Diffs(tool.RawInput)
	}
	for _, diff := range diffs {
		name := strings.ReplaceAll(paths.Replace(diff.Path), "\n", `\n`)
		if unified := udiff.Unified(name, name, diff.Old, diff.New); unified != "" {
			show("diff", unified)
		} else {
			show("diff", "+++ "+name)
		}
	}

	var fields map[string]json.RawMessage
	_ = json.Unmarshal(tool.RawInput, &fields) // input of another shape is shown as it is
	var command string
	switch {
	case json.Unmarshal(fields["command"], &command) == nil:
		show("sh", command)
		if delete(fields, "command"); len(fields) > 0 {
			show("", listFields(fields))
		}
	case len(diffs) > 0 && fields["command"] == nil:
	case len(fields) > 0:
		show("", listFields(fields))
	case fields == nil && len(tool.RawInput) > 0:
		show("json", string(tool.RawInput))
	default:
		show("", strings.TrimSpace(strings.Join(slices.Concat([]string{tool.Title}, tool.Paths, []string{tool.Output}), "\n")))
	}
	return strings.Join(blocks, "\n\n")
}

// listFields writes one line of JSON for each field, so no value can pass for another.
func listFields(fields map[string]json.RawMessage) string {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fmt.Fprintf(&lines, "%q: ", name)
		_ = encoder.Encode(fields[name]) // it has been decoded once
	}
	return lines.String()
}

var invisible = []*unicode.RangeTable{
	unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point,
}

// reveal spells out the characters that would hide or reorder what is being approved.
func reveal(text string) string {
	var (
		b    strings.Builder
		last rune
	)
	for i, r := range text {
		spacing := r == '\n' || r == '\t' || strings.HasPrefix(text[i:], "\r\n")
		emoji := r == '\ufe0f' && unicode.Is(unicode.So, last) // it colours the symbol before it
		if last = r; !spacing && !emoji && unicode.In(r, invisible...) {
			fmt.Fprintf(&b, "⟨%U⟩", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
