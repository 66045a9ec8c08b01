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

// enrichJobTTL is how long an enriched message is kept for a wait to take it.
const enrichJobTTL = 15 * time.Minute

type enrichJobKey struct {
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
	job := s.startEnrichJob(view, e)
	if job == nil {
		return e, true
	}
	async.SleepUnless(ctx, job.done, time.Until(earlier(deadline, job.started.Add(slowDelivery))))
	if !async.IsClosed(job.done) {
		return e, false
	}
	quote := e.Quote // the quoted message may have been erased since
	e.Message = job.message
	e.Quote = quote
	return e, true
}

// startEnrichJob returns nil if there is nothing slow to do.
func (s *Session) startEnrichJob(view access.View, e store.Entry) *enrichJob {
	jobs, key := s.service.enrichJobs, enrichJobKey{s.options.Consumer, e.Seq, e.Revision}
	if job, found := jobs.Get(key); found || !s.service.enricher.MayBeSlow(view, e.Message) {
		return job
	}
	job := &enrichJob{started: time.Now(), done: make(chan struct{}), message: e.Message}
	job.message.Attachments = slices.Clone(e.Attachments)
	if first, found := jobs.GetOrSet(key, job); found {
		return first
	}
	go func() {
		s.service.enricher.Enrich(s.service.open, view, &job.message)
		close(job.done)
		s.service.enriched.Notify()
		time.AfterFunc(enrichJobTTL, func() { jobs.Delete(key) })
	}()
	return job
}

func (s *Session) forgetEnrichJob(seq int64, m channels.Message) {
	s.service.enrichJobs.Delete(enrichJobKey{s.options.Consumer, seq, m.Revision})
}
