package store

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"signal-mcpl/internal/core/script"
)

// terms splits text for the search index. In scripts without spaces each
// character is a word, so that a phrase finds any run of them. Signs are the
// emoji and punctuation, each once, spelt so that FTS5 takes them for words.
func terms(text string) (words, signs []string) {
	var spaced strings.Builder
	for _, r := range script.Unaccented(text) {
		switch {
		case script.Unspaced(r) || unicode.Is(unicode.Hangul, r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.L, unicode.N, unicode.M):
			spaced.WriteRune(r)
		case unicode.In(r, unicode.P, unicode.S):
			if sign := "§" + strconv.FormatInt(int64(r), 36); !slices.Contains(signs, sign) {
				signs = append(signs, sign)
			}
			fallthrough
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String()), signs
}
