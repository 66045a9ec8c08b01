package delivery

import (
	"cmp"
	"context"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
)

const (
	scanChunk = 100
	// leaseExpiryCheck is how often a wait looks whether somebody else's lease has lapsed.
	leaseExpiryCheck = 2 * time.Second
)

// WaitOptions say what [Session.Wait] is to return.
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
	Messages []Message
	// More is set if further messages are waiting.
	More bool
}

// Wait leases the oldest queued messages, or the first to arrive. Pass the
// lease to [Session.Ack], or they come again. A timeout gives an empty lease and
// no error. It fails if ctx ends, the session has no consumer, or the log fails.
func (s *Session) Wait(ctx context.Context, options WaitOptions) (Lease, error) {
	deadline := time.After(options.Timeout)
	w := waiter{Session: s, wanted: options}
	for {
		changed := s.service.accounts.Log().Changed()
		lease, err := w.tryLease(ctx)
		if ctx.Err() != nil && lease.ID != "" {
			_, err = s.Release(lease.ID)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil || lease.ID != "" {
			return lease, err
		}
		select {
		case <-changed:
		case <-time.After(leaseExpiryCheck):
		case <-deadline:
			return Lease{}, nil
		case <-ctx.Done():
		}
	}
}

// A waiter is one call of [Session.Wait].
type waiter struct {
	*Session
	wanted WaitOptions
	// from is the oldest entry that this wait might still get.
	from int64
}

func (w *waiter) tryLease(ctx context.Context) (Lease, error) {
	view := w.View()
	listener, err := w.listen(view.Log)
	for err == nil {
		var lease Lease
		if lease, err = w.collect(ctx, view, listener); err != nil || len(lease.Messages) == 0 {
			break
		}
		if lease.ID, err = listener.Lease(seqsOf(lease.Messages), w.options.Detached); lease.ID != "" {
			return lease, nil
		}
	}
	return Lease{}, err
}

// collect reads the queue for what to lease, and passes over what the agent may not see.
func (w *waiter) collect(ctx context.Context, view access.View, listener *store.Listener) (lease Lease, err error) {
	budget := w.wanted.Budget
	var skipped store.Results
	pinned := false // by an entry that a later look must see again
	for next, done := w.from, false; !done && !lease.More && ctx.Err() == nil; {
		offered, err := listener.Scan(next, scanChunk)
		if err != nil {
			return Lease{}, err
		}
		done = len(offered) < scanChunk
		for _, o := range offered {
			switch verdict := filter(view, o.Entry, &skipped); {
			case o.Leased || verdict == contacts.Undecided:
				pinned = true
			case verdict != contacts.Heard:
			case lease.More || !w.wanted.Chats.Match(o.Channel):
			case w.wanted.AddressedOnly && !view.Wakes(o.Message):
			default:
				m := w.service.render(ctx, view, o.Entry, renderOptions{})
				pinned = true
				lease.More = !budget.spend(m, len(lease.Messages))
				if !lease.More {
					lease.Messages = append(lease.Messages, m)
				}
			}
			next = o.Seq + 1
			if !pinned {
				w.from = next
			}
		}
	}
	if !skipped.Empty() {
		_, err = listener.Settle(skipped)
	}
	return lease, err
}

// Ack settles a lease of the agent's consumer, and sends its read receipts. It
// returns how many messages that was: none, if it is settled already or they
// have been leased again.
func (s *Session) Ack(lease string) (int, error) {
	listener, err := s.listen(s.service.accounts.Log())
	if err != nil {
		return 0, err
	}
	settled, receipts, err := listener.Ack(lease, s.sendsReceipts())
	s.service.receipts.add(receipts)
	return settled, err
}

// Release puts the messages of a lease back in the queue, and returns how many
// there were. Given "", it releases every lease that the agent holds.
func (s *Session) Release(lease string) (int, error) {
	listener, err := s.listen(s.service.accounts.Log())
	if err != nil {
		return 0, err
	}
	return listener.Release(lease)
}
