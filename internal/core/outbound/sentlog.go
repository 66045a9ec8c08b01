package outbound

import (
	"encoding/json"
	"time"

	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
)

// lateAfter is how long after its time a scheduled send counts as late.
const lateAfter = 2 * time.Second

// The statuses that only receipts give.
const (
	Delivered Status = "delivered"
	Read      Status = "read"
)

// A SentLogEntry is what became of one action. It has none of its text.
type SentLogEntry struct {
	At   time.Time   `json:"time"`
	Chat channels.ID `json:"channelId"`
	Verb Verb        `json:"action"`
	// Status is Failed, Unknown, or the least of Sent, Delivered and Read among those it went to.
	Status    Status `json:"status"`
	MessageID string `json:"messageId,omitempty"`
	// Members is set for a group.
	Members *Counts `json:"members,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	// Due is set for a scheduled send.
	Due  time.Time `json:"scheduledFor,omitzero"`
	Late bool      `json:"late,omitempty"`
}

// Counts say how far a message has got among the members of a group. Sent
// includes Delivered, which includes Read.
type Counts struct {
	Sent      int `json:"sent"`
	Delivered int `json:"delivered"`
	Read      int `json:"read"`
	Missed    int `json:"missed"`
}

// SentLog returns the latest actions, newest first, in one chat or in all. It has
// those in admitted chats, and the agent's own elsewhere.
func (s *Sender) SentLog(chat channels.ID, limit int) ([]SentLogEntry, error) {
	view := s.currentView()
	view.Sync()
	stored, err := view.Log.SendsWithProgress(limit, func(send store.Send) bool {
		return send.Verb != noticeVerb && (chat == "" || send.Channel == chat) && view.MayKnowOf(send.Channel, send.Agent == s.Name())
	})
	return exslices.CastFunc(stored, sentLogEntryOf), err
}

func sentLogEntryOf(send store.SendProgress) SentLogEntry {
	outcome := Outcome{Status: Unknown, Reason: "It is still under way, or its process ended before the daemon answered."}
	if len(send.Outcome) > 0 {
		outcome = Outcome{Status: Unknown}
		_ = json.Unmarshal(send.Outcome, &outcome) // what can't be read stays unknown
	}
	entry := SentLogEntry{
		At: send.At.UTC().Truncate(time.Second), Chat: send.Channel, Verb: Verb(send.Verb), Status: outcome.Status,
		MessageID: outcome.MessageID, Reason: outcome.Reason, Due: send.Due.UTC(),
		Late: outcome.Status != Failed && !send.Due.IsZero() && send.At.Sub(send.Due) > lateAfter,
	}
	switch {
	case outcome.Status == Failed || outcome.Status == Unknown:
		return entry
	case send.Reached > 0 && send.Read == send.Reached:
		entry.Status = Read
	case send.Reached > 0 && send.Delivered == send.Reached:
		entry.Status = Delivered
	default:
		entry.Status = Sent
	}
	if send.Channel.IsGroup() && send.Reached+send.Missed > 0 {
		entry.Members = &Counts{Sent: send.Reached, Delivered: send.Delivered, Read: send.Read, Missed: send.Missed}
	}
	return entry
}

// RecordRefusal adds an action that never went out to the sent log, for an agent
// that wasn't there to be told.
func (s *Sender) RecordRefusal(to Recipient, action Action, refusal Outcome) error {
	return s.service.accounts.Log().RecordRefusal(store.Send{
		Channel: to.Address, Address: string(to.Address), Verb: string(action.Verb),
		Agent: s.options.Name, Due: action.Due, Outcome: refusal.encode(),
	})
}
