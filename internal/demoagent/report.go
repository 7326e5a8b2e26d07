package demoagent

import (
	"fmt"
	"slices"
	"strings"

	"chatbot/internal/markdown"
)

// report words the findings as Markdown.
func report(words []string, f findings) string {
	var b strings.Builder
	if f.matched == 0 {
		fmt.Fprintf(&b, "I found nothing for %s in %s.", listed(words), files(f.searched))
	} else {
		fmt.Fprintf(&b, "I looked for %s and found matches in %d of %s.", listed(words), f.matched, files(f.searched))
	}
	if f.partial {
		b.WriteString(" There were too many to search them all.")
	}
	if f.matched > len(f.best) {
		b.WriteString(" These fit best.")
	}
	for _, m := range f.best {
		if len(m.lines) == 0 {
			fmt.Fprintf(&b, "\n\n%s matches by its name.", markdown.Code(m.path))
			continue
		}
		var quoted []string
		for _, c := range m.inOrder() {
			quoted = append(quoted, fmt.Sprintf("%4d  %s", c.number, c.text))
		}
		place := fmt.Sprintf("%s:%d", m.path, m.lines[0].number)
		fmt.Fprintf(&b, "\n\n%s\n%s", markdown.Code(place), markdown.Fence("", strings.Join(quoted, "\n")))
	}
	return b.String()
}

// listing is the findings as a file, in the form that grep gives them.
func listing(words []string, f findings) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Best matches for: %s\n\n", strings.Join(words, ", "))
	for _, m := range f.best {
		if len(m.lines) == 0 {
			fmt.Fprintln(&b, m.path)
		}
		for _, c := range m.inOrder() {
			fmt.Fprintf(&b, "%s:%d: %s\n", m.path, c.number, c.text)
		}
	}
	return b.String()
}

func (m match) inOrder() []citation {
	return slices.SortedFunc(slices.Values(m.lines), func(a, b citation) int { return a.number - b.number })
}

func listed(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "“" + markdown.Escape(word) + "”"
	}
	return strings.Join(quoted, ", ")
}

func files(n int) string {
	if n == 1 {
		return "1 text file"
	}
	return fmt.Sprintf("%d text files", n)
}
