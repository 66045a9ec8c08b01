package markdown

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// linkParser wraps goldmark's links and images in markup that writes "label (url)".
type linkParser struct {
	parser.InlineParser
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

func (p linkParser) CloseBlock(parent ast.Node, reader text.Reader, pc parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, reader, pc)
	}
}

// autoLinkParser drops the brackets of <https://example.org>. Those of <std::string>
// stay, and so do those of an e-mail address unless [addressParser] came first.
type autoLinkParser struct {
	parser.InlineParser
	source string
}

func (p autoLinkParser) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	start := offsetOf(reader)
	node := p.InlineParser.Parse(parent, reader, pc)
	end := offsetOf(reader)
	if node == nil || !strings.Contains(p.source[start:end], "://") {
		return node
	}
	return enclosed("", span{start, end}, span{start + 1, end - 1})
}

// urlParser keeps the markers in a bare URL from being read as markup.
type urlParser struct{ source string }

func (urlParser) Trigger() []byte { return []byte(":.") }

func (p urlParser) Parse(_ ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	_, line := reader.PeekLine()
	if !inURL(p.source, line.Start) {
		return nil
	}
	closer := ""
	if d := pc.LastDelimiter(); d != nil && d.CanOpen && !d.CanClose && d.Length > 1 && d.Char != '_' {
		closer = p.source[d.Segment.Start:d.Segment.Stop]
	}
	return asTyped(reader, max(1, urlLength(p.source[line.Start:line.Stop], closer)))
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
			length = i + len(string(r))
		}
	}
	return length
}
