package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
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
	r := newRewriter(source)
	return r.rewrite(r.blockParsers(blockHooks{}), r.inlineParsers(), r.addMarkup).text()
}

// blockHooks, unless nil, are told where the markers of blocks stand, which goldmark's tree forgets. See [observer].
type blockHooks struct {
	rule, item, heading, quote func(parent, node ast.Node, line span)
	indentedCode, paragraph    func(ast.Node, parser.Context)
}

// blockParsers leaves out HTML blocks, so that styles apply inside them, and link
// definitions, which stay as typed along with the links that use them unless a hook adds them.
func (r *rewriter) blockParsers(on blockHooks) []parser.BlockParser {
	depth := depthLimit(r.source)
	return []parser.BlockParser{
		observer{BlockParser: parser.NewThematicBreakParser(), line: on.rule},
		depthLimiter{parser.NewListParser(), depth},
		observer{BlockParser: parser.NewListItemParser(), line: on.item},
		observer{BlockParser: parser.NewCodeBlockParser(), closing: on.indentedCode},
		observer{BlockParser: pieceSplitter{parser.NewATXHeadingParser(), r.source}, line: on.heading},
		&fenceParser{BlockParser: parser.NewFencedCodeBlockParser(), source: r.source},
		observer{BlockParser: depthLimiter{parser.NewBlockquoteParser(), depth}, line: on.quote},
		observer{BlockParser: pieceSplitter{parser.NewParagraphParser(), r.source}, closing: on.paragraph},
	}
}

// An observer reports each line that opens or continues a block, without the
// white space around it, and the block itself before it is closed.
type observer struct {
	parser.BlockParser
	line    func(parent, node ast.Node, line span)
	closing func(ast.Node, parser.Context)
}

func (o observer) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line := trimmedLine(reader)
	node, state := o.BlockParser.Open(parent, reader, pc)
	if node != nil && o.line != nil {
		o.line(parent, node, line)
	}
	return node, state
}

func (o observer) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	line := trimmedLine(reader)
	state := o.BlockParser.Continue(node, reader, pc)
	if state&parser.Continue != 0 && o.line != nil {
		o.line(node.Parent(), node, line)
	}
	return state
}

func (o observer) Close(node ast.Node, reader text.Reader, pc parser.Context) {
	if o.closing != nil {
		o.closing(node, pc)
	}
	o.BlockParser.Close(node, reader, pc)
}

func trimmedLine(reader text.Reader) span {
	_, line := reader.PeekLine()
	line = line.TrimLeftSpace(reader.Source())
	line = line.TrimRightSpace(reader.Source())
	return span{line.Start, max(line.Start, line.Stop)}
}

func (r *rewriter) inlineParsers() []parser.InlineParser {
	links := parser.NewLinkParser()
	return []parser.InlineParser{
		r.inline("`", readCode),
		linkParser{links, links.(parser.CloseBlocker), r.source},
		r.inline("<", readAutoLink),
		parser.NewRawHTMLParser(),
		r.inline(":.", readURL),
		r.inline(`\`, readEscape),
		r.inline("*_~|", readDelimiter),
	}
}

func (r *rewriter) inline(triggers string, read func(cursor) ast.Node) inlineParser {
	return inlineParser{r.source, triggers, read}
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

// An inlineParser calls read at each of its triggers. If that returns nil, the next parser is tried.
type inlineParser struct {
	source, triggers string
	read             func(cursor) ast.Node
}

func (p inlineParser) Trigger() []byte { return []byte(p.triggers) }

func (p inlineParser) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	_, line := reader.Position()
	return p.read(cursor{parent, reader, pc, p.source, line.Start, p.source[:line.Start], p.source[line.Start:line.Stop]})
}

// A cursor is goldmark's state at a trigger.
type cursor struct {
	parent ast.Node
	reader text.Reader
	pc     parser.Context
	source string
	start  int    // the trigger's offset
	before string // all the source up to start
	line   string // from start to the end of its line
}

// asTyped takes the next n bytes as text, so that no other parser sees them.
func (c cursor) asTyped(n int) ast.Node {
	c.reader.Advance(n)
	return ast.NewTextSegment(text.NewSegment(c.start, c.start+n))
}

// replace takes the next n bytes, and puts other text in their place.
func (c cursor) replace(n int, with string) ast.Node {
	c.reader.Advance(n)
	return &markup{edits: []edit{{span: span{c.start, c.start + n}, text: with}}}
}
