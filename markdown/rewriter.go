package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A rewriter gathers the edits and styles that turn one source into a text.
type rewriter struct {
	source string
	edits  []edit
	styled []styledSpan

	// replaced has the stretches, in order, in which the inline parsers have no say.
	replaced    []span
	definitions []definition
	usedTargets map[string]bool
	cellsLeft   int
}

// A definition is the line that gives a reference link its target.
type definition struct {
	span
	target string
}

func newRewriter(source string) *rewriter {
	return &rewriter{source: source, usedTargets: map[string]bool{}, cellsLeft: maxCells}
}

// rewrite parses the source, visits each node in order, and makes the edits that have been gathered.
// It also removes, with the white space before it, each definition whose target has been used.
func (r *rewriter) rewrite(blocks []parser.BlockParser, inlines []parser.InlineParser, visit func(ast.Node)) byteText {
	p := parser.NewParser(parser.WithBlockParsers(inOrder(blocks)...), parser.WithInlineParsers(inOrder(inlines)...))
	_ = ast.Walk(p.Parse(text.NewReader([]byte(r.source))), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil
	})
	for _, d := range r.definitions {
		if r.usedTargets[d.target] {
			r.replace(span{r.trimEnd(span{0, d.start}).end, d.end}, "")
		}
	}
	return byteText{plain: r.source, styled: r.styled}.apply(r.edits)
}

func inOrder[P any](parsers []P) []util.PrioritizedValue {
	ordered := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		ordered[i] = util.Prioritized(p, i)
	}
	return ordered
}

// addMarkup takes the edits and the style of a node that is markup.
func (r *rewriter) addMarkup(node ast.Node) {
	if m, ok := node.(*markup); ok && !slices.ContainsFunc(m.edits, func(e edit) bool { return r.isReplaced(e.start) }) {
		r.edits, r.usedTargets[m.target] = append(r.edits, m.edits...), true
		r.style(m.content.span, m.content.style)
	}
}

func (r *rewriter) replace(s span, text string) {
	r.edits = append(r.edits, edit{span: s, text: text})
}

func (r *rewriter) style(s span, style Style) {
	if style != "" {
		r.styled = append(r.styled, styledSpan{s, style})
	}
}

func (r *rewriter) isReplaced(offset int) bool {
	_, found := slices.BinarySearchFunc(r.replaced, offset, func(s span, offset int) int {
		if s.start <= offset && offset < s.end {
			return 0
		}
		return s.start - offset
	})
	return found
}

func (r *rewriter) text(s span) string { return r.source[s.start:s.end] }

func (r *rewriter) trimEnd(s span) span {
	return span{s.start, s.start + len(strings.TrimRight(r.text(s), " \t\r\n"))}
}

// linesOf returns a block's lines, without the white space around them.
func (r *rewriter) linesOf(block ast.Node) (lines []span) {
	for _, line := range block.Lines().Sliced(0, block.Lines().Len()) {
		start := line.Stop - len(strings.TrimLeft(r.source[line.Start:line.Stop], " \t"))
		lines = append(lines, r.trimEnd(span{start, line.Stop}))
	}
	return lines
}
