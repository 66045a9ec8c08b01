package tools

import (
	"fmt"
	"strings"
	"time"

	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
)

// timeGap is how long after the last time shown a line gets its own.
const timeGap = 15 * time.Minute

// transcriptLine writes a message, from a byte of its text on, as one line. A tab comes
// before each of the bridge's notes, and nowhere else.
func transcriptLine(d delivery.Message, offset int) string {
	m := excerpt(d, offset, maxShownBytes)
	text := strings.TrimSuffix(m.Text, "\n[id "+m.MessageID+"]")
	if d.Channel.IsGroup() {
		text = strings.TrimPrefix(text, "["+d.ChatName+"] ")
	}
	if m.Rest != "" {
		text += "\n[cut: " + m.Rest + "]"
	}
	return strings.NewReplacer("\t", " ", "\n  ", " ⏎ ", "\n", "\t").Replace(text)
}

func chatHeading(d delivery.Message) string { return fmt.Sprintf("# %s %s\n", d.Channel, d.ChatName) }

// zoneName has the offset, which a model needs for before and after.
func zoneName(t time.Time) string {
	offset := strings.TrimSuffix(t.Format("UTCZ07:00"), "Z")
	if name := t.Location().String(); name != "Local" && name != offset {
		return name + " (" + offset + ")"
	}
	return offset
}

// transcriptBudget fills one result with lines and their headings.
func transcriptBudget(offset int) delivery.Budget {
	const frame = len("## 2026-03-01 UTC+01:00\n1790000080000 09:00 \n")
	headed := map[channels.ID]bool{}
	return delivery.Budget{Total: maxResultChars, Cost: func(d delivery.Message) int {
		cost := frame + len(transcriptLine(d, offset))
		if !headed[d.Channel] {
			headed[d.Channel], cost = true, cost+len(chatHeading(d))
		}
		return cost
	}}
}

// transcript writes each chat's messages under one heading, since an id on every line
// would be longer than most messages. It names the zone once, and again where the clocks have changed.
func transcript(messages []delivery.Message, offset int, zone *time.Location) string {
	var out strings.Builder
	var stated string
	for _, first := range exslices.DeduplicateUnsortedFunc(messages, func(d delivery.Message) channels.ID { return d.Channel }) {
		out.WriteString(chatHeading(first))
		var shown time.Time
		for _, d := range messages {
			if d.Channel != first.Channel {
				continue
			}
			sent := d.Timestamp.Time().In(zone)
			heading, newDay := sent.Format("## 2006-01-02"), sent.Format(time.DateOnly) != shown.Format(time.DateOnly)
			if name := zoneName(sent); name != stated {
				heading, stated, newDay = heading+" "+name, name, true
			}
			if newDay {
				out.WriteString(heading + "\n")
			}
			out.WriteString(d.Subject().Timestamp.String() + " ")
			if newDay || sent.Sub(shown).Abs() >= timeGap {
				shown = sent
				out.WriteString(sent.Format("15:04 "))
			}
			out.WriteString(transcriptLine(d, offset) + "\n")
		}
	}
	return out.String()
}
