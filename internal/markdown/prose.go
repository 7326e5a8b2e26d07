package markdown

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
)

var (
	// fullGrammar has the HTML and link definitions that GitHub reads, and grammar lacks.
	fullGrammar = parser.New(parser.WithExtensions(extension.NewTableParser()))
	// GitHub's parser may pair backticks otherwise than ours: after an address, which
	// can swallow one, in a footnote, or where a lone CR ends a line.
	doubtfulSpans  = regexp.MustCompile("(?i)(://|www\\.)\\S*`")
	doubtfulBlocks = regexp.MustCompile(`\[\^.*\]:|\r[^\n]`)
)

// MapProse rewrites each stretch of text that GitHub might show as anything but code.
func MapProse(text string, rewrite func(string) string) string {
	var b strings.Builder
	done := 0
	for _, code := range certainCode(text) {
		if code[0] >= done {
			b.WriteString(rewrite(text[done:code[0]]) + text[code[0]:code[1]])
			done = code[1]
		}
	}
	return b.String() + rewrite(text[done:])
}

// certainCode returns where fenced lines and code spans start and end, in order.
func certainCode(text string) (ranges [][2]int) {
	doubt, spans := doubtfulBlocks.MatchString(text), !doubtfulSpans.MatchString(text)
	var walk func(ast.Node)
	walk = func(parent ast.Node) {
		for n := range parent.Children() {
			switch n := n.(type) {
			case *ast.HTMLBlock: // an open tag may swallow the start of any code below
				doubt = true
			case *ast.CodeBlock:
				if n.CodeBlockKind == ast.CodeBlockKindFenced {
					for _, line := range n.Value.Segments() {
						ranges = append(ranges, [2]int{line.Start, line.Stop})
					}
				}
			case *ast.CodeSpan:
				if spans {
					for _, part := range n.Value.Indices() {
						ranges = append(ranges, [2]int{part.Start, part.Stop})
					}
				}
			default:
				walk(n)
			}
		}
	}
	if walk(fullGrammar.Parse([]byte(text))); doubt {
		return nil
	}
	return ranges
}
