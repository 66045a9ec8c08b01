// Package markdown converts between Markdown and Signal's styled text.
//
// Signal carries a plain string with styles and mentions beside it, which is a
// [Text]. On the way out, [Parse] or [ParsePhone] makes one from Markdown, [Text.WithMentions]
// finds the people it names and [Text.Split] cuts it to size. On the way in,
// [Text.Clamp] makes a sender's ranges safe and [Text.Markdown] shows them.
//
// Every offset and length counts UTF-16 code units, as Signal does. Nothing
// here changes its receiver, and all of it is safe for concurrent use.
package markdown

import (
	"cmp"
	"math"
	"slices"
)

// Style is a text style, by Signal's name for it.
type Style string

// The styles that Signal can show.
const (
	Bold          Style = "BOLD"
	Italic        Style = "ITALIC"
	Strikethrough Style = "STRIKETHROUGH"
	Monospace     Style = "MONOSPACE"
	Spoiler       Style = "SPOILER"
)

// styles is in nesting order, outermost first.
var styles = [...]Style{Spoiler, Strikethrough, Bold, Italic, Monospace}

func (s Style) rank() int { return slices.Index(styles[:], s) }

// Range gives a style to a stretch of text.
type Range struct {
	Style  Style `json:"style"`
	Start  int   `json:"start"`
	Length int   `json:"length"`
}

// Mention says that a stretch of text, usually one U+FFFC, stands for a person.
type Mention struct {
	UUID   string `json:"uuid"`
	Start  int    `json:"start"`
	Length int    `json:"length"`
}

// placeholder holds a mention's place in the text.
const placeholder = "\uFFFC"

// Text is a message body as Signal carries it.
type Text struct {
	Plain    string    `json:"text,omitempty"`
	Ranges   []Range   `json:"ranges,omitempty"`
	Mentions []Mention `json:"mentions,omitempty"`
}

// Clamp makes untrusted ranges and mentions safe to use. It drops those that
// are empty, negative, overflowing or of an unknown style, cuts the rest to the
// text and widens them to whole characters. Mentions come back in order, and
// one that overlaps an earlier one is dropped.
func (t Text) Clamp() Text {
	if len(t.Ranges) == 0 && len(t.Mentions) == 0 {
		return Text{Plain: t.Plain}
	}
	return t.clamped().text()
}

// clamped is [Text.Clamp] in bytes. Its styles are still in the sender's order.
func (t Text) clamped() byteText {
	units, d := indexUnits(t.Plain), byteText{plain: t.Plain}
	for _, r := range t.Ranges {
		if s, ok := units.toBytes(r.Start, r.Length); ok && r.Style.rank() >= 0 {
			d.styled = append(d.styled, styledSpan{s, r.Style})
		}
	}
	byStart := func(a, b Mention) int { return cmp.Compare(a.Start, b.Start) }
	free := 0
	for _, m := range slices.SortedStableFunc(slices.Values(t.Mentions), byStart) {
		if s, ok := units.toBytes(m.Start, m.Length); ok && s.start >= free {
			d.mentions, free = append(d.mentions, mentionSpan{s, m.UUID}), s.end
		}
	}
	return d
}

// unitIndex holds, for each UTF-16 unit of a string, the byte offset of its
// character, and then the string's length.
type unitIndex []int

func indexUnits(s string) unitIndex {
	units := make(unitIndex, 0, len(s)+1)
	for offset, r := range s {
		units = append(units, offset)
		if r > math.MaxUint16 {
			units = append(units, offset)
		}
	}
	return append(units, len(s))
}

// toBytes returns the part of a stretch that is in the text, if any, in whole characters.
func (u unitIndex) toBytes(start, length int) (span, bool) {
	size := len(u) - 1
	if start < 0 || start >= size || length <= 0 || length > math.MaxInt-start {
		return span{}, false
	}
	end := min(start+length, size)
	if u[end] == u[end-1] {
		end++
	}
	return span{u[start], u[end]}, true
}

func (u unitIndex) toUnits(s span) (start, length int) {
	start, _ = slices.BinarySearch(u, s.start)
	end, _ := slices.BinarySearch(u, s.end)
	return start, end - start
}
