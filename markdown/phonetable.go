package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/parser"
)

// A column's name is repeated in each row, so these bound the work and the result.
// A table past them stays as typed.
const (
	maxCells       = 5000 // in one text
	maxHeaderBytes = 200
)

// renderTable returns how many of the lines are a table that starts at the first.
func (r *rewriter) renderTable(lines []span) int {
	if len(lines) < 2 || !strings.Contains(r.text(lines[0]), "|") || strings.Trim(r.text(lines[1]), "|:- \t") != "" {
		return 0
	}
	rows, dashes := [][]string{splitCells(r.text(lines[0]))}, splitCells(r.text(lines[1]))
	if len(dashes) != len(rows[0]) || slices.ContainsFunc(dashes, func(cell string) bool { return !isRunOf(strings.Trim(cell, ":"), "-") }) ||
		slices.ContainsFunc(rows[0], func(cell string) bool { return len(cell) > maxHeaderBytes }) {
		return 0
	}
	r.cellsLeft -= len(dashes)
	taken := 2
	for ; taken < len(lines) && strings.Contains(r.text(lines[taken]), "|"); taken++ {
		rows = append(rows, splitCells(r.text(lines[taken])))
		r.cellsLeft -= len(rows[len(rows)-1])
	}
	if r.cellsLeft >= 0 {
		table, whole := layOutTable(rows), span{lines[0].start, lines[taken-1].end}
		r.edits, r.replaced = append(r.edits, edit{whole, table.plain.String(), table.styled}), append(r.replaced, whole)
	}
	return taken
}

// splitCells splits at the pipes that are neither escaped nor in code.
func splitCells(row string) (cells []string) {
	row = strings.TrimPrefix(row, "|")
	start, inCode, hasCode := 0, false, strings.Count(row, "`")%2 == 0
	for i := range len(row) {
		switch {
		case row[i] == '`':
			inCode = hasCode && !inCode
		case row[i] == '|' && !inCode && (i == 0 || row[i-1] != '\\'):
			cells, start = append(cells, row[start:i]), i+1
		}
	}
	if start < len(row) {
		cells = append(cells, row[start:])
	}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), `\|`, "|")
	}
	return cells
}

// A tableWriter joins cells, each with its own styles.
type tableWriter struct {
	plain  strings.Builder
	styled []styledSpan
}

// line writes the cells that aren't empty as one line, if there are any.
func (w *tableWriter) line(prefix, separator string, style Style, cells ...byteText) {
	cells = slices.DeleteFunc(slices.Clone(cells), func(cell byteText) bool { return cell.plain == "" })
	if len(cells) == 0 {
		return
	}
	if w.plain.Len() > 0 {
		w.plain.WriteString("\n")
	}
	w.plain.WriteString(prefix)
	start := w.plain.Len()
	for i, cell := range cells {
		if i > 0 {
			w.plain.WriteString(separator)
		}
		w.styled = append(w.styled, shifted(cell.styled, w.plain.Len())...)
		w.plain.WriteString(cell.plain)
	}
	if style != "" {
		w.styled = append(w.styled, styledSpan{span{start, w.plain.Len()}, style})
	}
}

func layOutTable(rows [][]string) *tableWriter {
	w, header := &tableWriter{}, renderCells(rows[0])
	narrow := len(header) <= 2
	if narrow || len(rows) == 1 {
		w.line("", " – ", Bold, header...)
	}
	for _, row := range rows[1:] {
		cells := renderCells(row)
		if narrow {
			w.line("• ", ": ", "", cells...)
			continue
		}
		if w.plain.Len() > 0 {
			w.plain.WriteString("\n")
		}
		for i, cell := range cells {
			switch {
			case cell.plain == "":
			case i == 0:
				w.line("", ": ", Bold, header[i], cell)
			case i < len(header):
				w.line("", ": ", "", header[i], cell)
			default:
				w.line("", "", "", cell)
			}
		}
	}
	return w
}

func renderCells(row []string) []byteText {
	cells := make([]byteText, len(row))
	for i, cell := range row {
		if cells[i].plain = cell; strings.ContainsAny(cell, markupChars+"&") {
			r := newRewriter(cell)
			paragraphs := []parser.BlockParser{pieceSplitter{parser.NewParagraphParser(), cell}}
			cells[i] = r.rewrite(paragraphs, r.phoneInlineParsers(), r.addMarkup)
		}
	}
	return cells
}
