package sandbox

import (
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/markdown"
)

// The simulator shares no types with the bridge, so a styled text is converted each way.

func toSignal(body markdown.Text) (text string, styles []signalsim.Style, mentions []signalsim.Mention) {
	for _, r := range body.Ranges {
		styles = append(styles, signalsim.Style{Style: string(r.Style), Start: r.Start, Length: r.Length})
	}
	for _, m := range body.Mentions {
		mentions = append(mentions, signalsim.Mention{Person: person(m.UUID), Start: m.Start, Length: m.Length})
	}
	return body.Plain, styles, mentions
}

func fromSignal(text string, styles []signalsim.Style, mentions []signalsim.Mention) markdown.Text {
	body := markdown.Text{Plain: text}
	for _, s := range styles {
		body.Ranges = append(body.Ranges, markdown.Range{Style: markdown.Style(s.Style), Start: s.Start, Length: s.Length})
	}
	for _, m := range mentions {
		body.Mentions = append(body.Mentions, markdown.Mention{UUID: m.Person.UUID, Start: m.Start, Length: m.Length})
	}
	return body.Clamp()
}
