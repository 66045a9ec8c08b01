package markdown

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// firstRune takes the end of the text for a space.
func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(cmp.Or(s, " "))
	return r
}

// lastRune takes the start of the text for a space.
func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(cmp.Or(s, " "))
	return r
}

func oneOf(r rune, set string) bool { return strings.ContainsRune(set, r) }

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// runLength counts how often the first byte of s stands at its start.
func runLength(s string) int { return len(s) - len(strings.TrimLeft(s, s[:1])) }

// isUnspaced reports whether r is of a script in which no space need follow a word.
func isUnspaced(r rune) bool {
	const punctuationAndKana, fullWidthForms = 0x30, 0xFF
	return r >= utf8.RuneSelf && (r>>8 == punctuationAndKana || r>>8 == fullWidthForms ||
		unicode.In(r, unicode.Han, unicode.Hangul, unicode.Thai))
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isWordRune reports whether r runs together with a letter beside it.
func isWordRune(r rune) bool { return isAlphanumeric(r) && !isUnspaced(r) }

// joinsWord reports whether s starts with one of the joiners and more of a
// word, as the ".py" of a file name does.
func joinsWord(s, joiners string) bool {
	return oneOf(firstRune(s), joiners) && isWordRune(firstRune(s[1:]))
}

// inURL reports whether offset is at the "://" of a URL, or the dot of its "www.".
func inURL(s string, offset int) bool {
	return strings.HasPrefix(s[offset:], "://") ||
		offset >= 3 && strings.EqualFold(s[offset-3:offset+1], "www.")
}
