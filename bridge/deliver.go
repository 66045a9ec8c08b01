package bridge

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/delivery"
)

// A Delivery is a message as an agent gets it.
type Delivery struct {
	channels.Message
	// AuthorName and ChatName are as they stand in Text.
	AuthorName, ChatName string
	Text                 string
	Tags                 []channels.Tag
	Images               []attachments.File
	// LastRefusal is why the host didn't take it the time before.
	LastRefusal string
}

// Addressed reports whether the message should wake the agent.
func (d Delivery) Addressed() bool { return slices.Contains(d.Tags, channels.TagAddressed) }

// A Host takes pushed messages.
type Host interface {
	// Ready blocks until the host may be sent messages. An error ends [Agent.Push].
	Ready(ctx context.Context) error
	// Deliver offers messages and waits for the answer, however long that takes.
	// It returns verdicts for one or more of the first of them; none counts as
	// [Postponed], and more than were offered are ignored. An error ends
	// [Agent.Push], and leaves them queued. Calls overlap only for different chats.
	Deliver(ctx context.Context, messages []Delivery) ([]Verdict, error)
	// Coalesces reports whether an edit may replace an unread message there.
	Coalesces() bool
}

// An Answer is the status of a [Verdict]: whether a host took a message, and what happens if not.
type Answer int

// The answers of a [Verdict].
const (
	// Accepted messages are marked read.
	Accepted Answer = iota
	// Withheld messages are left to the history.
	Withheld
	// Postponed messages are offered again after a growing pause, and no attempt is counted.
	Postponed
	// Refused messages are offered again after a pause, ten times in all.
	Refused
	// RefusedOnce messages are set aside if the same reason is given again.
	RefusedOnce
	// Rejected messages are set aside.
	Rejected
)

// A Verdict is the result of offering one message to a host.
type Verdict struct {
	Answer Answer
	Reason string
	// RetryAfter replaces the usual pause, unless zero.
	RetryAfter time.Duration
}

// Push delivers the consumer's messages to a host, in order within each chat,
// until ctx ends, the host fails or the agent is closed. It fails at once if the
// agent has no consumer, or is already pushing or announcing.
func (g *Agent) Push(ctx context.Context, host Host) error {
	return g.core.Push(ctx, hostAdapter{host})
}

// Announce is [Agent.Push] for a host that acknowledges nothing. It tells the
// host of each addressed message once, with the number of ambient messages in
// that chat since the one before. All of them stay queued for [Agent.Wait]; an
// announced one is settled, and marked read, when the agent acts in its chat.
// Calls of tell don't overlap, and may use the agent. It fails as Push does, or with tell's error.
func (g *Agent) Announce(ctx context.Context, tell func(d Delivery, missed int) error) error {
	return g.core.Announce(ctx, func(messages []delivery.Message, missed int) error {
		// No option of this package debounces, so there is one message.
		return untilDone(ctx, func() error { return tell(deliveryOf(messages[0]), missed) })
	})
}

// WaitOptions say what [Agent.Wait] is to return.
type WaitOptions struct {
	// Timeout is how long to wait if nothing is queued. Zero only looks.
	Timeout time.Duration
	// What these leave out stays queued.
	Chats         channels.Patterns
	AddressedOnly bool
	Budget        Budget
}

// A Lease is some queued messages, without their images, that no other connection
// of the consumer gets for 15 minutes. Its ID is empty if there were none.
type Lease struct {
	ID       string
	Messages []Delivery
	// More is set if further messages are waiting.
	More bool
}

// Wait leases the oldest queued messages, or the first to arrive. Pass the
// lease to [Agent.Ack], or they come again. A timeout gives an empty lease and no
// error. It fails if ctx ends, or the agent has no consumer or is closed.
func (g *Agent) Wait(ctx context.Context, options WaitOptions) (Lease, error) {
	lease, err := g.core.Wait(ctx, options.internal())
	return leaseOf(lease), err
}

// Ack settles a lease of the agent's consumer, and sends its read receipts. It
// returns how many messages that was: none, if it is settled already or they
// have been leased again. It fails if the agent has no consumer or is closed.
func (g *Agent) Ack(lease string) (int, error) { return g.core.Ack(lease) }

// Release puts the messages of a lease back in the queue, and returns how many
// there were. Given "", it releases every lease that the agent holds. It fails as [Agent.Ack] does.
func (g *Agent) Release(lease string) (int, error) { return g.core.Release(lease) }

// Backlog counts the messages that are queued for the agent. It fails if the agent is closed.
func (g *Agent) Backlog() (int, error) { return g.core.Backlog() }
