package delivery

import (
	"fmt"
	"strings"

	"signal-mcpl/internal/core/access"
)

// noteWithheld says, under each message of a group's page, how many that the agent
// doesn't hear came just before it, and under the last of the chat how many came after.
func (s *Session) noteWithheld(view access.View, q Query, page Page) {
	if !q.Chat.IsGroup() || q.Words != "" || q.Sender != "" || q.ID != 0 {
		return
	}
	note := func(m *Message, when string, after, before int64) {
		count, err := view.Log.CountWithheld(q.Chat, after, before)
		if !s.logger.LogIfError("counting withheld messages", err) && count > 0 {
			m.addNote(fmt.Sprintf("withheld: %d message(s) %s this one, by members who aren't heard", count, when))
		}
	}
	forward, previous := q.After != 0 && q.Before == 0, int64(0)
	for i := range page.Messages {
		m := &page.Messages[i]
		if i > 0 || (!page.More && q.After == 0) {
			note(m, "before", previous, m.seq)
		}
		if previous = m.seq; i == len(page.Messages)-1 && q.Before == 0 && (!forward || !page.More) {
			note(m, "after", previous, 0)
		}
	}
}

// addNote puts a note above the line with the message's id.
func (m *Message) addNote(note string) {
	last := strings.LastIndex(m.Text, "\n[id ")
	if last < 0 {
		last = len(m.Text)
	}
	m.Text = m.Text[:last] + "\n[" + note + "]" + m.Text[last:]
}
