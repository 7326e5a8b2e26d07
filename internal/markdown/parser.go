package markdown

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// Deeper nesting and wider tables stay text.
const (
	maxDepth   = 8
	maxColumns = 32
)

// grammar is GitHub's Markdown without HTML, which stays text, and without what
// would let a line change others far above it: link definitions, and underlined
// headings of several lines.
var grammar = parser.New(
	parser.WithDefaultParsers(false),
	parser.WithBlockParsers(
		util.Prioritized[parser.BlockParser](guarded{parser.NewSetextHeadingParser(), afterOneLine}, 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized[parser.BlockParser](guarded{parser.NewListParser(), shallow}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized[parser.BlockParser](guarded{parser.NewBlockquoteParser(), shallow}, 800),
		util.Prioritized(parser.NewParagraphParser(), 900),
	),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewAutoLinkParser(), 300),
		util.Prioritized(parser.NewEmphasisParser(), 400),
		util.Prioritized[parser.InlineParser](addressParser{}, 500),
	),
	parser.WithParagraphTransformers(util.Prioritized[parser.ParagraphTransformer](saneTables{}, 100)),
	parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser()),
)

// guarded opens its block only where allowed.
type guarded struct {
	parser.BlockParser
	allowed func(parent ast.Node) bool
}

func (g guarded) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if !g.allowed(parent) {
		return nil, parser.NoChildren
	}
	return g.BlockParser.Open(parent, r, pc)
}

func afterOneLine(parent ast.Node) bool {
	p, ok := parent.LastChild().(*ast.Paragraph)
	return ok && len(p.Source()) == 1
}

func shallow(n ast.Node) bool {
	depth := 0
	for ; n.Parent() != nil; n = n.Parent() {
		if n.Kind() != ast.KindList {
			depth++
		}
	}
	return depth < maxDepth
}

// saneTables hides two kinds of delimiter row from the table parser: an overly
// wide one, to which it would pad every row, and one without a bar, which it
// accepts or not depending on what follows.
type saneTables struct{}

func (saneTables) Transform(p *ast.Paragraph, r text.Reader, _ parser.Context) {
	for i, segment := range p.Source() {
		row := segment.Bytes(r.Source())
		bars := bytes.Count(row, []byte("|"))
		if i > 0 && (bars == 0 || bars > maxColumns+1) && len(bytes.Trim(row, "|:- \t\r\n")) == 0 {
			rest := ast.NewParagraph()
			rest.SetSource(p.Source()[i:])
			p.SetSource(p.Source()[:i])
			p.Parent().InsertAfter(p, rest)
			return
		}
	}
}

// addressParser keeps a bare address in one piece of text, so that the
// underscores of https://host/__init__.py are not taken for emphasis.
type addressParser struct{}

var afterScheme = regexp.MustCompile("^://[^\\s<>\\[\\]\\\\*`]*[[:alnum:]/]")

func (addressParser) Trigger() []byte { return []byte{':'} }

func (addressParser) Parse(_ ast.Node, r text.Reader, _ parser.Context) ast.Node {
	rest, segment := r.PeekLine()
	n := len(afterScheme.Find(rest))
	if n == 0 {
		return nil
	}
	r.Advance(n)
	return ast.NewText(text.NewSingleLineValueFromSegment(segment.WithStop(segment.Start+n), r.Decoder()))
}
