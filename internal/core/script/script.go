// Package script holds what wake words and search need to know of writing systems.
package script

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Unspaced reports whether r is of a script in which no space need follow a word.
func Unspaced(r rune) bool {
	const prolongedSound = 'ー'
	return r >= 0x0E00 && (r == prolongedSound ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer))
}

// Unaccented folds letter case, and drops the marks that people leave out when they type.
func Unaccented(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch r {
		case 'ø':
			return 'o'
		case 'ł':
			return 'l'
		case 'đ':
			return 'd'
		case 'ı':
			return 'i'
		}
		accent := unicode.Is(unicode.Mn, r) && r < 0x0700 // Latin, Greek, Cyrillic, Hebrew and Arabic
		if accent || unicode.Is(unicode.Variation_Selector, r) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text))))
}
