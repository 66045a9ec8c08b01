package bridge

import (
	"context"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/signalcli"
)

// A Supervisor puts people in charge. It takes their answers and commands out of
// what arrives, and gets their approval for what the send policy leaves to them.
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

// ClerkMark starts what a [Clerk] writes to an owner. No agent reads a quote of that.
const ClerkMark = "🔐"

// Supervise connects a supervisor. Call it before anything else uses the bridge.
func (b *Bridge) Supervise(s Supervisor) { b.supervisor = s }

// An Arrival is a message that a [Supervisor] may take.
type Arrival struct {
	channels.Message
	// AuthorName and Markdown are as an agent would read them.
	AuthorName, Markdown string
	// AuthorNumber is empty unless it is known.
	AuthorNumber string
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

// hideClerksWords empties a quote of what a [Clerk] wrote. The log's marker does
// that too, but may come later, or never.
func hideClerksWords(m *channels.Message) {
	if q := m.Quote; q != nil && !m.Channel.IsGroup() && strings.HasPrefix(q.Body.Plain, ClerkMark) {
		m.Quote = &channels.Quote{Ref: q.Ref}
	}
}

// consult offers a message to the supervisor, if it could be of interest.
func (in *intake) consult(a *account, e signalcli.Event, owner contacts.Verdict) Handling {
	if in.supervisor == nil {
		return Passed
	}
	if in.expecting == nil {
		chats, err := in.supervisor.Expecting()
		in.check("looking for open questions", err)
		in.expecting = &chats
	}
	if owner == contacts.Unlisted && !slices.Contains(*in.expecting, e.Chat.ID) {
		return Passed
	}
	author := a.introduced(e.Sender)
	handling, err := in.supervisor.Take(Arrival{
		Message: *e.Message, AuthorName: author.Name, AuthorNumber: author.Number,
		Markdown: in.reader(a).Markdown(e.Message.Body.Clamp()),
		Account:  a.dir.Self().UUID, Owner: owner, Sent: e.Posted,
	})
	in.check("taking an answer or a command", err)
	return handling
}
