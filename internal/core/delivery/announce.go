package delivery

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
)

// Announce is [Session.Push] for a host that acknowledges nothing. It tells the
// host of each addressed message once, with the number of ambient messages in
// that chat since the one before. A call has one message or, under [Options.Debounce],
// several of one chat. Calls don't overlap, and may use the session. All messages stay
// queued for [Session.Wait]; an announced one is settled, and marked read, by [Session.ActedIn].
func (s *Session) Announce(ctx context.Context, notify func(messages []Message, missed int) error) error {
	return s.dispatch(ctx, &announcer{Session: s, notify: notify})
}

// An announcer is the target of [Session.Announce].
type announcer struct {
	*Session
	notify func([]Message, int) error
	// notifying is held for each call of notify, and guards its last error.
	notifying sync.Mutex
	err       error
	// current is the chat that is being announced. It is cleared if the agent
	// acts there before the announcement could be recorded.
	current atomic.Pointer[channels.ID]
}

func (a *announcer) ready(context.Context) error {
	a.announcer.Store(a)
	return nil
}

func (a *announcer) deliver(ctx context.Context, b *batch, entries []store.Queued) error {
	var ambient []int64
	addressed := map[channels.ID][]Message{}
	flush := func() error {
		if ambient != nil {
			a.logger.RetryWrite(ctx, "recording a delivery", func() error { return b.queue.MarkAmbient(ambient) })
		}
		for _, messages := range addressed {
			if err := a.announce(ctx, b.queue, messages); err != nil {
				return err
			}
		}
		ambient = nil
		clear(addressed)
		return nil
	}
	for _, q := range b.heard(ctx, entries) {
		// What is fetched for a message, such as the rest of its text, may be what addresses the agent.
		a.service.enricher.Enrich(ctx, b.view, &q.Message)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !b.view.Wakes(q.Message) {
			ambient = append(ambient, q.Seq)
			continue
		}
		m := a.service.renderEnriched(ctx, b.view, q.Entry, renderOptions{})
		if !b.reserve(m) {
			break
		}
		addressed[q.Channel] = append(addressed[q.Channel], m)
		if a.service.debouncer.enabled() {
			continue
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return flush()
}

// announce tells the host of some messages of one chat.
func (a *announcer) announce(ctx context.Context, queue *store.Listener, messages []Message) error {
	chat := messages[0].Channel
	missed, err := queue.Missed(chat)
	a.logger.LogIfError("counting missed messages", err)
	a.notifying.Lock()
	defer a.notifying.Unlock()
	if err := cmp.Or(a.err, ctx.Err()); err != nil {
		return err
	}
	a.current.Store(&chat)
	a.service.typing.start(a.Session, messages, "")
	if a.err = a.notify(messages, missed); a.err == nil {
		a.logger.RetryWrite(ctx, "recording a delivery", func() error { return queue.Announced(chat, seqsOf(messages)) })
	}
	if answered := a.current.Swap(nil) == nil; answered {
		a.actedIn(chat)
	}
	return a.err
}

func (a *announcer) actedIn(chat channels.ID) {
	if current := a.current.Load(); current != nil && *current == chat {
		a.current.CompareAndSwap(current, nil)
	}
	if listener, err := a.listen(a.service.accounts.Log()); err == nil {
		receipts, err := listener.SettleAnnounced(chat, a.sendsReceipts())
		a.logger.LogIfError("recording a delivery", err)
		a.service.queueReceipts(receipts)
	}
}
