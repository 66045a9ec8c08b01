package markdown

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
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

func (r *rewriter) phoneInlineParsers() []parser.InlineParser {
	first := []parser.InlineParser{r.inline("<", readLineBreak), r.inline("<", readAddress), r.inline(`\`, readPattern)}
	return append(append(first, r.inlineParsers()...), r.inline("&", readEntity), r.inline(`\`, readPunctuationEscape))
}

// readLineBreak reads HTML's line break.
func readLineBreak(c cursor) ast.Node {
	switch match := breakTag().FindStringSubmatch(c.line[:min(len(c.line), len("<br />\r\n"))]); {
	case match == nil:
		return nil
	case len(match[1]) > 0:
		return c.replace(len(match[0])-len(match[1]), "")
	default:
		return c.replace(len(match[0]), "\n")
	}
}

// readEntity reads &amp; and its like, but none that would hide a character from whoever approves the source.
func readEntity(c cursor) ast.Node {
	typed := entity().FindString(c.line[:min(len(c.line), 36)])
	meant := html.UnescapeString(typed)
	if meant == typed || (len(meant) > 1 && strings.HasSuffix(meant, ";")) ||
		strings.ContainsFunc(meant, func(r rune) bool { return !unicode.IsGraphic(r) || oneOf(r, placeholder+"\uFFFD") }) {
		return nil
	}
	return c.replace(len(typed), meant)
}

// readAddress drops the brackets of <a@example.org> and of <tel:+12025550111>.
// Those of a placeholder, such as <user@host>, stay.
func readAddress(c cursor) ast.Node {
	const longest = 260
	line := c.line[:min(len(c.line), longest)]
	end := 1 + strings.IndexAny(line[1:], "<> ")
	if line[end] != '>' || !bracketedAddress().MatchString(line[:end+1]) {
		return nil
	}
	c.reader.Advance(end + 1)
	return enclosed("", span{c.start, c.start + end + 1}, span{c.start + 1, c.start + end})
}

// readPunctuationEscape drops the backslash before the punctuation that
// [readEscape] and [readPattern] leave. Those of a path stay.
func readPunctuationEscape(c cursor) ast.Node {
	if len(c.line) < 2 || !util.IsPunct(c.line[1]) || c.line[1] == '\\' || lastRune(c.before) == '\\' ||
		endsInPath(c.before) && !endsInEscape(c.before) {
		return nil
	}
	return c.replace(2, c.line[1:2])
}

// endsInEscape reports whether the last backslash of a line is an escape, and so shows no path.
func endsInEscape(s string) bool {
	i := strings.LastIndexAny(s[max(0, len(s)-80):], "\\\n") + max(0, len(s)-80)
	return i >= 0 && i+1 < len(s) && s[i] == '\\' && util.IsPunct(s[i+1])
}

// define reports whether a line is the definition of a link. Only a URL counts: "[Note]: soon" is text.
func (r *rewriter) define(line span, pc parser.Context) bool {
	match := linkDefinition().FindStringSubmatch(r.text(line))
	if match != nil {
		pc.AddReference(parser.NewReference([]byte(match[1]), []byte(match[2]), []byte(match[3])))
		r.definitions, r.replaced = append(r.definitions, definition{line, match[2]}), append(r.replaced, line)
	}
	return match != nil
}
