package delivery

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/store"
)

const (
	maxBatch = 256
	// slowDelivery is how long other chats wait for a slow one, to keep the order of arrival.
	slowDelivery = 250 * time.Millisecond
	// maxSlowChats may have slow work under way, which takes memory and connections. Other
	// chats' slow messages wait their turn. A chat counts once more for each slowChatBytes of text.
	maxSlowChats, slowChatBytes = 500, 32 << 10
	// answerGrace lets a host's last answer be recorded on shutdown.
	answerGrace = 200 * time.Millisecond
)

var errDispatching = errors.New("this connection is already pushing or announcing")

// A target is where a dispatcher takes messages.
type target interface {
	// ready blocks until messages may be sent.
	ready(ctx context.Context) error
	// deliver hands over a batch's entries, and records what became of them. The error is the host's.
	deliver(ctx context.Context, b *batch, entries []store.Queued) error
}

// dispatch drains the consumer's queue until ctx ends, the session is closed or the host fails.
func (s *Session) dispatch(ctx context.Context, to target) error {
	if !s.dispatching.CompareAndSwap(false, true) {
		return errDispatching
	}
	defer s.dispatching.Store(false)
	if s.options.Consumer == "" {
		return errNoConsumer
	}
	whileOpen, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.open, cancel)()
	var err error
	for err == nil && whileOpen.Err() == nil {
		err = s.dispatchAccount(whileOpen, to)
	}
	if ctx.Err() == nil && s.open.Err() != nil {
		return errNoConsumer
	}
	return cmp.Or(err, ctx.Err())
}

// dispatchAccount returns nil when ctx ends or the account is replaced.
func (s *Session) dispatchAccount(ctx context.Context, to target) error {
	if err := to.ready(ctx); err != nil {
		return err
	}
	view := s.View()
	queue, err := s.claim(ctx, view.Log)
	if async.IsClosed(ctx.Done()) || s.logger.LogIfError("claiming the consumer", err) {
		async.Sleep(ctx, logging.RetryDelay)
		return nil
	}
	d := &dispatcher{
		Session: s, view: view, queue: queue, target: to, finished: make(chan *batch),
		paused: map[channels.ID]chatPause{}, postponed: map[channels.ID]int{},
	}
	return d.run(ctx)
}

// A dispatcher drains one queue. Each batch has a goroutine, and a chat is in at most
// one batch at a time. Batches go one after the other while that is quick, and otherwise side by side.
type dispatcher struct {
	*Session
	view   access.View
	queue  *store.Listener
	target target

	paused map[channels.ID]chatPause
	// postponed counts how often in a row the host has postponed a chat.
	postponed map[channels.ID]int
	running   int
	// unanswered is the weight of the running batches, and unansweredImages the size of their pictures.
	unanswered, unansweredImages atomic.Int64
	// slowChats counts those of the running batches that may be slow.
	slowChats int
	finished  chan *batch
	// busySince is since when there has always been a batch to start, and
	// parallel is set if one has been slow in that time.
	busySince time.Time
	parallel  bool
}

// A chatPause keeps a chat out of new batches. The zero value lasts until its batch ends.
type chatPause struct {
	until time.Time
	// over, if set, is asked after each change.
	over func() bool
}

func (d *dispatcher) run(ctx context.Context) (err error) {
	batchCtx, cancel := async.WithGrace(ctx, answerGrace)
	defer cancel()
	for err == nil && ctx.Err() == nil && !async.IsClosed(d.view.Replaced()) {
		if err = d.target.ready(ctx); err == nil {
			err = d.step(ctx, batchCtx)
		}
	}
	if ctx.Err() == nil {
		cancel()
	}
	for ; d.running > 0; d.running-- {
		<-d.finished
	}
	return err
}

// step starts batches if there is anything to send, and waits for what comes next.
func (d *dispatcher) step(ctx, batchCtx context.Context) error {
	changed, chatsChanged := d.view.Log.Changed(), d.service.accounts.ChatsChanged()
	entries, due, err := d.next()
	switch {
	case d.logger.LogIfError("reading the queue", err):
		due = time.Now().Add(logging.RetryDelay)
	case len(entries) == 0:
		d.busySince, d.parallel = time.Time{}, false
	default:
		changed, chatsChanged, due = nil, nil, d.startBatches(batchCtx, entries)
	}
	select {
	case b := <-d.finished:
		return d.finishAll(b)
	case <-at(due):
		d.parallel = len(entries) > 0
	case <-changed:
	case <-chatsChanged:
	case <-d.view.Replaced():
	case <-ctx.Done():
	}
	return nil
}

