package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markupChars are the characters that inline markup is made of.
const markupChars = "*_~|`[]<\\"

// Parse converts Markdown to styled text.
//
// Bold, italic, ~~strikethrough~~, ||spoilers||, inline code and fenced code
// become ranges, and a link becomes "label (url)". A backslash before *, _, ~
// or ` makes that character literal, except in a Windows path. Everything else
// stays as typed: headings, lists, quotes, tables, HTML, white space, and text
// that only looks like markup, such as 2*3*4, __init__.py and URLs.
//
// The time taken is linear in the size of source. To keep it so, a paragraph
// with hundreds of markers is read in pieces, and a style that spans two of
// them stays as typed. Invalid UTF-8 becomes U+FFFD.
func Parse(source string) Text {
	source = strings.ToValidUTF8(source, "\uFFFD")
	if !strings.ContainsAny(source, markupChars) {
		return Text{Plain: source}
	}
	d := byteText{plain: source}
	var edits []edit
	tree := newParser(source, nil).Parse(text.NewReader([]byte(source)))
	_ = ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if m, ok := node.(*markup); ok && entering {
			edits = append(edits, m.edits...)
			if m.content.style != "" {
				d.styled = append(d.styled, m.content)
			}
		}
		return ast.WalkContinue, nil
	})
	return d.apply(edits).text()
}

// newParser leaves out HTML blocks, so that styles apply inside them, and link
// definitions, which then stay as typed along with the links that use them.
// Unless nil, paragraph is told of each one before it is closed.
func newParser(source string, paragraph func(ast.Node, parser.Context)) parser.Parser {
	depth := depthLimit(source)
	return parser.NewParser(
		parser.WithBlockParsers(inOrder[parser.BlockParser](
			parser.NewThematicBreakParser(),
			depthLimiter{parser.NewListParser(), depth},
			parser.NewListItemParser(),
			parser.NewCodeBlockParser(),
			pieceSplitter{parser.NewATXHeadingParser(), source},
			&fenceParser{parser.NewFencedCodeBlockParser(), source, map[ast.Node]span{}},
			depthLimiter{parser.NewBlockquoteParser(), depth},
			observer{BlockParser: pieceSplitter{parser.NewParagraphParser(), source}, closing: paragraph},
		)...),
		parser.WithInlineParsers(inOrder(inlineParsers(source)...)...),
	)
}

func inlineParsers(source string) []parser.InlineParser {
	return []parser.InlineParser{
		codeParser{parser.NewCodeSpanParser(), source},
		linkParser{parser.NewLinkParser(), source},
		autoLinkParser{parser.NewAutoLinkParser(), source},
		parser.NewRawHTMLParser(),
		urlParser{source},
		escapeParser{source},
		delimiterParser{source},
	}
}

func inOrder[P any](parsers ...P) []util.PrioritizedValue {
	ordered := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		ordered[i] = util.Prioritized(p, i)
	}
	return ordered
}

var kindMarkup = ast.NewNodeKind("SignalMarkup")

// markup is the one kind of node that changes the source. It holds what
// goldmark's own nodes forget: where their delimiters stand.
type markup struct {
	ast.BaseInline
	edits   []edit
	content styledSpan // zero when the markup gives no style
	target  string     // of a link or an image
}

// enclosed is markup that drops what stands around inner.
func enclosed(style Style, outer, inner span) *markup {
	return &markup{
		edits:   []edit{cut(outer.start, inner.start), cut(inner.end, outer.end)},
		content: styledSpan{inner, style},
	}
}

func cut(start, end int) edit { return edit{span: span{start, end}} }

func (*markup) Kind() ast.NodeKind { return kindMarkup }

// IsRaw keeps goldmark from looking for lines to parse in a fenced block's markup.
func (*markup) IsRaw() bool { return true }

func (m *markup) Dump(source []byte, level int) { ast.DumpHelper(m, source, level, nil, nil) }

func offsetOf(reader text.Reader) int {
	_, segment := reader.Position()
	return segment.Start
}

// asTyped takes the next n bytes as text, so that no other parser sees them.
func asTyped(reader text.Reader, n int) ast.Node {
	start := offsetOf(reader)
	reader.Advance(n)
	return ast.NewTextSegment(text.NewSegment(start, start+n))
}
