package delivery

import (
	"context"
	"maps"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/store"
)

const (
	maxPushBatch = 256
	// A batch that takes longer than slowBatch keeps its chats, and the next one
	// starts beside it. So a slow file or an unanswered request holds up no other chat.
	slowBatch  = 250 * time.Millisecond
	maxBatches = 8
	// answerGrace lets a host's last answer be recorded on shutdown.
	answerGrace = 200 * time.Millisecond
)

// A Host takes pushed messages.
type Host interface {
	// Ready blocks until the host may be sent messages.
	Ready(ctx context.Context) error
	// Deliver offers messages and waits for the answer, however long that takes.
	// It returns results for one or more of the first of them. An error ends
	// [Session.Push], and leaves them queued. Calls overlap only for different chats.
	Deliver(ctx context.Context, messages []Message) ([]Result, error)
	// Coalesces reports whether an edit may replace an unread message there.
	Coalesces() bool
}

// Push delivers the consumer's messages to a host, in order within each chat.
// It returns the error of ctx when that ends, or the host's when it fails.
func (s *Session) Push(ctx context.Context, host Host) error {
	for ctx.Err() == nil {
		if err := host.Ready(ctx); err != nil {
			return err
		}
		view := s.View()
		listener, err := s.claim(ctx, view.Log)
		if s.logger.LogIfError("claiming the consumer", err) {
			async.Sleep(ctx, logging.RetryDelay)
			continue
		}
		p := &pusher{
			Session: s, view: view, queue: listener, host: host,
			held: map[channels.ID]time.Time{}, finished: make(chan batchResult),
		}
		if err := p.run(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// A pusher drains one queue. Each batch has a goroutine, and a chat is in at most one batch at a time.
type pusher struct {
	*Session
	view  access.View
	queue *store.Listener
	host  Host

	// held maps a chat to the end of its back-off, or to zero while it is in a batch.
	held     map[channels.ID]time.Time
	running  int
	finished chan batchResult
}

// A batchResult says when each chat of a finished batch may go on.
type batchResult struct {
	resume map[channels.ID]time.Time
	err    error
}

// run returns nil when ctx ends or the account is replaced.
func (p *pusher) run(ctx context.Context) (err error) {
	batchCtx, cancel := async.WithGrace(ctx, answerGrace)
	defer cancel()
	for err == nil && ctx.Err() == nil && !async.IsClosed(p.view.Replaced()) {
		if err = p.host.Ready(ctx); err == nil {
			err = p.step(ctx, batchCtx)
		}
	}
	if ctx.Err() == nil {
		cancel()
	}
	for ; p.running > 0; p.running-- {
		<-p.finished
	}
	return err
}

// step starts a batch if there is anything to send, and waits for what comes next.
func (p *pusher) step(ctx, batchCtx context.Context) error {
	changed, wait := p.view.Log.Changed(), p.releaseChats()
	if p.running == maxBatches {
		changed = nil
	} else if next, err := p.queue.Next(maxPushBatch, slices.Collect(maps.Keys(p.held))); p.logger.LogIfError("reading the queue", err) {
		wait = logging.RetryDelay
	} else if len(next) > 0 {
		p.start(batchCtx, p.nextBatch(next))
		changed, wait = nil, slowBatch
	}
	select {
	case result := <-p.finished:
		p.running--
		maps.Copy(p.held, result.resume)
		return result.err
	case <-changed:
	case <-time.After(wait):
	case <-p.view.Replaced():
	case <-ctx.Done():
	}
	return nil
}

// releaseChats frees the chats whose back-off is over, and returns the time to the next.
func (p *pusher) releaseChats() time.Duration {
	next := time.Hour
	for chat, until := range p.held {
		switch left := time.Until(until); {
		case until.IsZero():
		case left <= 0:
			delete(p.held, chat)
		default:
			next = min(next, left)
		}
	}
	return next
}

// nextBatch returns the first entries that can go together. A message that may be
// slow, or has been refused, goes alone.
func (p *pusher) nextBatch(entries []store.Queued) []store.Queued {
	alone := slices.IndexFunc(entries, func(q store.Queued) bool {
		return q.Attempts > 0 || p.service.enricher.MayBeSlow(p.view, q.Message)
	})
	if alone < 0 {
		return entries
	}
	return entries[:max(alone, 1)]
}

func (p *pusher) start(ctx context.Context, entries []store.Queued) {
	b := batch{pusher: p, resume: map[channels.ID]time.Time{}}
	now := time.Now()
	for _, q := range entries {
		p.held[q.Channel], b.resume[q.Channel] = time.Time{}, now
	}
	p.running++
	go func() {
		err := b.deliver(ctx, entries)
		p.finished <- batchResult{b.resume, err}
	}()
}
