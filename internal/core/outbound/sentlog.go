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

func sentLogEntryOf(t store.SendProgress) SentLogEntry {
	outcome := Outcome{Status: Unknown, Reason: "It is still under way, or its process ended before the daemon answered."}
	if len(t.Outcome) > 0 {
		outcome = Outcome{Status: Unknown}
		_ = json.Unmarshal(t.Outcome, &outcome) // what can't be read stays unknown
	}
	trace := SentLogEntry{
		At: t.At.UTC().Truncate(time.Second), Chat: t.Channel, Verb: Verb(t.Verb), Status: outcome.Status,
		MessageID: outcome.MessageID, Reason: outcome.Reason, Due: t.Due.UTC(),
		Late: outcome.Status != Failed && !t.Due.IsZero() && t.At.Sub(t.Due) > lateAfter,
	}
	switch {
	case outcome.Status == Failed || outcome.Status == Unknown:
		return trace
	case t.Reached > 0 && t.Read == t.Reached:
		trace.Status = Read
	case t.Reached > 0 && t.Delivered == t.Reached:
		trace.Status = Delivered
	default:
		trace.Status = Sent
	}
	if t.Channel.IsGroup() && t.Reached+t.Missed > 0 {
		trace.Members = &Counts{Sent: t.Reached, Delivered: t.Delivered, Read: t.Read, Missed: t.Missed}
	}
	return trace
}

// RecordRefusal adds an action that never went out to the sent log, for an agent
// that wasn't there to be told.
func (s *Sender) RecordRefusal(to Recipient, action Action, refusal Outcome) error {
	return s.service.accounts.Log().RecordRefusal(store.Send{
		Channel: to.Address, Address: string(to.Address), Verb: string(action.Verb),
		Agent: s.options.Name, Due: action.Due, Outcome: refusal.encode(),
	})
}
