package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// readCode turns goldmark's code spans into markup.
func readCode(c cursor) ast.Node {
	node := parser.NewCodeSpanParser().Parse(c.parent, c.reader, c.pc)
	if node.Kind() != ast.KindCodeSpan {
		return node
	}
	outer, ticks := span{c.start, offsetOf(c.reader)}, runLength(c.line)
	inner := span{outer.start + ticks, outer.end - ticks}
	code := c.source[inner.start:inner.end]
	if isBlank(code) {
		return node
	}
	if oneOf(firstRune(code), " \n") && oneOf(lastRune(code), " \n") {
		inner = span{inner.start + 1, inner.end - 1}
	}
	return enclosed(Monospace, outer, inner)
}

// fenceParser gives each of goldmark's fenced blocks its markup as a child.
type fenceParser struct {
	parser.BlockParser
	source string
	end    int // of the latest closing fence, which is an earlier block's if this one has none
}

func (p *fenceParser) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	_, line := reader.PeekLine()
	state := p.BlockParser.Continue(node, reader, pc)
	if state&parser.Close != 0 {
		p.end = p.trimLineEnd(line.Stop)
	}
	return state
}

func (p *fenceParser) Close(node ast.Node, reader text.Reader, pc parser.Context) {
	p.BlockParser.Close(node, reader, pc)
	if block, ok := node.(*ast.FencedCodeBlock); ok && !isBlank(string(block.Lines().Value(reader.Source()))) {
		node.AppendChild(node, p.markup(block))
	}
}

func (p *fenceParser) markup(block *ast.FencedCodeBlock) *markup {
	lines := block.Lines().Sliced(0, block.Lines().Len())
	inner := span{lines[0].Start, p.trimLineEnd(lines[len(lines)-1].Stop)}
	// The opening fence is on the line above the code.
	lineEnd := strings.LastIndexByte(p.source[:inner.start], '\n')
	lineStart := strings.LastIndexByte(p.source[:lineEnd], '\n') + 1
	outer := span{lineStart + strings.IndexAny(p.source[lineStart:], "`~"), max(p.end, inner.end)}
	if info := block.Info; info != nil && strings.Contains(p.source[info.Segment.Start:info.Segment.Stop], " ") {
		inner.start = info.Segment.Start // more than a language's name, so keep it
	}
	if !isBlank(p.source[lineStart:outer.start]) {
		return enclosed(Monospace, outer, inner) // after a list or quote marker, which stays
	}
	// The fence's indentation is no part of the code.
	m := enclosed(Monospace, span{lineStart, outer.end}, inner)
	for i, line := range lines[1:] {
		if lines[i].Stop < line.Start && line.Start <= inner.end {
			m.edits = append(m.edits, cut(lines[i].Stop, line.Start))
		}
	}
	return m
}

// trimLineEnd moves end back over one line break.
func (p *fenceParser) trimLineEnd(end int) int {
	return len(strings.TrimSuffix(strings.TrimSuffix(p.source[:end], "\n"), "\r"))
}
