package markdown

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.mau.fi/util/exstrings"
)

// Markdown shows the text with its styles as Markdown.
//
// Markers nest properly, stand inside any white space at a range's edges, and
// close at the end of each line. Monospace of several lines becomes a fenced
// block, which shows no other style. A mention becomes "@" and the result of
// name, and a U+FFFC without one becomes "@someone". The sender's own
// characters are not escaped.
func (t Text) Markdown(name func(uuid string) string) string {
	const unknown = "@someone"
	if len(t.Ranges) == 0 && len(t.Mentions) == 0 {
		return strings.ReplaceAll(t.Plain, placeholder, unknown)
	}
	d := t.byteText()
	var names []edit
	for _, m := range d.mentions {
		names = append(names, edit{span: m.span, text: "@" + name(m.uuid)})
	}
	return strings.ReplaceAll(d.apply(names).markdown(), placeholder, unknown)
}

var markers = map[Style]string{Bold: "**", Italic: "*", Strikethrough: "~~", Spoiler: "||"}

func (d byteText) markdown() string {
	var (
		w       renderer
		active  []styledSpan
		waiting = d.styled
		next    int // the first byte not yet written
	)
	for offset, r := range d.plain {
		for ; len(waiting) > 0 && waiting[0].start <= offset; waiting = waiting[1:] {
			s := waiting[0]
			if code := d.plain[s.start:s.end]; s.style == Monospace && strings.Contains(strings.TrimSpace(code), "\n") {
				w.fence(d.plain[next:s.start], code, d.plain[s.end:])
				next = s.end
			} else {
				active = append(active, s)
			}
		}
		active = slices.DeleteFunc(active, func(s styledSpan) bool { return s.end <= offset })
		if offset < next || unicode.IsSpace(r) {
			continue
		}
		_, size := utf8.DecodeRuneInString(d.plain[offset:])
		w.restyle(d.plain[next:offset], active)
		next = offset + size
		w.write(d.plain[offset:next])
	}
	w.restyle(d.plain[next:], nil)
	return string(w.out)
}

// renderer writes text and keeps its markers nested.
type renderer struct {
	out       []byte
	open      []styledSpan // outermost first
	codeStart int          // where in out the open monospace began
}

func (w *renderer) write(s string) { w.out = append(w.out, s...) }

// restyle closes the styles that have ended, writes space, and opens the wanted
// styles that are not open.
func (w *renderer) restyle(space string, wanted []styledSpan) {
	keep := 0
	if !strings.Contains(space, "\n") {
		for keep < len(w.open) && slices.Contains(wanted, w.open[keep]) {
			keep++
		}
	}
	if keep > 0 && keep < len(wanted) && w.open[keep-1].style == Monospace {
		keep-- // no marker can open inside code
	}
	for _, s := range slices.Backward(w.open[keep:]) {
		if s.style == Monospace {
			w.quoteCode()
		}
		w.write(markers[s.style])
	}
	w.open = w.open[:keep]
	w.write(space)

	for _, s := range wanted {
		if !slices.Contains(w.open, s) {
			w.open = append(w.open, s)
		}
	}
	slices.SortFunc(w.open[keep:], outermostFirst)
	for _, s := range w.open[keep:] {
		w.write(markers[s.style])
		w.codeStart = len(w.out)
	}
}

// outermostFirst puts the style that lasts longest outside, and code inside.
func outermostFirst(a, b styledSpan) int {
	byRank := a.style.rank() - b.style.rank()
	if a.style == Monospace || b.style == Monospace {
		return byRank
	}
	return cmp.Or(b.end-a.end, byRank)
}

// quoteCode puts backticks around the monospace just written.
func (w *renderer) quoteCode() {
	code := string(w.out[w.codeStart:])
	ticks := backticks(code, 1)
	if firstRune(code) == '`' || lastRune(code) == '`' {
		code = " " + code + " "
	}
	w.out = w.out[:w.codeStart]
	w.write(ticks + code + ticks)
}

// fence writes space, then code as a block on lines of its own.
func (w *renderer) fence(space, code, following string) {
	w.restyle(space, nil)
	if len(w.out) > 0 && w.out[len(w.out)-1] != '\n' {
		w.write("\n")
	}
	ticks := backticks(code, 3)
	code, endsLine := strings.CutSuffix(code, "\n")
	w.write(ticks + "\n" + code + "\n" + ticks)
	if endsLine || following != "" && !oneOf(firstRune(following), "\r\n") {
		w.write("\n")
	}
}

// backticks returns a run of backticks longer than any in code.
func backticks(code string, atLeast int) string {
	return strings.Repeat("`", max(atLeast, exstrings.LongestSequenceOf(code, '`')+1))
}
