package markdown

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Split cuts the text into parts of at most maxBytes bytes of UTF-8, each with
// its share of the styles and mentions. Zero or less means no limit.
//
// It cuts between paragraphs, or else lines, or else words, passing over a
// break that would leave a part less than a third full. White space at a cut is
// dropped, apart from the next line's indentation, and so is a blank part. A
// grapheme cluster is cut only when it alone is over the limit. A rune or a
// mention is never cut, even then.
func (t Text) Split(maxBytes int) []Text {
	if isBlank(t.Plain) {
		return nil
	}
	if maxBytes <= 0 || len(t.Plain) <= maxBytes {
		return []Text{t}
	}
	d := t.byteText()
	var (
		parts  []Text
		active []styledSpan
	)
	for _, at := range newSplitter(d, maxBytes).parts() {
		within := func(s span) span { return span{max(s.start, at.start) - at.start, min(s.end, at.end) - at.start} }
		part := byteText{plain: d.plain[at.start:at.end]}
		for ; len(d.styled) > 0 && d.styled[0].start < at.end; d.styled = d.styled[1:] {
			active = append(active, d.styled[0])
		}
		active = slices.DeleteFunc(active, func(s styledSpan) bool { return s.end <= at.start })
		for _, s := range active {
			part.styled = append(part.styled, styledSpan{within(s.span), s.style})
		}
		for ; len(d.mentions) > 0 && d.mentions[0].start < at.end; d.mentions = d.mentions[1:] {
			if m := d.mentions[0]; m.start >= at.start {
				part.mentions = append(part.mentions, mentionSpan{within(m.span), m.uuid})
			}
		}
		parts = append(parts, part.text())
	}
	return parts
}

type splitter struct {
	plain  string
	limit  int
	canCut []bool // before each byte, and at the end
	space  []bool // whether each byte is white space that a part may end at
}

func newSplitter(d byteText, limit int) splitter {
	s := splitter{d.plain, limit, make([]bool, len(d.plain)+1), make([]bool, len(d.plain))}
	for rest, state := d.plain, -1; rest != ""; {
		start := len(d.plain) - len(rest)
		var cluster string
		cluster, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		s.canCut[start] = true
		if len(cluster) > limit {
			for i := range cluster {
				s.canCut[start+i] = true
			}
		}
		fill(s.space[start:start+len(cluster)], strings.TrimFunc(cluster, isBreakingSpace) == "")
	}
	s.canCut[len(d.plain)] = true
	for _, m := range d.mentions {
		fill(s.canCut[m.start+1:m.end], false)
		fill(s.space[m.start:m.end], false)
	}
	return s
}

func isBreakingSpace(r rune) bool { return unicode.IsSpace(r) && !oneOf(r, "\u00A0\u2007\u202F") }

func (s splitter) parts() []span {
	var parts []span
	for start := 0; start < len(s.plain); {
		gap := s.gapAt(start)
		if gap.end == len(s.plain) {
			break
		}
		// Indentation stays with its line, if it leaves room for the line's first word.
		line := gap.start + strings.LastIndexByte(s.plain[gap.start:gap.end], '\n') + 1
		start = gap.end
		if (line > gap.start || line == 0) && s.wordFits(line, gap.end) {
			start = line
		}
		end := s.partEnd(start, gap.end)
		if !isBlank(s.plain[start:end]) {
			parts = append(parts, span{start, end})
		}
		start = end
	}
	return parts
}

// gapAt returns the white space that begins at start, which may be none.
func (s splitter) gapAt(start int) span {
	end := start
	for end < len(s.plain) && s.space[end] {
		end++
	}
	return span{start, end}
}

// wordFits reports whether a part that begins at start can hold the whole word
// that begins at word.
func (s splitter) wordFits(start, word int) bool {
	limit := start + s.limit
	return limit >= len(s.plain) || word < limit && slices.Contains(s.space[word:limit+1], true)
}

// partEnd chooses the end of the part that begins at start and has its first
// word at word.
func (s splitter) partEnd(start, word int) int {
	limit := start + s.limit
	if limit >= len(s.plain) {
		return len(s.plain)
	}
	var last span
	var byLineBreaks [3]int // the latest gap between words, lines and paragraphs
	for i := word; i <= limit; i++ {
		if s.space[i] {
			last = s.gapAt(i)
			byLineBreaks[min(2, strings.Count(s.plain[i:last.end], "\n"))] = i
			i = last.end
		}
	}
	for _, end := range slices.Backward(byLineBreaks[:]) {
		if end > start && end-start >= s.limit/3 {
			return end
		}
	}
	if last.start > start && (last.end >= limit || s.wordFits(last.end, last.end)) {
		return last.start // a short part, but it keeps a long word such as a URL whole
	}
	for end := limit; end > word; end-- {
		if s.canCut[end] {
			return end
		}
	}
	return word + 1 + slices.Index(s.canCut[word+1:], true)
}
