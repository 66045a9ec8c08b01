package consent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

const (
	maxListedChats  = 100
	statusDecisions = 5
)

const help = `A chat is a name, a number or an id.
/allow chat: hear it, and let the agent write there
/block chat: neither
/watch chat: read it, but never wake the agent or write there
/active chat: wake the agent with every message
/mute [chat] [2h], /unmute [chat]: keep messages, but wake nobody
/chats: each chat's mode
/status: what waits, and what became of the latest messages
pending, approvals, revoke: open cards and standing approvals
//allow reaches the agent as /allow.`

func recipientOf(m access.ChatMode) outbound.Recipient {
	if m.Chat == contacts.AllChats {
		return outbound.Recipient{Address: m.Chat, Label: "every chat"}
	}
	return outbound.Labelled(m.Chat, m.Name, m.Number)
}

func describeMode(chat channels.ID, mode contacts.Mode) string {
	meaning := map[contacts.Mode]string{
		contacts.ModeOff:    "not heard, and not written to",
		contacts.ModeWatch:  "read, but the agent is never woken and can't write there",
		contacts.ModeOn:     "heard, and the agent may write there",
		contacts.ModeActive: "every message wakes the agent, and it may write there",
	}[mode]
	if mode == contacts.ModeOn && chat.IsGroup() {
		meaning = "its members who are on are " + meaning
	}
	return fmt.Sprintf("%s (%s)", mode, meaning)
}

func (s *Service) listChats(ctx context.Context) string {
	return cmp.Or(listUpTo(maxListedChats, s.view().Modes(ctx), func(m access.ChatMode) string {
		line := fmt.Sprintf("%s: %s (%s)", recipientOf(m).Label, m.Mode, m.Source)
		if !m.GuestUntil.IsZero() {
			line += " " + s.formatUntil(m.GuestUntil)
		}
		if !m.MutedUntil.IsZero() {
			line += ", muted " + s.formatUntil(m.MutedUntil)
		}
		return line
	}), "No chat is known yet.")
}

func (s *Service) status(ctx context.Context) string {
	view := s.view()
	status, err := view.Log.Status()
	open, cardsErr := store.Read(view.Log, openCards)
	latest, whyErr := view.Why(ctx, "", statusDecisions)
	if err = cmp.Or(err, cardsErr, whyErr); err != nil {
		return "The log can't be read: " + err.Error() + "."
	}
	lines := []string{"The bridge is running."}
	if !slices.ContainsFunc(status.Consumers, func(c store.ConsumerStatus) bool { return c.Listeners > 0 }) {
		lines = append(lines, "No agent is connected.")
	}
	for _, c := range status.Consumers {
		state := "away"
		if c.Listeners > 0 {
			state = "connected"
		}
		lines = append(lines, fmt.Sprintf("Agent %s: %s, %d waiting, %d set aside", channels.OneLine(c.Name, 100), state, c.Waiting, c.SetAside))
	}
	if until := view.Dir.MutedUntil(contacts.AllChats); !until.IsZero() {
		lines = append(lines, "Every chat is muted "+s.formatUntil(until)+".")
	}
	lines = append(lines, fmt.Sprintf("Open cards: %d", len(open)))
	if len(latest) > 0 {
		lines = append(lines, "", "Latest messages:", listUpTo(statusDecisions, latest, func(e access.Explanation) string {
			return e.Time.In(s.options.Zone).Format("Mon 15:04") + " " + e.Who() + ": " + e.Outcome()
		}))
	}
	return strings.Join(lines, "\n")
}

// listUpTo gives each of the first items a line, and counts the rest.
func listUpTo[T any](limit int, items []T, line func(T) string) string {
	var lines []string
	for _, item := range items[:min(limit, len(items))] {
		lines = append(lines, "• "+line(item))
	}
	if len(items) > limit {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-limit))
	}
	return strings.Join(lines, "\n")
}
