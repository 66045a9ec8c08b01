package markdown

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// ParsePhone is [Parse] for a phone's screen, where no block has a form of its own.
//
// A heading becomes a bold line, a list gets bullets or boxes, a quote a bar, and
// a rule a line. A table becomes one line a row or, with more than two columns,
// one line a cell. Reference links, entities, escapes and line breaks are
// resolved. Code, other HTML, and what only looks like markup stay as typed.
func ParsePhone(source string) Text {
	source = strings.ToValidUTF8(source, "\uFFFD")
	r := &phoneRenderer{source: source, usedTargets: map[string]bool{}, cellsLeft: maxCells}
	return r.render(r.parser(true).Parse(text.NewReader([]byte(source)))).text()
}

// A phoneRenderer gathers the edits that make one source fit for a phone.
type phoneRenderer struct {
	source string
	edits  []edit
	styled []styledSpan

	// replaced has the stretches, in order, in which the inline parsers have no say.
	replaced    []span
	definitions []definition
	usedTargets map[string]bool
	cellsLeft   int
}

func (r *phoneRenderer) render(tree ast.Node) byteText {
	_ = ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if entering {
			r.renderNode(node)
		}
		return ast.WalkContinue, nil
	})
	r.cutUsedDefinitions()
	return byteText{plain: r.source, styled: r.styled}.apply(withoutOverlaps(r.edits))
}

func (r *phoneRenderer) renderNode(node ast.Node) {
	switch node := node.(type) {
	case *markup:
		if !slices.ContainsFunc(node.edits, func(e edit) bool { return r.isReplaced(e.start) }) {
			r.edits, r.usedTargets[node.target] = append(r.edits, node.edits...), true
			r.style(node.content.span, node.content.style)
		}
	case *ast.List:
		r.renderList(node)
	}
}

func (r *phoneRenderer) replace(s span, text string) {
	r.edits = append(r.edits, edit{span: s, text: text})
}

func (r *phoneRenderer) style(s span, style Style) {
	if style != "" {
		r.styled = append(r.styled, styledSpan{s, style})
	}
}

func (r *phoneRenderer) isReplaced(offset int) bool {
	_, found := slices.BinarySearchFunc(r.replaced, offset, func(s span, offset int) int {
		if s.start <= offset && offset < s.end {
			return 0
		}
		return s.start - offset
	})
	return found
}

// withoutOverlaps keeps the outer of two edits, such as that of a fence in a quote.
func withoutOverlaps(edits []edit) []edit {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	free := 0
	return slices.DeleteFunc(edits, func(e edit) bool {
		if e.start < free || e.start == e.end {
			return true
		}
		free = e.end
		return false
	})
}
