package bridge

import (
	"context"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
)

// A Supervisor puts people in charge. It takes their answers and commands out of
// what arrives, and gets their approval for what the send policy leaves to them.
// An error of Expecting or Take is logged, and the result is used all the same.
type Supervisor interface {
	// Expecting returns the chats in which an answer may come.
	Expecting() ([]channels.ID, error)
	// Take is offered the messages of those chats, and of owners, before they are
	// stored. It runs on the intake path, so it may wait for nothing but the log.
	Take(Arrival) (Handling, error)
	// Check may refuse an action in an owner's direct chat.
	Check(chat channels.ID, action Action) error
	// Review returns an outcome unless the action may go ahead.
	Review(context.Context, Proposal) (outcome Outcome, held bool)
	// Ended is told once an agent has deleted a message of its own, or closed a poll.
	Ended(chat channels.ID, message channels.Timestamp, by Verb)
	// Approves reports whether an owner has approved a chat for good.
	Approves(chat channels.ID) bool
}

// ClerkMark starts what the program itself, as a [Clerk], writes to an owner.
// No agent reads a quote of that.
const ClerkMark = "🔐"

// Supervise connects a supervisor. Call it before anything else uses the bridge.
func (b *Bridge) Supervise(s Supervisor) { b.core.Supervise(supervisorAdapter{s}) }

// An Arrival is a message that a [Supervisor] may take.
type Arrival struct {
	channels.Message
	// AuthorName and Markdown are as an agent would read them.
	AuthorName, Markdown string
	// Account is the account's own UUID.
	Account channels.UUID
	// Owner is [contacts.Heard] if the author is one.
	Owner contacts.Verdict
	// Sent is when Signal's server got it, on this machine's clock.
	Sent time.Time
}

// A Handling says what became of an [Arrival].
type Handling int

// The handlings.
const (
	// Passed messages follow the usual rules.
	Passed Handling = iota
	// Taken messages are left to the supervisor: the bridge neither stores nor queues them.
	Taken
	// Deferred messages are offered again in a moment.
	Deferred
)

// A Proposal is an action that needs an owner's approval.
type Proposal struct {
	// Agent is the name of the agent that wants it.
	Agent string
	// Action names its members by their addresses.
	Action Action
	// To is zero for a group that is yet to be created or joined.
	To      Recipient
	Members []Recipient
	// Untrusted are those of the above whom the policy doesn't allow.
	Untrusted []Recipient
}

// A supervisorAdapter makes a [Supervisor] a [core.Supervisor].
type supervisorAdapter struct{ Supervisor }

func (s supervisorAdapter) Take(a inbound.Arrival) (inbound.Handling, error) {
	handling, err := s.Supervisor.Take(arrivalOf(a))
	return inbound.Handling(handling), err
}

func (s supervisorAdapter) Check(chat channels.ID, action outbound.Action) error {
	return s.Supervisor.Check(chat, actionOf(action))
}

func (s supervisorAdapter) Review(ctx context.Context, p outbound.Proposal) (outbound.Outcome, bool) {
	outcome, held := s.Supervisor.Review(ctx, proposalOf(p))
	return outcome.internal(), held
}

func (s supervisorAdapter) Ended(chat channels.ID, message channels.Timestamp, by outbound.Verb) {
	s.Supervisor.Ended(chat, message, Verb(by))
}

// OfferStranger keeps no stranger's message, since a [Supervisor] has no way to ask about one.
func (supervisorAdapter) OfferStranger(inbound.StrangerMessage) (inbound.Handling, error) {
	return inbound.Passed, nil
}

// AwaitCommands returns at once, since a [Supervisor] acts on what it takes before Take returns.
func (supervisorAdapter) AwaitCommands(context.Context) {}
