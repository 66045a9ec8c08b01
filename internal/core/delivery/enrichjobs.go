package delivery

import (
	"context"
	"slices"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

// enrichJobTTL is how long a completed message is kept for a wait to take it.
const enrichJobTTL = 15 * time.Minute

// enrichJobs do the slow work on messages that are to be leased. They run beside
// the waits, so that a wait can return other chats' messages, and the next finds the work done.
type enrichJobs struct {
	mu       sync.Mutex
	byEntry  map[completionKey]*enrichJob
	finished async.Signal
}

type completionKey struct {
	consumer string
	seq      int64
	revision channels.Timestamp
}

type enrichJob struct {
	started time.Time
	// done is closed once message is set.
	done    chan struct{}
	message channels.Message
}

// enrichSoon returns an entry with its slow work done. It reports false if
// that isn't so by the deadline, or within slowDelivery of the work's start.
func (s *Session) enrichSoon(ctx context.Context, view access.View, e store.Entry, deadline time.Time) (store.Entry, bool) {
	c := s.startCompletion(view, e)
	if c == nil {
		return e, true
	}
	async.SleepUnless(ctx, c.done, time.Until(earlier(deadline, c.started.Add(slowDelivery))))
	if !async.IsClosed(c.done) {
		return e, false
	}
	quote := e.Quote // the quoted message may have been erased since
	e.Message = c.message
	e.Quote = quote
	return e, true
}

// startCompletion returns nil if there is nothing slow to do.
func (s *Session) startCompletion(view access.View, e store.Entry) *enrichJob {
	all, key := &s.service.enrichJobs, completionKey{s.options.Consumer, e.Seq, e.Revision}
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.byEntry[key]; c != nil || !s.service.enricher.MayBeSlow(view, e.Message) {
		return c
	}
	c := &enrichJob{started: time.Now(), done: make(chan struct{}), message: e.Message}
	c.message.Attachments = slices.Clone(e.Attachments)
	all.byEntry[key] = c
	go func() {
		s.service.enricher.Enrich(s.service.open, view, &c.message)
		close(c.done)
		all.finished.Notify()
		time.AfterFunc(enrichJobTTL, func() { all.forget(key) })
	}()
	return c
}

func (s *Session) forgetCompletion(seq int64, m channels.Message) {
	s.service.enrichJobs.forget(completionKey{s.options.Consumer, seq, m.Revision})
}

func (c *enrichJobs) forget(key completionKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byEntry, key)
}
