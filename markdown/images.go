package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// CutImages offers the target of each image outside code to take, in order, and returns the
// source with only the label of those that it took. Their definitions, if any, go too.
func CutImages(source string, take func(target string) bool) string {
	if !strings.Contains(source, "![") {
		return source
	}
	var definitions []definition
	define := func(paragraph ast.Node, pc parser.Context) {
		for _, line := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
			typed := strings.TrimRight(source[line.Start:line.Stop], " \t\r\n")
			if label, target, ok := cutDefinition(typed); ok {
				pc.AddReference(parser.NewReference([]byte(label), []byte(target), nil))
				definitions = append(definitions, definition{span{line.Start, line.Start + len(typed)}, string(util.UnescapePunctuations([]byte(target)))})
			}
		}
	}
	var edits []edit
	taken := map[string]bool{}
	_ = ast.Walk(newParser(source, define).Parse(text.NewReader([]byte(source))), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if m, ok := node.(*markup); ok && entering && m.HasChildren() && m.FirstChild().Kind() == ast.KindImage && take(m.target) {
			edits, taken[m.target] = append(edits, m.edits[0], cut(m.edits[1].start, m.edits[1].end)), true
		}
		return ast.WalkContinue, nil
	})
	for _, d := range definitions {
		if taken[d.target] {
			edits = append(edits, cut(len(strings.TrimRight(source[:d.start], " \t\r\n")), d.end))
		}
	}
	return byteText{plain: source}.apply(withoutOverlaps(edits)).plain
}

// cutDefinition reads [label]: target "title", whatever the target. A regular
// expression would be slow, since a data: URI may have megabytes.
func cutDefinition(line string) (label, target string, ok bool) {
	line, opened := strings.CutPrefix(strings.TrimSpace(line), "[")
	label, rest, closed := strings.Cut(line, "]:")
	rest, bracketed := strings.CutPrefix(strings.TrimSpace(rest), "<")
	end := " "
	if bracketed {
		end = ">"
	}
	target, title, _ := strings.Cut(rest, end)
	return label, target, opened && closed && target != "" && !strings.ContainsAny(label, "[]") &&
		oneOf(firstRune(strings.TrimSpace(title)), ` "'(`)
}
