package delivery

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

// enrichJobTTL is how long a completed message is kept for a wait to take it.
const enrichJobTTL = 15 * time.Minute

type completionKey struct {
	consumer string
	seq      int64
	revision channels.Timestamp
}

// An enrichJob does the slow work on a message that is to be leased. It runs beside
// the waits, so that a wait can return other chats' messages, and the next finds the work done.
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
	jobs, key := s.service.enrichJobs, completionKey{s.options.Consumer, e.Seq, e.Revision}
	if c, found := jobs.Get(key); found || !s.service.enricher.MayBeSlow(view, e.Message) {
		return c
	}
	c := &enrichJob{started: time.Now(), done: make(chan struct{}), message: e.Message}
	c.message.Attachments = slices.Clone(e.Attachments)
	if first, found := jobs.GetOrSet(key, c); found {
		return first
	}
	go func() {
		s.service.enricher.Enrich(s.service.open, view, &c.message)
		close(c.done)
		s.service.enriched.Notify()
		time.AfterFunc(enrichJobTTL, func() { jobs.Delete(key) })
	}()
	return c
}

func (s *Session) forgetCompletion(seq int64, m channels.Message) {
	s.service.enrichJobs.Delete(completionKey{s.options.Consumer, seq, m.Revision})
}
