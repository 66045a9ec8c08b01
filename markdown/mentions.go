package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Member is somebody who can be mentioned. A person with several names may be
// listed once for each.
type Member struct{ UUID, Name string }

// WithMentions turns each "@Name" of a member into a U+FFFC with a mention.
//
// Letter case does not matter, and the longest name wins. A first name is
// enough when just one member has it, it is nobody's whole name, and no other
// surname seems to follow. A name that several members share stays as typed, as
// does one in monospace, an e-mail address, a URL or a longer word.
func (t Text) WithMentions(members []Member) Text {
	if len(members) == 0 || !strings.Contains(t.Plain, "@") {
		return t
	}
	d := t.byteText()
	names := newNameIndex(members)
	taken := d.unmentionable()
	var edits []edit
	isURL, previousEnd := false, -1
	for i, r := range d.plain {
		isURL = !unicode.IsSpace(r) && (isURL || inURL(d.plain, i))
		if r != '@' || isURL || i < previousEnd {
			continue
		}
		followsMention := len(edits) > 0 && i-previousEnd <= 1 // "@A/@B"
		if previous := lastRune(d.plain[:i]); !followsMention && (isWordRune(previous) || oneOf(previous, `/\_=@`)) {
			continue
		}
		uuid, length := names.match(d.plain[i+1:])
		at := span{i, i + 1 + length}
		if uuid == "" || slices.Contains(taken[at.start:at.end], true) {
			continue
		}
		edits = append(edits, edit{span: at, text: placeholder})
		d.mentions = append(d.mentions, mentionSpan{at, uuid})
		previousEnd = at.end
	}
	slices.SortFunc(d.mentions, func(a, b mentionSpan) int { return a.start - b.start })
	return d.apply(edits).text()
}

// unmentionable marks the bytes that are monospace or a mention already.
func (d byteText) unmentionable() []bool {
	taken := make([]bool, len(d.plain))
	for _, s := range d.styled {
		if s.style == Monospace {
			fill(taken[s.start:s.end], true)
		}
	}
	for _, m := range d.mentions {
		fill(taken[m.start:m.end], true)
	}
	return taken
}

func fill(flags []bool, value bool) {
	for i := range flags {
		flags[i] = value
	}
}

// nameIndex finds members by name.
type nameIndex struct {
	// The UUIDs by folded name, empty when several people share it.
	whole, first map[string]string
	longest      int
}

func newNameIndex(members []Member) nameIndex {
	names := nameIndex{whole: map[string]string{}, first: map[string]string{}}
	add := func(uuids map[string]string, name, uuid string) {
		if other, ok := uuids[name]; ok && other != uuid {
			uuid = ""
		}
		uuids[name] = uuid
	}
	for _, m := range members {
		if words := strings.Fields(strings.Map(fold, m.Name)); len(words) > 0 {
			name := strings.Join(words, " ")
			add(names.whole, name, m.UUID)
			add(names.first, words[0], m.UUID)
			names.longest = max(names.longest, len(name))
		}
	}
	return names
}

// fold gives one form to the letter cases of r, and to the kinds of space.
func fold(r rune) rune {
	if unicode.Is(unicode.Zs, r) {
		return ' '
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// match finds the longest name at the start of s.
func (names nameIndex) match(s string) (uuid string, length int) {
	name := make([]byte, 0, 64)
	for end := 0; end < len(s) && len(name) < names.longest; {
		r, size := utf8.DecodeRuneInString(s[end:])
		end += size
		if r = fold(r); r == ' ' && len(name) > 0 && name[len(name)-1] == ' ' {
			continue
		}
		name = utf8.AppendRune(name, r)
		found, ok := names.whole[string(name)]
		if !ok {
			found, ok = names.first[string(name)]
			ok = ok && !startsWithSurname(s[end:])
		}
		if ok && endsName(r, s[end:]) {
			uuid, length = found, end
		}
	}
	return uuid, length
}

// startsWithSurname reports whether a space and a capitalised word other than "I" come next.
func startsWithSurname(rest string) bool {
	word, spaced := strings.CutPrefix(rest, " ")
	initial := firstRune(word)
	return spaced && unicode.IsUpper(initial) && (initial != 'I' || unicode.IsLetter(firstRune(word[1:])))
}

// endsName reports whether a name can end in last when rest follows it.
func endsName(last rune, rest string) bool {
	next := firstRune(rest)
	sameWord := isAlphanumeric(next) && (isUnspaced(last) || !isUnspaced(next))
	return !sameWord && !unicode.IsMark(next) && !joinsWord(rest, "._-/")
}
