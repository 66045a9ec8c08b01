package markdown

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// readDelimiter reads the markers of bold, italic, strikethrough and spoilers.
// goldmark pairs them; this decides which ones may open or close a style.
func readDelimiter(c cursor) ast.Node {
	n := runLength(c.line)
	run := markerRun{c.before, c.line[:n], c.source[c.start+n:]}
	if length := run.identifierLength(c.line); length > 0 {
		return c.asTyped(length)
	}
	if run.isLiteral() && !run.endsBoldWord() {
		return c.asTyped(n)
	}
	previous, next := lastRune(run.before), firstRune(run.after)
	line, segment := c.reader.PeekLine()
	d := parser.ScanDelimiter(line, previous, 1, &pairing{})
	if d.Char != '_' && (isUnspaced(previous) || isUnspaced(next)) {
		// CommonMark wants a space beside punctuation, which these scripts don't write.
		d.CanOpen, d.CanClose = !unicode.IsSpace(next), !unicode.IsSpace(previous)
	}
	d.CanOpen = d.CanOpen && !run.continuesCode() && !run.endsBoldWord()
	d.CanClose = d.CanClose && !run.precedesCode()
	d.Segment = segment.WithStop(segment.Start + n)
	c.reader.Advance(n)
	c.pc.PushDelimiter(d)
	return d
}

// markerRun is a run of one marker character, and the source on either side.
type markerRun struct{ before, marker, after string }

// isLiteral reports whether the run can be no delimiter at all.
func (m markerRun) isLiteral() bool {
	previous, next := lastRune(m.before), firstRune(m.after)
	switch {
	case len(m.marker) > 3, oneOf(firstRune(m.marker), "~|") && len(m.marker) != 2:
		return true
	case m.marker[0] == '*' && isWordRune(previous) && unicode.IsDigit(next): // 2*3, x**2
		return true
	case m.marker == "*" && !isAlphanumeric(previous) && joinsWord(m.after, "."): // *.go
		return true
	default: // a/*/b, C:\x\_y
		return previous == '/' && next == '/' || previous == '\\' && len(m.marker) == 1
	}
}

// endsBoldWord tells the second run of **v**2 from a power, as in **x**2 + y**2**.
func (m markerRun) endsBoldWord() bool {
	if m.marker != "**" || !isWordRune(lastRune(m.before)) || !unicode.IsDigit(firstRune(m.after)) {
		return false
	}
	before, opened := strings.CutSuffix(strings.TrimRightFunc(m.before, isWordRune), "**")
	between, _, more := strings.Cut(m.after, "**")
	closesLater := more && !unicode.IsSpace(lastRune(between)) && !strings.Contains(between, "\n")
	return opened && !isWordRune(lastRune(before)) && !closesLater
}

// continuesCode reports whether the run is in the middle of a name, a path or
// an expression, where it opens nothing.
func (m markerRun) continuesCode() bool {
	previous, next := lastRune(m.before), firstRune(m.after)
	switch {
	case m.marker[0] == '_':
		return oneOf(previous, `./\=@$)`) && !strings.HasSuffix(m.before, "_/") && !strings.HasSuffix(m.before, "..")
	case m.marker == "*" || m.marker == "||": // (a+b)*c, a||b
		return (isWordRune(previous) || oneOf(previous, ")]")) && (isWordRune(next) || oneOf(next, "(["))
	default:
		return previous == '\\'
	}
}

// precedesCode reports whether more of a name or a path follows an underscore,
// which then closes nothing.
func (m markerRun) precedesCode() bool {
	return m.marker[0] == '_' && !strings.HasPrefix(m.after, "/_") &&
		(oneOf(firstRune(m.after), `/\(=@`) || joinsWord(m.after, "."))
}

// identifierLength measures a name such as __init__ at the start of rest, if
// its form or what stands around it shows that it is code. Neither end of it may
// pair with a marker elsewhere.
func (m markerRun) identifierLength(rest string) int {
	if m.marker[0] != '_' || isWordRune(lastRune(m.before)) {
		return 0
	}
	after := strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || isWordRune(r) })
	name := rest[:len(rest)-len(after)]
	m.after = after
	if name != m.marker && strings.HasSuffix(name, m.marker) && (isDunder(name) || m.continuesCode() || m.precedesCode()) {
		return len(name)
	}
	return 0
}

// isDunder reports whether name is a lower-case identifier between double underscores.
func isDunder(name string) bool {
	word := strings.Trim(name, "_")
	const identifier = "abcdefghijklmnopqrstuvwxyz0123456789_"
	return name == "__"+word+"__" && strings.Trim(word, identifier) == "" && unicode.IsLetter(firstRune(word))
}

// pairing makes the markup for one opening delimiter. goldmark reports a match
// without its delimiters, but always just after asking about them.
type pairing struct{ opener, closer *parser.Delimiter }

func (*pairing) IsDelimiter(byte) bool { return true }

func (p *pairing) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	p.opener, p.closer = opener, closer
	return opener.Char == closer.Char
}

func (p *pairing) OnMatch(width int) ast.Node {
	style := Italic
	switch {
	case p.opener.Char == '~':
		style = Strikethrough
	case p.opener.Char == '|':
		style = Spoiler
	case width == 2:
		style = Bold
	}
	// goldmark has shortened both runs at their ends, but a closer is used up from
	// its start, and what is left of it may yet open a style.
	closer := p.closer.Segment
	p.closer.Segment = text.NewSegment(closer.Start+width, closer.Stop+width)
	outer := span{p.opener.Segment.Stop, closer.Start + width}
	return enclosed(style, outer, span{outer.start + width, outer.end - width})
}

// readEscape drops the backslash that makes a marker literal.
func readEscape(c cursor) ast.Node {
	if !oneOf(firstRune(c.line[1:]), "*_~`") {
		return nil
	}
	if endsInPath(c.before) {
		return c.asTyped(1)
	}
	return c.replace(2, c.line[1:2])
}

// endsInPath reports whether a backslash after s would be part of a Windows
// path, or the arm of a shrug.
func endsInPath(s string) bool {
	const maxPath = 260
	s = s[max(0, len(s)-maxPath):]
	s = s[strings.LastIndexByte(s, '\n')+1:]
	word := strings.TrimLeft(s[strings.LastIndexByte(s, ' ')+1:], `*_~|("'`)
	hasDrive := len(word) > 1 && word[1] == ':'
	if hasDrive || word == "." || word == ".." || firstRune(word) == '%' || lastRune(word) == '¯' {
		return true
	}
	// A folder's name may hold spaces, so look further back than the word.
	_, afterRoot, found := strings.Cut(s, `\`)
	return found && word != "" && (strings.Contains(s, `:\`) || isAlphanumeric(firstRune(strings.TrimPrefix(afterRoot, `\`))))
}
