package delivery

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/store"
)

const (
	maxAttempts    = 10
	firstRetry     = 100 * time.Millisecond
	maxRetry       = 10 * time.Second
	maxRefusalText = 200
	// Once a request has maxRequestImages bytes of pictures, no message with files is added.
	maxRequestImages = 4 << 20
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
	Coalesces(ctx context.Context) bool
	// SeparatesEdits reports whether a host that coalesces obeys [Message.SeparateEdit].
	SeparatesEdits() bool
	// WantsTyping reports whether the host can answer, and shows no typing by itself.
	WantsTyping() bool
}

// A Status is what a host made of a message.
type Status int

// The statuses of a [Result].
const (
	// Accepted messages are marked read.
	Accepted Status = iota
	// Skipped messages are left to the history.
	Skipped
	// Postponed messages are offered again after a growing pause, without other chats, and no attempt is counted.
	Postponed
	// Refused messages are offered again after a pause, ten times in all.
	Refused
	// RefusedOnce messages are set aside if the same reason is given again.
	RefusedOnce
	// Rejected messages are set aside.
	Rejected
)

// A Result is a host's answer to one message.
type Result struct {
	Status Status
	Reason string
	// RetryAfter replaces the usual pause, unless zero.
	RetryAfter time.Duration
}

// Push delivers the consumer's messages to a host, in order within each chat. It
// returns the error of ctx when that ends, or the host's when it fails. It also fails if
// the session has no consumer, is closed, or is already pushing or announcing.
func (s *Session) Push(ctx context.Context, host Host) error { return s.dispatch(ctx, pusher{host}) }

// A pusher is the target of [Session.Push].
type pusher struct{ host Host }

func (p pusher) ready(ctx context.Context) error { return p.host.Ready(ctx) }

func (p pusher) deliver(ctx context.Context, b *batch, entries []store.Queued) error {
	messages := make([]Message, 0, len(entries))
	options := renderOptions{imageBytes: enrich.MaxImageBytes, coalescing: p.host.Coalesces(ctx), separatesEdits: p.host.SeparatesEdits()}
	for _, q := range b.heard(ctx, entries) {
		// A batch with files has one chat, so what it leaves out is first in that chat's next.
		if b.imageBytes >= maxRequestImages && len(q.Files()) > 0 {
			break
		}
		m := b.service.render(ctx, b.view, q.Entry, options)
		defer m.releaseImages()
		if !b.reserve(m) {
			break
		}
		m.attempts, m.LastRefusal = q.Attempts, q.Refusal
		messages = append(messages, m)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return p.offer(ctx, b, messages)
}

func (p pusher) offer(ctx context.Context, b *batch, messages []Message) error {
	if p.host.WantsTyping() {
		b.service.typing.start(b.Session, messages, "")
	}
	for len(messages) > 0 {
		results, err := p.host.Deliver(ctx, messages)
		if err != nil {
			return err
		}
		if len(results) == 0 {
			b.logger.WarnRarely("the host gave no result for a message; offering it again", "consumer", b.options.Consumer)
			results = []Result{{Status: Postponed}}
		}
		results = results[:min(len(results), len(messages))]
		b.record(ctx, b.queue, b.applyResults(messages, results))
		messages = slices.DeleteFunc(messages[len(results):], func(m Message) bool { return b.hasPaused(m.Channel) })
	}
	return nil
}

func (b *batch) applyResults(messages []Message, results []Result) store.Results {
	stored := store.Results{Receipts: b.sendsReceipts()}
	for i, result := range results {
		m := messages[i]
		switch result.Status {
		case Accepted:
			stored.Accepted = append(stored.Accepted, m.seq)
		case Skipped:
			stored.Skipped = append(stored.Skipped, m.seq)
		case Postponed:
			b.postpone(m.Channel, result.RetryAfter)
		default:
			stored.Refused = append(stored.Refused, b.refuse(m, result))
		}
		if result.Status != Accepted && m.Addressed() {
			b.service.typing.stopIn(b.Session, m.Channel)
		}
	}
	b.logger.Debug("delivered", "accepted", len(stored.Accepted), "skipped", len(stored.Skipped), "refused", len(stored.Refused))
	return stored
}

// postpone backs off even if the host keeps asking for next to no pause.
func (b *batch) postpone(chat channels.ID, asked time.Duration) {
	if b.hasPaused(chat) {
		return
	}
	b.postponements[chat]++
	if count := b.postponements[chat]; asked > 0 {
		b.pauseFor(chat, max(asked, async.Backoff(count, time.Millisecond, firstRetry)))
	} else {
		b.pauseFor(chat, async.Backoff(count, firstRetry, maxRetry))
	}
}

func (b *batch) refuse(m Message, result Result) store.Refusal {
	refusal := store.Refusal{Seq: m.seq, Reason: channels.OneLine(result.Reason, maxRefusalText)}
	attempts := m.attempts + 1
	refusedAgain := result.Status == RefusedOnce && refusal.Reason == m.LastRefusal
	refusal.SetAside = result.Status == Rejected || attempts >= maxAttempts || refusedAgain
	switch {
	case refusal.SetAside:
		// The reason stays out of the log, since a host may quote the message in it.
		b.logger.WarnRarely("the host would not take a message; see `signal-mcpl status`, then `signal-mcpl retry`",
			"consumer", b.options.Consumer)
	case result.RetryAfter > 0:
		b.pauseFor(m.Channel, result.RetryAfter)
	default:
		b.pauseFor(m.Channel, async.Backoff(attempts, firstRetry, maxRetry))
	}
	return refusal
}
