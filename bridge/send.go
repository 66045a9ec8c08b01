package bridge

import (
	"context"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/outbound"
)

// MaxFileBytes is the largest file that is sent, or fetched for an agent. The
// daemon reads no string over 20,000,000 characters, which is 15 MB in base64.
const MaxFileBytes = 14_000_000

// MaxSendBytes is the most that the files of one send may hold together.
const MaxSendBytes = 64 << 20

// NoteToSelf is a recipient for a [Clerk]: the daemon's own account, whatever
// the settings say that is.
const NoteToSelf = "note-to-self"

// A Verb is a kind of [Action].
type Verb string

// The verbs, with the fields of [Action] that each uses.
const (
	Send   Verb = "send"   // Text, Files, and Target to reply to
	React  Verb = "react"  // Target, TargetAuthor, Emoji, Remove
	Edit   Verb = "edit"   // Target, Text
	Delete Verb = "delete" // Target

	CreatePoll Verb = "create-poll" // Text, Options, Multiple
	Vote       Verb = "vote"        // Target, and Options by their text or number
	ClosePoll  Verb = "close-poll"  // Target

	CreateGroup      Verb = "create-group"      // Text as its name, Members; no recipient
	JoinGroup        Verb = "join-group"        // Text as its link; no recipient
	AcceptInvitation Verb = "accept-invitation" // nothing
	AddMembers       Verb = "add-members"       // Members
	RemoveMembers    Verb = "remove-members"    // Members
	LeaveGroup       Verb = "leave-group"       // Members as the new admins, if need be
)

// An Action is something to do in a chat. Its JSON form is stored while it waits for approval.
type Action struct {
	Verb Verb `json:"verb"`
	// Text is Markdown, where it is a message.
	Text  string             `json:"text,omitempty"`
	Files []attachments.File `json:"files,omitempty"`
	// Phone renders Text as [markdown.ParsePhone] does, instead of [markdown.Parse].
	Phone bool `json:"phone,omitempty"`
	// Target is the id of the message acted on.
	Target channels.Timestamp `json:"target,omitempty"`
	// TargetAuthor is looked up in the log if zero.
	TargetAuthor channels.Person `json:"targetAuthor,omitzero"`
	Emoji        string          `json:"emoji,omitempty"`
	Remove       bool            `json:"remove,omitempty"`
	Options      []string        `json:"options,omitempty"`
	Multiple     bool            `json:"multiple,omitempty"`
	// Members are spelt like recipients.
	Members []string `json:"members,omitempty"`
	// Key makes the action happen at most once, across processes and restarts:
	// a repeat gets the first outcome, unless that was [Failed].
	Key string `json:"key,omitempty"`
	// SharedKey makes the key count for each chat apart.
	SharedKey bool `json:"sharedKey,omitempty"`
	// Due is when a scheduled action was meant to happen.
	Due time.Time `json:"due,omitzero"`
}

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
	// Approval is the supervisor's name for a pending action.
	Approval string `json:"-"`
}

// Refusal is the outcome of an action that was not attempted.
func Refusal(why error) Outcome { return outcomeOf(outbound.Refusal(why)) }

// Do checks an action, records it, and carries it out at most once. The recipient
// is a channel id, a UUID, a number, or "u:" and a username. Every failure is an
// [Outcome], and only one that is [Failed] is safe to try again.
func (g *Agent) Do(ctx context.Context, recipient string, action Action) Outcome {
	return outcomeOf(g.core.Do(ctx, recipient, action.internal()))
}

// Vet is a dry run: it returns why [Agent.Do] would refuse an action right now,
// or whether it would need an owner's approval. It sends nothing.
func (g *Agent) Vet(ctx context.Context, recipient string, action Action) (needsApproval bool, err error) {
	return g.core.DryRun(ctx, recipient, action.internal())
}

// A Recipient is somebody, or a group, under the one name that all its spellings share.
type Recipient struct {
	// Address is the channel id, or a number or username whose owner is unknown.
	Address channels.ID `json:"address"`
	// Label describes the recipient to an owner. Only a [Proposal] has it.
	Label string `json:"label,omitempty"`
}

// Locate finds out whom a recipient means, within the agent's scope. It fails
// if the recipient is malformed or the scope is read-only, and with [ErrUnknownChat] if it is out of scope.
func (g *Agent) Locate(ctx context.Context, recipient string) (Recipient, error) {
	to, err := g.core.Locate(ctx, recipient)
	return Recipient(to), err
}

// Reserve takes a place in the queue of sends, without blocking, for the first
// [Agent.Do] under the returned context. A server calls it as each request to send
// arrives, before it serves them concurrently. Every later send waits until that Do
// begins or release is called, so call one of them at once, and release in any case.
func (g *Agent) Reserve(ctx context.Context) (reserved context.Context, release func()) {
	return g.core.Reserve(ctx)
}

// Typing starts or stops the typing indicator in an admitted chat that may be
// written to. It reports nothing: the indicator is optional, and expires by itself.
func (g *Agent) Typing(chat channels.ID, on bool) { g.core.Typing(chat, on) }
