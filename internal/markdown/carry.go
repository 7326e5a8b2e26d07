package markdown

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
)

// filler stands in for text that was read in an earlier window. Two lines of it
// make a paragraph that no underline turns into a heading.
const (
	filler          = "x"
	fillerParagraph = filler + "\n" + filler + "\n"
)

// reopen returns Markdown that leaves the parser inside a block, as it is in src.
// It reuses the lines that opened the block and its containers, so that their
// indentation stays exact.
func reopen(src string, n ast.Node) string {
	switch n := n.(type) {
	case *ast.Paragraph:
		return leadIn(src, n, startOf(n)) + fillerParagraph
	case *ast.CodeBlock:
		if n.CodeBlockKind == ast.CodeBlockKindIndented {
			return leadIn(src, n, n.Value.Segments()[0].Start) + "    " + filler + "\n"
		}
		return leadIn(src, n, n.Pos()) + src[n.Pos():lineEnd(src, n.Pos())]
	case *gfm.Table:
		header := n.FirstChild().Pos()
		return leadIn(src, n, header) + src[header:lineEnd(src, lineEnd(src, header))]
	case *ast.ListItem:
		return leadIn(src, n, n.Pos()) + src[n.Pos():lineEnd(src, n.Pos())]
	default:
		return leadIn(src, n, n.Pos()) + "#\n"
	}
}

// reopenLine is like reopen, but stops in the middle of the last line, after one
// filler. Anything but code goes on as a paragraph.
func reopenLine(src string, l line) string {
	if l.kind == codeLine {
		return reopen(src, l.node) + src[lineStart(src, l.from):l.from] + filler
	}
	return leadIn(src, l.node, startOf(l.node)) + fillerParagraph + filler
}

// leadIn returns the markers of the containers of n, which starts at an offset.
func leadIn(src string, n ast.Node, at int) string {
	start := lineStart(src, at)
	markers := src[start:min(at, len(src))]
	for n = n.Parent(); n != nil; n = n.Parent() {
		if n.Pos() >= start || n.Kind() != ast.KindListItem && n.Kind() != ast.KindBlockquote {
			continue
		}
		start = lineStart(src, n.Pos())
		opener := src[start:lineEnd(src, start)]
		if content := startOf(n.FirstChild()) - start; content < len(opener) {
			opener = opener[:max(content, 0)]
		} else {
			opener = strings.TrimRight(opener, " \t\r\n") + " "
		}
		markers = opener + "#\n" + markers
	}
	return markers
}
