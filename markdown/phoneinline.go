package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	breakTag         = lazyRegexp(`^(?i)<br ?/?>(\r?\n)?`)
	entity           = lazyRegexp(`^&#?\w{1,32};`)
	bracketedAddress = lazyRegexp(`^<(?:(?:mailto:)?[\w.+'-]+@[\w-]+(?:\.[\w-]+)+|(?:tel|sms):\+?[\d().-]+)>`)
	linkDefinition   = lazyRegexp(`^\[([^\[\]^]{1,200})\]:[ \t]*<?(\w+://[^\s<>]+)>?(?:[ \t]+"([^"]*)")?$`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// replacing takes the next n bytes, and puts other text in their place.
func replacing(reader text.Reader, n int, with string) ast.Node {
	start := offsetOf(reader)
	reader.Advance(n)
	return &markup{edits: []edit{{span: span{start, start + n}, text: with}}}
}

// lineBreakParser reads HTML's line break.
type lineBreakParser struct{}

func (lineBreakParser) Trigger() []byte { return []byte{'<'} }

func (lineBreakParser) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	switch match := breakTag().FindSubmatch(line[:min(len(line), len("<br />\r\n"))]); {
	case match == nil:
		return nil
	case len(match[1]) > 0:
		return replacing(reader, len(match[0])-len(match[1]), "")
	default:
		return replacing(reader, len(match[0]), "\n")
	}
}

// entityParser reads &amp; and its like, but none that would hide a character from whoever approves the source.
type entityParser struct{}

func (entityParser) Trigger() []byte { return []byte{'&'} }

func (entityParser) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	typed := string(entity().Find(line[:min(len(line), 36)]))
	meant := html.UnescapeString(typed)
	if meant == typed || (len(meant) > 1 && strings.HasSuffix(meant, ";")) ||
		strings.ContainsFunc(meant, func(r rune) bool { return !unicode.IsGraphic(r) || oneOf(r, placeholder+"\uFFFD") }) {
		return nil
	}
	return replacing(reader, len(typed), meant)
}

// addressParser drops the brackets of <a@example.org> and of <tel:+12025550111>.
// Those of a placeholder, such as <user@host>, stay.
type addressParser struct{}

func (addressParser) Trigger() []byte { return []byte{'<'} }

func (addressParser) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	const longest = 260
	line, segment := reader.PeekLine()
	line = line[:min(len(line), longest)]
	end := 1 + bytes.IndexAny(line[1:], "<> ")
	if line[end] != '>' || !bracketedAddress().Match(line[:end+1]) {
		return nil
	}
	reader.Advance(end + 1)
	return enclosed("", span{segment.Start, segment.Start + end + 1}, span{segment.Start + 1, segment.Start + end})
}

// punctuationEscapeParser drops the backslash before the punctuation that
// [escapeParser] and [patternParser] leave. Those of a path stay.
type punctuationEscapeParser struct{ source string }

func (punctuationEscapeParser) Trigger() []byte { return []byte{'\\'} }

func (p punctuationEscapeParser) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, segment := reader.PeekLine()
	before := p.source[:segment.Start]
	if len(line) < 2 || !util.IsPunct(line[1]) || line[1] == '\\' || lastRune(before) == '\\' || endsInPath(before) && !endsInEscape(before) {
		return nil
	}
	return replacing(reader, 2, string(line[1]))
}

// endsInEscape reports whether the last backslash of a line is an escape, and so shows no path.
func endsInEscape(s string) bool {
	i := strings.LastIndexAny(s[max(0, len(s)-80):], "\\\n") + max(0, len(s)-80)
	return i >= 0 && i+1 < len(s) && s[i] == '\\' && util.IsPunct(s[i+1])
}

// A definition is the line that gives a reference link its target.
type definition struct {
	span
	target string
}

// define reports whether a line is the definition of a link. Only a URL counts: "[Note]: soon" is text.
func (r *phoneRenderer) define(line span, pc parser.Context) bool {
	match := linkDefinition().FindStringSubmatch(r.text(line))
	if match != nil {
		pc.AddReference(parser.NewReference([]byte(match[1]), []byte(match[2]), []byte(match[3])))
		r.definitions, r.replaced = append(r.definitions, definition{line, match[2]}), append(r.replaced, line)
	}
	return match != nil
}

// cutUsedDefinitions removes, with the white space before it, each definition whose target now stands in the text.
func (r *phoneRenderer) cutUsedDefinitions() {
	for _, d := range r.definitions {
		if r.usedTargets[d.target] {
			r.replace(span{len(strings.TrimRight(r.source[:d.start], " \t\r\n")), d.end}, "")
		}
	}
}
