package outbound

import (
	"encoding/json"
	"time"

	"signal-mcpl/channels"
)

// A Status says how far an action got.
type Status string

// The statuses of an [Outcome].
const (
	Sent    Status = "sent"
	Partial Status = "partial" // some parts, or some of a group, are missing
	Failed  Status = "failed"  // surely nothing went out
	Unknown Status = "unknown" // it may have gone out
	Pending Status = "pending" // it goes out if an owner approves
)

// An Outcome is what became of an action.
type Outcome struct {
	Status Status      `json:"status"`
	Chat   channels.ID `json:"channelId,omitempty"`
	// MessageID is the first message that was sent, or the one that was acted on.
	MessageID string `json:"messageId,omitempty"`
	// Parts has the ids of all messages, if there were several.
	Parts []string `json:"parts,omitempty"`
	// OtherParts has what still stands of a split message, beside the part that was edited or deleted.
	OtherParts []string `json:"otherParts,omitempty"`
	// Missed names the members of a group who didn't get it, and why.
	Missed []string `json:"missed,omitempty"`
	// Reason says what went wrong and what to do next.
	Reason            string `json:"reason,omitempty"`
	RetryAfterSeconds int    `json:"retryAfterSeconds,omitempty"`
	// Repeat is set if this is the outcome of an earlier action with the same key or card.
	Repeat bool `json:"repeat,omitempty"`
	// Temporary is set if a failure may pass by itself.
	Temporary bool `json:"-"`
	// Approval is the approver's name for a pending action.
	Approval string `json:"-"`
}

// encode returns the form that the log keeps.
func (o Outcome) encode() []byte {
	encoded, _ := json.Marshal(o) // an Outcome always encodes
	return encoded
}

// Refusal is the outcome of an action that was not attempted.
func Refusal(why error) Outcome {
	return Outcome{Status: Failed, Reason: "Nothing was sent: " + why.Error() + "."}
}

// temporaryRefusal is the refusal of something that may work later.
func temporaryRefusal(why error, wait time.Duration) Outcome {
	outcome := Refusal(why)
	outcome.Temporary, outcome.RetryAfterSeconds = true, seconds(wait)
	return outcome
}

func mayHaveBeenSent(problem string) string {
	return "It may have been sent: " + problem + ". It was not retried. " +
		"Do not send it again unless the recipient says that it is missing."
}

func seconds(d time.Duration) int { return int((d + time.Second - 1) / time.Second) }
