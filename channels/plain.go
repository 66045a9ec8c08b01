package channels

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Lengths, in characters, to which other people's text is cut.
const (
	maxName     = 64
	maxFileName = 100
	maxExcerpt  = 200
)

// OneLine makes s fit inside a bracketed note: one line of at most limit
// characters, without brackets, control or direction characters.
func OneLine(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		switch {
		case isLineBreak(r) || r == '\t':
			return ' '
		case isHidden(r) || isSquareBracket(r):
			return -1
		}
		return r
	}, s)
	s = strings.Join(strings.Fields(s), " ")
	if utf8.RuneCountInString(s) > limit {
		return string([]rune(s)[:limit-1]) + "…"
	}
	return s
}

// Indent makes s safe to follow a name: every further line starts with two
// spaces, and control and direction characters are gone.
func Indent(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case isLineBreak(r):
			out.WriteString("\n  ")
		case r == '\t' || !isHidden(r):
			out.WriteRune(r)
		}
	}
	return out.String()
}

// fold evens out letter case and the different encodings of one character.
func fold(s string) string { return strings.ToLower(strings.ToUpper(norm.NFKC.String(s))) }

// foldWords also evens out the space between words.
func foldWords(s string) string { return strings.Join(strings.Fields(fold(s)), " ") }

func isLineBreak(r rune) bool {
	return (r >= '\n' && r <= '\r') || (r >= 0x1c && r <= 0x1e) || r == 0x85 || r == 0x2028 || r == 0x2029
}

func isHidden(r rune) bool {
	return unicode.IsControl(r) || (r > unicode.MaxLatin1 && (r == 0x200b || r == 0xfeff || unicode.Is(unicode.Bidi_Control, r)))
}
