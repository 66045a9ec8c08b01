package markdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
)

const (
	ruleLine = "──────────"
	quoteBar = "│"
)

// ParsePhone is [Parse] for a phone's screen, where no block has a form of its own.
//
// A heading becomes a bold line, a list gets bullets or boxes, a quote a bar, and
// a rule a line. A table becomes one line a row or, with more than two columns,
// one line a cell. Reference links, entities, escapes and line breaks are
// resolved. Code, other HTML, and what only looks like markup stay as typed.
func ParsePhone(source string) Text {
	r := newRewriter(strings.ToValidUTF8(source, "\uFFFD"))
	// goldmark's own position of an item is past its marker if a tab indents it.
	itemStarts := map[ast.Node]int{}
	noteItem := func(_, item ast.Node, line span) {
		if _, continued := itemStarts[item]; !continued {
			itemStarts[item] = line.start
		}
	}
	blocks := r.blockParsers(blockHooks{
		rule: r.renderRule, item: noteItem, heading: r.renderHeading, quote: r.renderQuoteLine,
		indentedCode: r.renderIndentedCode, paragraph: r.renderParagraph,
	})
	return r.rewrite(blocks, r.phoneInlineParsers(), func(node ast.Node) {
		if list, ok := node.(*ast.List); ok {
			r.renderList(list, itemStarts)
		}
		r.addMarkup(node)
	}).text()
}

func (r *rewriter) renderHeading(_, heading ast.Node, line span) {
	if heading.Lines().Len() > 0 { // a bare # is a character
		title := heading.Lines().At(0)
		r.edits = append(r.edits, cut(line.start, title.Start), cut(title.Stop, max(title.Stop, line.end)))
		r.style(span{title.Start, title.Stop}, Bold)
	}
}

// renderRule takes dashes right below a paragraph for a heading's underline.
func (r *rewriter) renderRule(parent, _ ast.Node, line span) {
	if above, ok := parent.LastChild().(*ast.Paragraph); ok && above.Lines().Len() > 0 && isRunOf(r.text(line), "-") {
		last := above.Lines().At(above.Lines().Len() - 1)
		title := r.trimEnd(span{last.Start, last.Stop})
		if strings.Count(r.source[title.end:line.start], "\n") == 1 && !strings.Contains(r.text(title), "|") {
			r.underline(title, line)
			return
		}
	}
	r.replace(line, ruleLine)
}

func (r *rewriter) underline(title, line span) {
	r.style(title, Bold)
	r.replace(span{title.end, line.end}, "")
}

func isRunOf(s, char string) bool { return s != "" && strings.Trim(s, char) == "" }

// renderQuoteLine leaves a comparison, such as >5, and Python's prompt as they are.
func (r *rewriter) renderQuoteLine(_, _ ast.Node, line span) {
	markers := runLength(r.text(line))
	before := line.start - len(strings.TrimRight(r.source[:line.start], ">"))
	if next := firstRune(r.text(line)[markers:]); before+markers < 3 && (oneOf(next, " \t") || isAlphanumeric(next) && !oneOf(next, digits)) {
		r.replace(span{line.start, line.start + 1}, quoteBar)
	}
}

const digits = "0123456789"

func (r *rewriter) renderIndentedCode(code ast.Node, _ parser.Context) {
	lines := code.Lines()
	r.style(r.trimEnd(span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}), Monospace)
}

// renderParagraph finds what goldmark takes for a paragraph's lines: tables,
// the definitions of links, and headings that are underlined with equals signs.
func (r *rewriter) renderParagraph(paragraph ast.Node, pc parser.Context) {
	for lines := r.linesOf(paragraph); len(lines) > 0; {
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

func (r *rewriter) renderList(list *ast.List, itemStarts map[ast.Node]int) {
	if isPlusMinusList(list, list.PreviousSibling()) || isPlusMinusList(list, list.NextSibling()) {
		return
	}
	bullet := "•"
	if _, nested := list.Parent().(*ast.ListItem); nested {
		bullet = "◦"
	}
	var numbers []span
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		start := itemStarts[item]
		marker := span{start, start + 1 + strings.IndexByte(r.source[start:], list.Marker)}
		box, content := r.checkbox(marker.end)
		switch {
		case list.IsOrdered():
			numbers = append(numbers, span{marker.start, marker.end - 1})
			if box != "" {
				r.replace(span{marker.end, content}, " "+box)
			}
		case box != "":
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

// isPlusMinusList reports whether two lists are the plus and minus lines of a diff, or of pros and cons.
func isPlusMinusList(list *ast.List, neighbour ast.Node) bool {
	other, ok := neighbour.(*ast.List)
	return ok && (list.Marker == '+' && other.Marker == '-' || list.Marker == '-' && other.Marker == '+')
}

var boxes = map[string]string{"[ ]": "☐", "[x]": "☑", "[X]": "☑"}

// checkbox returns the box that follows a list's marker, if any, and where it ends.
func (r *rewriter) checkbox(offset int) (box string, end int) {
	start := len(r.source) - len(strings.TrimLeft(r.source[offset:], " \t"))
	if end = start + len("[ ]"); end <= len(r.source) && oneOf(firstRune(r.source[end:]), " \t\r\n") {
		box = boxes[r.source[start:end]]
	}
	return box, end
}
