package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// linkParser wraps goldmark's links and images in markup that writes "label (url)".
type linkParser struct {
	parser.InlineParser
	parser.CloseBlocker
	source string
}

func (p linkParser) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	labelEnd := offsetOf(reader)
	node := p.InlineParser.Parse(parent, reader, pc)
	var destination, title []byte
	switch link := node.(type) {
	case *ast.Link:
		destination, title = link.Destination, link.Title
	case *ast.Image:
		destination, title = link.Destination, link.Title
	default:
		return node
	}
	start := node.Pos()
	target := string(util.UnescapePunctuations(destination))
	previous := lastRune(p.source[:start])
	isCall := (isWordRune(previous) || previous == ']') && !strings.Contains(target, "/") // handlers[i](event)
	if target == "" || isCall {
		return node
	}
	suffix := target
	if len(title) > 0 {
		suffix += ` "` + string(title) + `"`
	}
	labelStart := start + strings.IndexByte(p.source[start:], '[') + 1
	switch label := p.source[labelStart:labelEnd]; {
	case label == suffix || strings.Trim(label, "*_`") == suffix:
		suffix = ""
	case label != "":
		suffix = " (" + suffix + ")"
	}
	m := &markup{edits: []edit{cut(start, labelStart), {span: span{labelEnd, offsetOf(reader)}, text: suffix}}, target: target}
	m.AppendChild(m, node)
	return m
}

// readAutoLink drops the brackets of <https://example.org>. Those of <std::string>
// stay, and so do those of an e-mail address unless [readAddress] came first.
func readAutoLink(c cursor) ast.Node {
	node := parser.NewAutoLinkParser().Parse(c.parent, c.reader, c.pc)
	end := offsetOf(c.reader)
	if node == nil || !strings.Contains(c.source[c.start:end], "://") {
		return node
	}
	return enclosed("", span{c.start, end}, span{c.start + 1, end - 1})
}

// readURL keeps the markers in a bare URL from being read as markup.
func readURL(c cursor) ast.Node {
	if !inURL(c.source, c.start) {
		return nil
	}
	closer := ""
	if d := c.pc.LastDelimiter(); d != nil && d.CanOpen && !d.CanClose && d.Length > 1 && d.Char != '_' {
		closer = c.source[d.Segment.Start:d.Segment.Stop]
	}
	return c.asTyped(max(1, urlLength(c.line, closer)))
}

// urlLength measures the URL at the start of s. It ends before closer, the
// marker of a style that is open around it, and before trailing punctuation.
func urlLength(s, closer string) int {
	length, brackets := 0, 0
	for i, r := range s {
		switch r {
		case '[':
			brackets++
		case ']':
			brackets--
		}
		if brackets < 0 || unicode.IsSpace(r) || oneOf(r, "<>`") || isUnspaced(r) && unicode.IsPunct(r) ||
			closer != "" && strings.HasPrefix(s[i:], closer) {
			break
		}
		if !oneOf(r, `*_~|.,:;!?)"'`) {
			_, size := utf8.DecodeRuneInString(s[i:])
			length = i + size
		}
	}
	return length
}
