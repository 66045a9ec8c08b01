package delivery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
)

const (
	scanChunk = 100
	// enrichWait is how long even a shorter wait lasts, if all that is queued waits for slow work.
	enrichWait = 45 * time.Second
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
	// HasOtherPusher is set if it is empty because of [SessionOptions.StandsBy].
	HasOtherPusher bool
}

// Wait leases the oldest queued messages, or the first to arrive. Pass the
// lease to [Session.Ack], or they come again. A timeout gives an empty lease and
// no error. It fails if ctx ends, the session has no consumer or is closed, or the log fails.
func (s *Session) Wait(ctx context.Context, options WaitOptions) (Lease, error) {
	began := time.Now()
	for {
		view := s.View()
		changed, chatsChanged, enriched := view.Log.Changed(), s.service.accounts.ChatsChanged(), s.service.enriched.Next()
		l := queueScan{Session: s, view: view, wanted: options}
		err := l.run(ctx)
		if ctx.Err() != nil && l.lease.ID != "" {
			_, err = s.Release(l.lease.ID)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return Lease{}, err
		}
		if l.lease.ID != "" {
			s.service.typing.start(s, l.lease.Messages, l.lease.ID)
			return l.lease, nil
		}
		deadline := began.Add(options.Timeout)
		if len(l.enriching) > 0 {
			deadline = began.Add(max(options.Timeout, enrichWait))
		}
		if time.Until(deadline) <= 0 {
			return Lease{HasOtherPusher: l.lease.HasOtherPusher}, nil
		}
		select {
		case <-changed:
		case <-chatsChanged:
		case <-enriched:
		case <-at(earlier(l.due, deadline)):
		case <-view.Replaced():
		case <-s.open.Done():
		case <-ctx.Done():
		}
	}
}

// A queueScan is one reading of the queue by [Session.Wait].
type queueScan struct {
	*Session
	view   access.View
	wanted WaitOptions

	lease Lease
	// enriching has the chats whose next message waits for slow work.
	enriching map[channels.ID]bool
	// due is when the next look may find more, though nothing has changed.
	due time.Time
}

func (l *queueScan) run(ctx context.Context) error {
	listener, err := l.listen(l.view.Log)
	if err != nil {
		return err
	}
	if l.options.StandsBy {
		if l.lease.HasOtherPusher, err = listener.HasOtherPusher(); l.lease.HasOtherPusher || err != nil {
			return err
		}
	}
	// This repeats only if another connection has leased the same messages meanwhile.
	for l.lease.ID == "" {
		if err := l.collect(ctx, listener); err != nil {
			return err
		}
		if len(l.lease.Messages) == 0 {
			expiry, err := listener.NextLeaseExpiry()
			l.due = earlier(l.due, expiry)
			return err
		}
		if l.lease.ID, err = listener.Lease(seqsOf(l.lease.Messages), l.options.Detached); err != nil {
			return err
		}
	}
	for _, m := range l.lease.Messages {
		l.forgetEnrichJob(m.seq, m.Message)
	}
	return nil
}

// collect reads the queue for what to lease, and passes over what the agent may not see.
func (l *queueScan) collect(ctx context.Context, listener *store.Listener) error {
	l.lease, l.enriching = Lease{}, map[channels.ID]bool{}
	filter := store.ToLease
	if l.wanted.AddressedOnly {
		filter = store.ToLeaseAddressed
	}
	chats, err := listener.QueuedChats(filter)
	if err != nil {
		return err
	}
	chats = slices.DeleteFunc(chats, func(chat channels.ID) bool { return !l.wanted.Chats.Match(chat) })
	if chats, l.due, err = l.service.debouncer.ready(listener, filter, chats); err != nil {
		return err
	}
	budget, deadline := l.wanted.Budget, time.Now().Add(slowDelivery)
	var passed store.Results
	for after := int64(0); !l.lease.More && ctx.Err() == nil; {
		entries, err := listener.Next(filter, chats, after, scanChunk)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			break
		}
		for _, q := range entries {
			if m, wanted := l.consider(ctx, q.Entry, deadline, &passed); wanted {
				if l.lease.More = !budget.spend(m, len(l.lease.Messages)); l.lease.More {
					break
				}
				l.lease.Messages = append(l.lease.Messages, m)
			}
			after = q.Seq
		}
		chats = slices.DeleteFunc(chats, func(chat channels.ID) bool { return l.enriching[chat] })
	}
	l.lease.More = l.lease.More || len(l.enriching) > 0
	if l.service.debouncer.enabled() { // what has waited to go together is not split at a slow message
		l.lease.Messages = slices.DeleteFunc(l.lease.Messages, func(m Message) bool { return l.enriching[m.Channel] })
	}
	if !passed.Empty() {
		_, err = listener.Settle(passed)
	}
	return err
}

// consider returns an entry as a message, if the wait is to have it now.
func (l *queueScan) consider(ctx context.Context, e store.Entry, deadline time.Time, passed *store.Results) (m Message, wanted bool) {
	if judge(l.view, e, passed) != contacts.Heard || l.enriching[e.Channel] {
		return m, false
	}
	if len(l.enriching) >= maxSlowChats && l.service.enricher.MayBeSlow(l.view, e.Message) {
		l.enriching[e.Channel] = true // its work starts once older chats are done
		return m, false
	}
	switch e, done := l.enrichSoon(ctx, l.view, e, deadline); {
	case !done:
		l.enriching[e.Channel] = true
	case l.wanted.AddressedOnly && !l.view.Wakes(e.Message):
		passed.Ambient = append(passed.Ambient, e.Seq)
		l.forgetEnrichJob(e.Seq, e.Message)
	default:
		return l.service.renderEnriched(ctx, l.view, e, renderOptions{}), true
	}
	return m, false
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
	s.service.queueReceipts(receipts)
	if settled > 0 {
		s.service.typing.stopLease(s, lease)
	}
	return settled, err
}

// Release puts the messages of a lease back in the queue, and returns how many
// there were. Given "", it releases every lease that the agent holds.
func (s *Session) Release(lease string) (int, error) {
	listener, err := s.listen(s.service.accounts.Log())
	if err != nil {
		return 0, err
	}
	s.service.typing.stopLease(s, lease)
	return listener.Release(lease)
}
