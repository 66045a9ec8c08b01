package channels

import (
	"cmp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"go.mau.fi/util/confusable"
	"go.mau.fi/util/exmaps"
	"go.mau.fi/util/exslices"
	"golang.org/x/text/unicode/norm"
)

// reservedKeys are those of the names that the bridge itself calls people.
var reservedKeys = lookalikeKeys(agentName, "me", "someone", "An admin")

// lookalikeKeys returns the set of the names' keys, which is made at the first need.
func lookalikeKeys(names ...string) func() exmaps.Set[string] {
	return sync.OnceValue(func() exmaps.Set[string] {
		return exmaps.NewSetWithItems(exslices.CastFunc(names, LookalikeKey))
	})
}

// DisplayName returns what a chat is called in an agent's text, given the name
// that it goes by. With namesake set, a piece of its id follows in brackets,
// which no name can hold. So it does for a name that reads as one of the bridge's own.
func DisplayName(id ID, name string, namesake bool) string {
	shown, piece := ShownName(id, name), short(id.Group()+string(id.Person()))
	if namesake || (id.IsGroup() && readsAsNote(shown)) || (!id.IsGroup() && shown != piece && readsAsReserved(shown)) {
		return shown + " [" + piece + "]"
	}
	return shown
}

// ShownName is [DisplayName] before anything is added to tell namesakes apart.
func ShownName(id ID, name string) string {
	if id.IsGroup() {
		return cmp.Or(OneLine(name, maxName), "unnamed")
	}
	// A colon would end the name early, and the rest would read as a message.
	if name = OneLine(strings.Join(strings.FieldsFunc(name, isColon), " "), maxName); NameKey(name) == "" {
		return short(string(id.Person()))
	}
	return name
}

// NameKey is equal for names that differ only in letter case, spacing, punctuation or encoding.
func NameKey(name string) string { return strings.Map(visibleOnly, fold(OneLine(name, maxName))) }

// LookalikeKey is equal for names whose letters look the same, in whatever
// alphabet, by Unicode's table of confusables (UTS 39). It ignores accents too.
func LookalikeKey(name string) string {
	// The table maps a capital I to l, so letter case can be evened out only after it.
	key := confusable.Skeleton(strings.ToLower(confusable.Skeleton(OneLine(name, maxName))))
	return strings.Map(visibleOnly, strings.ReplaceAll(strings.ToLower(norm.NFKD.String(key)), "i", "l"))
}

// blanks are letters and symbols that show nothing, or only stretch a word: the tatweel of Arabic and of N'Ko,
// a Braille cell without dots, the place of an object, two blank hieroglyphs and a note without a head.
const blanks = "\u0640\u07fa\u2800\ufffc\U00013441\U00013442\U0001d159"

func visibleOnly(r rune) rune {
	if unicode.In(r, unicode.L, unicode.N, unicode.So) && !strings.ContainsRune(blanks, r) &&
		!unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) {
		return r
	}
	return -1
}

// readsAsReserved reports whether a name could pass for one that the bridge gives, which for somebody without a name is a piece of their id.
func readsAsReserved(name string) bool {
	key := LookalikeKey(name)
	isID := len(key) == shortLength && strings.Trim(key, "ol23456789abcdef") == ""
	return isID || reservedKeys().Has(key)
}

// readsAsNote reports whether a group's name, in its brackets, would read as one of the bridge's own.
func readsAsNote(name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
	opening := ""
	for _, word := range words[:min(len(words), maxOpeningWords)] {
		if opening += LookalikeKey(word); noteKeys().Has(opening) {
			return true
		}
	}
	return noteKeys().Has(LookalikeKey(name))
}

func isColon(r rune) bool {
	return r == ':' || (r >= utf8.RuneSelf && strings.Contains(confusable.Skeleton(norm.NFKC.String(string(r))), ":"))
}

// isSquareBracket also takes the other brackets that are as angular.
func isSquareBracket(r rune) bool {
	return r == '[' || r == ']' || (r >= utf8.RuneSelf && strings.ContainsRune("［］⟦⟧⁅⁆【】〖〗〚〛〔〕❲❳⦋⦌⦍⦎⦏⦐﹇﹈⎡⎣⎤⎦⌈⌉⌊⌋⸢⸣⸤⸥", r))
}
