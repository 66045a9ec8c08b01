package markdown

import (
	"cmp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// goldmark's work grows with a text's lines times its depth, and with the square
// of the markers in a paragraph. These limits keep it linear.
const (
	maxDepth       = 32 // a quote counts once, a list twice
	maxNestedLines = 1 << 19
	maxMarkers     = 512 // in one piece of a paragraph or heading, line breaks included
)

func depthLimit(source string) int {
	return min(maxDepth, maxNestedLines/(1+strings.Count(source, "\n")))
}

// depthLimiter opens no container past its limit. Deeper ones are read as text.
type depthLimiter struct {
	parser.BlockParser
	limit int
}

func (p depthLimiter) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > p.limit {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// pieceSplitter hands a block's text to the inline parsers in pieces of at most
// maxMarkers markers.
type pieceSplitter struct {
	parser.BlockParser
	source string
}

func (p pieceSplitter) Close(node ast.Node, reader text.Reader, pc parser.Context) {
	p.BlockParser.Close(node, reader, pc)
	lines := node.Lines().Sliced(0, node.Lines().Len())
	if len(lines) == 0 {
		return
	}
	start, end := lines[0].Start, lines[len(lines)-1].Stop
	limit := start + pieceLength(p.source[start:end])
	if limit == end {
		return
	}
	node.SetLines(text.NewSegments())
	piece := ast.NewTextBlock()
	node.AppendChild(node, piece)
	for _, line := range lines {
		for line.Stop > limit {
			if line.Start < limit {
				piece.Lines().Append(line.WithStop(limit))
				line = line.WithStart(limit)
			}
			limit += pieceLength(p.source[limit:end])
			piece = ast.NewTextBlock()
			node.AppendChild(node, piece)
		}
		piece.Lines().Append(line)
	}
}

// pieceLength ends a piece where a style is least likely to be open: at a line,
// or else before a word that starts with a marker.
func pieceLength(s string) int {
	var markers, line, word int
	for i, r := range s {
		if r == '\n' && markers > maxMarkers/2 {
			line = i + 1
		}
		if r != '\n' && !oneOf(r, markupChars) {
			continue
		}
		if markers > maxMarkers/2 && s[i-1] == ' ' {
			word = i
		}
		if markers++; markers > maxMarkers {
			return cmp.Or(line, word, i)
		}
	}
	return len(s)
}
