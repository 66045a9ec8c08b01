package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// CutImages offers the target of each image outside code to take, in order, and
// returns the source with only the label of those that it took.
func CutImages(source string, take func(target string) bool) string {
	if !strings.Contains(source, "![") {
		return source
	}
	var edits []edit
	_ = ast.Walk(newParser(source).Parse(text.NewReader([]byte(source))), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if m, ok := node.(*markup); ok && entering && m.HasChildren() && m.FirstChild().Kind() == ast.KindImage && take(m.target) {
			edits = append(edits, m.edits[0], cut(m.edits[1].start, m.edits[1].end))
		}
		return ast.WalkContinue, nil
	})
	return byteText{plain: source}.apply(edits).plain
}