// next returns the oldest entries that may go now, and when a paused chat may go on.
func (d *dispatcher) next() (entries []store.Queued, due time.Time, err error) {
	if d.isFull() {
		return nil, due, nil // until a batch ends
	}
	d.view.Sync() // another process may just have stored a mode
	for chat, p := range d.paused {
		if (p.over != nil && p.over()) || (!p.until.IsZero() && time.Until(p.until) <= 0) {
			delete(d.paused, chat)
		} else {
			due = earlier(due, p.until)
		}
	}
	if len(d.paused) == 0 && !d.service.debouncer.enabled() {
		if head, blocked, err := d.queue.Head(maxBatch); !blocked {
			return head, due, err
		}
	}
	chats, err := d.queue.QueuedChats(store.ToPush)
	if err != nil {
		return nil, due, err
	}
	chats, quiet, err := d.service.debouncer.ready(d.queue, store.ToPush, slices.DeleteFunc(chats, d.isPaused))
	if err == nil {
		entries, err = d.queue.Next(store.ToPush, chats, 0, maxBatch)
	}
	return entries, earlier(due, quiet), err
}

func (d *dispatcher) isPaused(chat channels.ID) bool {
	_, paused := d.paused[chat]
	return paused
}

// startBatches starts batches up to one that is worth waiting for, and returns until when.
func (d *dispatcher) startBatches(ctx context.Context, entries []store.Queued) time.Time {
	now := time.Now()
	d.busySince = earlier(d.busySince, now)
	for len(entries) > 0 && !d.isFull() {
		together, alone := d.nextBatch(entries)
		d.start(ctx, together, alone)
		// Slow chats share one allowance, so that many delay the others no more than one does.
		deadline := now.Add(slowDelivery)
		if alone {
			deadline = d.busySince.Add(slowDelivery)
		}
		if !d.parallel && deadline.After(now) {
			return deadline
		}
		entries = slices.DeleteFunc(entries, func(q store.Queued) bool { return d.isPaused(q.Channel) })
	}
	return now
}

// nextBatch returns some of the first entries that can go together. One that was
// refused goes alone, and one that may be slow goes without other chats.
func (d *dispatcher) nextBatch(entries []store.Queued) (together []store.Queued, alone bool) {
	maySlow := func(q store.Queued) bool {
		return q.Attempts > 0 || d.postponed[q.Channel] > 0 || d.service.enricher.MayBeSlow(d.view, q.Message)
	}
	first := entries[0]
	switch slow := slices.IndexFunc(entries, maySlow); {
	case slow < 0:
		return slices.Clone(entries), false
	case first.Attempts > 0:
		return []store.Queued{first}, true
	case !d.service.debouncer.enabled():
		return slices.Clone(entries[:max(slow, 1)]), slow == 0
	}
	// What has waited to go together is not split at a slow message.
	slowChats := map[channels.ID]bool{}
	for _, q := range entries {
		slowChats[q.Channel] = slowChats[q.Channel] || maySlow(q)
	}
	alone = slowChats[first.Channel]
	return slices.DeleteFunc(slices.Clone(entries), func(q store.Queued) bool {
		return q.Attempts > 0 || (q.Channel != first.Channel && (alone || slowChats[q.Channel]))
	}), alone
}

func (d *dispatcher) hasRoomForSlowChat() bool { return d.slowChats < maxSlowChats }

// start runs a batch. One that may be slow has one chat, which is paused instead if too many are slow.
func (d *dispatcher) start(ctx context.Context, entries []store.Queued, maySlow bool) {
	b := &batch{dispatcher: d, postponements: map[channels.ID]int{}, pauses: map[channels.ID]chatPause{}}
	if maySlow {
		if !d.hasRoomForSlowChat() {
			d.paused[entries[0].Channel] = chatPause{over: d.hasRoomForSlowChat}
			return
		}
		size := 0
		for _, q := range entries {
			size += len(q.Body.Plain)
		}
		b.slowShare = 1 + size/slowChatBytes
		d.slowChats += b.slowShare
	}
	for _, q := range entries {
		d.paused[q.Channel], b.postponements[q.Channel] = chatPause{}, d.postponed[q.Channel]
	}
	d.running++
	go func() {
		b.err = d.target.deliver(ctx, b, entries)
		b.release()
		d.finished <- b
	}()
}

// finishAll also takes the batches that have ended meanwhile, since each step reads every queued chat.
func (d *dispatcher) finishAll(b *batch) error {
	for {
		d.finish(b)
		if b.err != nil {
			return b.err
		}
		select {
		case b = <-d.finished:
		default:
			return nil
		}
	}
}

func (d *dispatcher) finish(b *batch) {
	d.slowChats -= b.slowShare
	d.running--
	for chat, count := range b.postponements {
		delete(d.paused, chat)
		if count > d.postponed[chat] {
			d.postponed[chat] = count
		} else {
			delete(d.postponed, chat)
		}
	}
	maps.Copy(d.paused, b.pauses)
}
