package delivery

import (
	"context"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/store"
)

// Announce is [Session.Push] for a host that acknowledges nothing. It tells the
// host of each addressed message once, with the number of ambient messages in
// that chat since the one before. All of them stay queued for [Session.Wait]; an
// announced one is settled, and marked read, by [Session.ActedIn].
func (s *Session) Announce(ctx context.Context, notify func(m Message, missed int) error) error {
	s.announcing.Store(true)
	var a *announcer
	for ctx.Err() == nil {
		if view := s.View(); a == nil || a.view.Account != view.Account {
			listener, err := s.claim(ctx, view.Log)
			if s.logger.LogIfError("claiming the consumer", err) {
				async.Sleep(ctx, logging.RetryDelay)
				continue
			}
			a = &announcer{s, view, listener, notify}
		}
		changed := a.view.Log.Changed()
		progressed, err := a.step(ctx)
		if err != nil {
			return err
		}
		if !progressed {
			select {
			case <-changed:
			case <-time.After(leaseExpiryCheck):
			case <-ctx.Done():
			}
		}
	}
	return ctx.Err()
}

// An announcer is [Session.Announce] at work on one account.
type announcer struct {
	*Session
	view   access.View
	queue  *store.Listener
	notify func(Message, int) error
}

// step takes the queue up to its first addressed message. The error is the host's.
func (a *announcer) step(ctx context.Context) (progressed bool, err error) {
	entries, err := a.queue.Next(maxPushBatch, nil)
	a.logger.LogIfError("reading the queue", err)
	var skipped store.Results
	var ambient []int64
	var addressed *store.Entry
	for _, q := range entries {
		verdict := filter(a.view, q.Entry, &skipped)
		if verdict == contacts.Undecided {
			break
		}
		if verdict != contacts.Heard {
			continue
		}
		if a.view.Wakes(q.Message) {
			addressed = &q.Entry
			break
		}
		ambient = append(ambient, q.Seq)
	}
	a.record(ctx, a.queue, skipped)
	if ambient != nil {
		a.logger.RetryWrite(ctx, "recording a delivery", func() error { return a.queue.MarkAmbient(ambient) })
	}
	if addressed == nil {
		return !skipped.Empty() || ambient != nil, nil
	}
	return true, a.announce(ctx, *addressed)
}

func (a *announcer) announce(ctx context.Context, e store.Entry) error {
	missed, err := a.queue.Missed(e.Channel)
	a.logger.LogIfError("counting missed messages", err)
	m := a.service.render(ctx, a.view, e, renderOptions{})
	// An answer that comes at once must find the message announced.
	a.notifying.Lock()
	defer a.notifying.Unlock()
	if err := a.notify(m, missed); err != nil {
		return err
	}
	a.logger.RetryWrite(ctx, "recording a delivery", func() error { return a.queue.Announced(e) })
	return nil
}

// ActedIn takes the agent's action in a chat as proof that it heard what was announced there.
func (s *Session) ActedIn(chat channels.ID) {
	if !s.announcing.Load() {
		return
	}
	s.notifying.Lock()
	defer s.notifying.Unlock()
	if listener, err := s.listen(s.service.accounts.Log()); err == nil {
		receipts, err := listener.SettleAnnounced(chat, s.sendsReceipts())
		s.logger.LogIfError("recording a delivery", err)
		s.service.receipts.add(receipts)
	}
}
