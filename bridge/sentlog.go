package bridge

import (
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/outbound"
)

// The statuses that only receipts give.
const (
	Delivered Status = "delivered"
	Read      Status = "read"
)

// A Trace is what became of one action. It has none of its text.
type Trace struct {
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
func (g *Agent) SentLog(chat channels.ID, limit int) ([]Trace, error) {
	traces, err := g.core.SentLog(chat, limit)
	return convertAll(traces, traceOf), err
}

// RecordRefusal adds an action that never went out to the sent log, for an agent
// that wasn't there to be told.
func (g *Agent) RecordRefusal(to Recipient, action Action, refusal Outcome) error {
	return g.core.RecordRefusal(outbound.Recipient(to), action.internal(), refusal.internal())
}
