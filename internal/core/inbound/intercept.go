package inbound

import (
	"context"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/signalcli"
)

// An Interceptor takes people's answers and commands out of what arrives.
type Interceptor interface {
	// Expecting returns the chats in which an answer may come.
	Expecting() ([]channels.ID, error)
	// Take is offered the messages of those chats, and of owners, before they are
	// stored. It may wait for nothing but the log. Its handling counts even with an error.
	Take(Arrival) (Handling, error)
	// OfferStranger is offered, in the same way, the strangers' messages that would be dropped.
	OfferStranger(StrangerMessage) (Handling, error)
	// AwaitCommands waits, for a few seconds at most, until the commands that were taken have changed the modes.
	AwaitCommands(context.Context)
}

// SetInterceptor connects an interceptor. Call it before [Receiver.Run].
func (r *Receiver) SetInterceptor(i Interceptor) { r.interceptor = i }

// NoticeMark starts what the bridge itself writes to an owner. No agent reads a quote of that.
const NoticeMark = "🔐"

// An Arrival is a message that an [Interceptor] may take.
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
	// ServerTime is when Signal's server got it, on this machine's clock.
	ServerTime time.Time
}

// A Handling says what became of an [Arrival].
type Handling int

// The handlings.
const (
	// Passed messages follow the usual rules.
	Passed Handling = iota
	// Taken messages are left to the interceptor: they are neither stored nor queued.
	Taken
	// Deferred messages are offered again in a moment.
	Deferred
	// Unescaped messages pass without their first slash, which kept them from being a command.
	Unescaped
)

// hideQuotedNotice empties a quote of what the bridge wrote. The log's marker
// does that too, but may come later, or never.
func hideQuotedNotice(m *channels.Message) {
	if q := m.Quote; q != nil && !m.Channel.IsGroup() && strings.HasPrefix(q.Body.Plain, NoticeMark) {
		m.Quote = &channels.Quote{Ref: q.Ref}
	}
}

// intercept offers a message to the interceptor, if it could be of interest.
func (in *intake) intercept(e signalcli.Event, owner contacts.Verdict) Handling {
	if in.interceptor == nil {
		return Passed
	}
	if in.expecting == nil {
		chats, err := in.interceptor.Expecting()
		in.logger.LogIfError("looking for open questions", err)
		in.expecting = &chats
	}
	if owner == contacts.Unlisted && !slices.Contains(*in.expecting, e.Chat.ID) {
		return Passed
	}
	if in.view.IsOff(e.Chat.ID, e.Sender) && (owner == contacts.Unlisted || e.Chat.ID.Person() != e.Sender.UUID) {
		return Passed // only an owner's commands count
	}
	author := in.view.ShownPerson(e.Sender)
	handling, err := in.interceptor.Take(Arrival{
		Message: *e.Message, AuthorName: author.Name, AuthorNumber: author.Number,
		Markdown: in.view.Reader().Markdown(e.Message.Body.Clamp()),
		Account:  in.view.Dir.Self().UUID, Owner: owner, ServerTime: e.ServerTime,
	})
	in.logger.LogIfError("taking an answer or a command", err)
	if handling == Taken {
		in.view.Sync() // a decision on a card holds from the next message on
		in.commandPending = in.commandPending || owner == contacts.Heard
	}
	return handling
}

// awaitCommands lets a command hold for the event right behind it, as in the daemon's backlog.
func (in *intake) awaitCommands(ctx context.Context) {
	if in.commandPending {
		in.commandPending = false
		in.commit(ctx)
		in.interceptor.AwaitCommands(ctx)
		in.view.Sync()
	}
}
