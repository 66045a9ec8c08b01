package inbound

import (
	"slices"
	"strings"
	"unicode/utf16"

	"signal-mcpl/markdown"
)

// withoutFirstSlash keeps the styles and mentions on their characters.
func withoutFirstSlash(t markdown.Text) markdown.Text {
	before, after, found := strings.Cut(t.Plain, "/")
	if !found {
		return t
	}
	slash := len(utf16.Encode([]rune(before)))
	shift := func(start, length *int) {
		if *start > slash {
			*start--
		} else if *start+*length > slash {
			*length--
		}
	}
	t = markdown.Text{Plain: before + after, Ranges: slices.Clone(t.Ranges), Mentions: slices.Clone(t.Mentions)}
	for i := range t.Ranges {
		shift(&t.Ranges[i].Start, &t.Ranges[i].Length)
	}
	for i := range t.Mentions {
		shift(&t.Mentions[i].Start, &t.Mentions[i].Length)
	}
	return t
}
