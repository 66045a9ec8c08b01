package markdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	ruleLine = "──────────"
	quoteBar = "│"
)

// parser returns one that tells r where the markers of blocks stand, which
// goldmark's tree forgets. Without blocks, it reads everything as a paragraph.
func (r *phoneRenderer) parser(blocks bool) parser.Parser {
	depth := depthLimit(r.source)
	blockParsers := []parser.BlockParser{pieceSplitter{parser.NewParagraphParser(), r.source}}
	if blocks {
		blockParsers = []parser.BlockParser{
			observer{BlockParser: parser.NewThematicBreakParser(), line: r.renderRule},
			depthLimiter{parser.NewListParser(), depth},
			parser.NewListItemParser(),
			observer{BlockParser: parser.NewCodeBlockParser(), closing: r.renderIndentedCode},
			observer{BlockParser: pieceSplitter{parser.NewATXHeadingParser(), r.source}, line: r.renderHeading},
			&fenceParser{parser.NewFencedCodeBlockParser(), r.source, map[ast.Node]span{}},
			observer{BlockParser: depthLimiter{parser.NewBlockquoteParser(), depth}, line: r.renderQuoteLine},
			observer{BlockParser: blockParsers[0], closing: r.renderParagraph},
		}
	}
	inlineParsers := slices.Concat([]parser.InlineParser{lineBreakParser{}, addressParser{}, patternParser{r.source}}, inlineParsers(r.source),
		[]parser.InlineParser{entityParser{}, punctuationEscapeParser{r.source}})
	return parser.NewParser(parser.WithBlockParsers(inOrder(blockParsers...)...), parser.WithInlineParsers(inOrder(inlineParsers...)...))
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

func (r *phoneRenderer) renderHeading(_, heading ast.Node, line span) {
	if heading.Lines().Len() > 0 { // a bare # is a character
		title := heading.Lines().At(0)
		r.edits = append(r.edits, cut(line.start, title.Start), cut(title.Stop, max(title.Stop, line.end)))
		r.style(span{title.Start, title.Stop}, Bold)
	}
}

// renderRule takes dashes right below a paragraph for a heading's underline.
func (r *phoneRenderer) renderRule(parent, _ ast.Node, line span) {
	if above, ok := parent.LastChild().(*ast.Paragraph); ok && above.Lines().Len() > 0 && isRunOf(r.text(line), "-") {
		last := above.Lines().At(above.Lines().Len() - 1)
		title := span{last.Start, last.Start + len(strings.TrimRight(r.source[last.Start:last.Stop], " \t\r\n"))}
		if strings.Count(r.source[title.end:line.start], "\n") == 1 && !strings.Contains(r.text(title), "|") {
			r.underline(title, line)
			return
		}
	}
	r.replace(line, ruleLine)
}

func (r *phoneRenderer) underline(title, line span) {
	r.style(title, Bold)
	r.replace(span{title.end, line.end}, "")
}

func (r *phoneRenderer) text(s span) string { return r.source[s.start:s.end] }

func isRunOf(s, char string) bool { return s != "" && strings.Trim(s, char) == "" }

// renderQuoteLine leaves a comparison, such as >5, and Python's prompt as they are.
func (r *phoneRenderer) renderQuoteLine(_, _ ast.Node, line span) {
	markers := runLength(r.text(line))
	before := line.start - len(strings.TrimRight(r.source[:line.start], ">"))
	if next := firstRune(r.text(line)[markers:]); before+markers < 3 && (oneOf(next, " \t") || isAlphanumeric(next) && !oneOf(next, digits)) {
		r.replace(span{line.start, line.start + 1}, quoteBar)
	}
}

const digits = "0123456789"

func (r *phoneRenderer) renderIndentedCode(code ast.Node, _ parser.Context) {
	lines := code.Lines()
	start, end := lines.At(0).Start, lines.At(lines.Len()-1).Stop
	r.style(span{start, start + len(strings.TrimRight(r.source[start:end], " \t\r\n"))}, Monospace)
}

// renderParagraph finds what goldmark takes for a paragraph's lines: tables,
// the definitions of links, and headings that are underlined with equals signs.
func (r *phoneRenderer) renderParagraph(paragraph ast.Node, pc parser.Context) {
	var lines []span
	for _, segment := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
		line := r.source[segment.Start:segment.Stop]
		start := segment.Start + len(line) - len(strings.TrimLeft(line, " \t"))
		lines = append(lines, span{start, start + len(strings.TrimRight(r.source[start:segment.Stop], " \t\r\n"))})
	}
	for len(lines) > 0 {
		taken := r.renderTable(lines)
		switch {
		case taken > 0 || r.define(lines[0], pc):
		case len(lines) > 1 && isRunOf(r.text(lines[1]), "=") && !isRunOf(r.text(lines[0]), "="):
			r.underline(lines[0], lines[1])
			taken = 2
		case len(lines) > 1 && endsInHardBreak(r.text(lines[0])):
			r.replace(span{lines[0].end - 1, lines[0].end}, "")
		}
		lines = lines[max(taken, 1):]
	}
}

// endsInHardBreak tells the backslash that breaks a line from that of a path, or of a shell's continued line.
func endsInHardBreak(line string) bool {
	line, found := strings.CutSuffix(line, `\`)
	return found && !oneOf(lastRune(line), " \t\\") && !endsInPath(line)
}

func (r *phoneRenderer) renderList(list *ast.List) {
	if isSigned(list, list.PreviousSibling()) || isSigned(list, list.NextSibling()) {
		return
	}
	bullet := "•"
	if _, nested := list.Parent().(*ast.ListItem); nested {
		bullet = "◦"
	}
	var numbers []span
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		start := item.Pos() + strings.IndexFunc(r.source[item.Pos():], func(c rune) bool { return !oneOf(c, " \t") })
		marker := span{start, start + 1 + strings.IndexByte(r.source[start:], list.Marker)}
		box, content, isTask := r.checkbox(marker.end)
		switch {
		case list.IsOrdered():
			numbers = append(numbers, span{marker.start, marker.end - 1})
			if isTask {
				r.replace(span{marker.end, content}, " "+box)
			}
		case isTask:
			r.replace(span{marker.start, content}, box)
		case item.HasChildren(): // a bare marker is a character
			r.replace(marker, bullet)
		}
	}
	// A list may have 1 for each of its numbers.
	if !slices.ContainsFunc(numbers, func(number span) bool { return r.text(number) != "1" }) {
		for i, number := range numbers {
			r.replace(number, strconv.Itoa(i+1))
		}
	}
}

// isSigned reports whether two lists are the plus and minus lines of a diff, or of pros and cons.
func isSigned(list *ast.List, neighbour ast.Node) bool {
	other, ok := neighbour.(*ast.List)
	return ok && (list.Marker == '+' && other.Marker == '-' || list.Marker == '-' && other.Marker == '+')
}

// checkbox returns the box that follows a list's marker, if any, and where it ends.
func (r *phoneRenderer) checkbox(offset int) (box string, end int, found bool) {
	rest := strings.TrimLeft(r.source[offset:], " \t")
	for typed, box := range map[string]string{"[ ]": "☐", "[x]": "☑", "[X]": "☑"} {
		if after, ok := strings.CutPrefix(rest, typed); ok && oneOf(firstRune(after), " \t\r\n") {
			return box, len(r.source) - len(after), true
		}
	}
	return "", 0, false
}
