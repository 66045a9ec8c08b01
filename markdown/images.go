package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// CutImages offers the target of each image outside code to take, in order, and returns the
// source with only the label of those that it took. Their definitions, if any, go too.
func CutImages(source string, take func(target string) bool) string {
	if !strings.Contains(source, "![") {
		return source
	}
	r := newRewriter(source)
	define := func(paragraph ast.Node, pc parser.Context) {
		for _, line := range r.linesOf(paragraph) {
			if label, target, ok := cutDefinition(r.text(line)); ok {
				pc.AddReference(parser.NewReference([]byte(label), []byte(target), nil))
				r.definitions = append(r.definitions, definition{line, string(util.UnescapePunctuations([]byte(target)))})
			}
		}
	}
	return r.rewrite(r.blockParsers(blockHooks{paragraph: define}), r.inlineParsers(), func(node ast.Node) {
		if m, ok := node.(*markup); ok && m.HasChildren() && m.FirstChild().Kind() == ast.KindImage && take(m.target) {
			r.edits, r.usedTargets[m.target] = append(r.edits, m.edits[0], edit{span: m.edits[1].span}), true
		}
	}).plain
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
