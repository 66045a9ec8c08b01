package markdown

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// byteText is a [Text] measured in bytes, which is the form that Go can slice.
type byteText struct {
	plain    string
	styled   []styledSpan  // in order; spans of one style never touch
	mentions []mentionSpan // in order, and never overlapping
}

// span is a half-open stretch of bytes.
type span struct{ start, end int }

type styledSpan struct {
	span
	style Style
}

type mentionSpan struct {
	span
	uuid string
}

// edit puts other text in a span's place.
type edit struct {
	span
	text string
	// styled are the styles of text, counted from its start.
	styled []styledSpan
}

func (t Text) byteText() byteText {
	d := t.clamped()
	d.styled = merge(d.styled)
	return d
}

func (d byteText) text() Text {
	units := indexUnits(d.plain)
	t := Text{Plain: d.plain}
	for _, s := range d.styled {
		start, length := units.toUnits(s.span)
		t.Ranges = append(t.Ranges, Range{s.style, start, length})
	}
	for _, m := range d.mentions {
		start, length := units.toUnits(m.span)
		t.Mentions = append(t.Mentions, Mention{m.uuid, start, length})
	}
	return t
}

// merge puts spans in order, drops the empty ones and joins those of one style
// that touch.
func merge(spans []styledSpan) []styledSpan {
	slices.SortFunc(spans, func(a, b styledSpan) int {
		return cmp.Or(a.start-b.start, b.end-a.end, a.style.rank()-b.style.rank())
	})
	var merged []styledSpan
	latest := map[Style]int{}
	for _, s := range spans {
		if i, ok := latest[s.style]; ok && s.start <= merged[i].end {
			merged[i].end = max(merged[i].end, s.end)
		} else if s.start < s.end {
			latest[s.style] = len(merged)
			merged = append(merged, s)
		}
	}
	return merged
}

func shifted(spans []styledSpan, by int) (moved []styledSpan) {
	for _, s := range spans {
		moved = append(moved, styledSpan{span{s.start + by, s.end + by}, s.style})
	}
	return moved
}

// apply makes edits, and moves styles and mentions with the text.
// A span that covers part of an edit covers all of its new text.
func (d byteText) apply(edits []edit) byteText {
	edits = withoutOverlaps(edits)
	var plain strings.Builder
	growth := make([]int, len(edits)+1) // how many bytes the first i edits add
	var inserted []styledSpan
	copied := 0
	for i, e := range edits {
		plain.WriteString(d.plain[copied:e.start])
		inserted = append(inserted, shifted(e.styled, plain.Len())...)
		plain.WriteString(e.text)
		copied = e.end
		growth[i+1] = plain.Len() - copied
	}
	plain.WriteString(d.plain[copied:])

	move := func(s span) span {
		first := sort.Search(len(edits), func(i int) bool { return edits[i].end > s.start })
		past := sort.Search(len(edits), func(i int) bool { return edits[i].start >= s.end })
		if first < past {
			s = span{min(s.start, edits[first].start), max(s.end, edits[past-1].end)}
		}
		return span{s.start + growth[first], s.end + growth[past]}
	}
	edited := byteText{plain: plain.String(), styled: inserted}
	for _, s := range d.styled {
		edited.styled = append(edited.styled, styledSpan{move(s.span), s.style})
	}
	edited.styled = merge(edited.styled)
	for _, m := range d.mentions {
		edited.mentions = append(edited.mentions, mentionSpan{move(m.span), m.uuid})
	}
	return edited
}

// withoutOverlaps keeps the outer of two edits, such as that of a fence in a quote.
func withoutOverlaps(edits []edit) []edit {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	free := 0
	return slices.DeleteFunc(edits, func(e edit) bool {
		if e.start < free || e.start == e.end {
			return true
		}
		free = e.end
		return false
	})
}
