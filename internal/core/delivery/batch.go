package delivery

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

const (
	maxAttempts    = 10
	firstRetry     = 100 * time.Millisecond
	maxRetry       = 10 * time.Second
	maxRefusalText = 200
)

// A Status is what a host made of a message.
type Status int

// The statuses of a [Result].
const (
	// Accepted messages are marked read.
	Accepted Status = iota
	// Withheld messages are left to the history.
	Withheld
	// Postponed messages are offered again, and no attempt is counted.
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

// A batch takes some entries to the host, and records what became of them.
type batch struct {
	*pusher
	// resume says when each of the batch's chats may go on.
	resume map[channels.ID]time.Time
	// stopped chats have a message to offer again, which later ones must not overtake.
	stopped []channels.ID
}

func (b *batch) deliver(ctx context.Context, entries []store.Queued) error {
	var skipped store.Results
	messages := make([]Message, 0, len(entries))
	for _, q := range entries {
		switch verdict := filter(b.view, q.Entry, &skipped); {
		case slices.Contains(b.stopped, q.Channel):
		case verdict == contacts.Undecided:
			b.stop(q.Channel, time.Second)
		case verdict == contacts.Heard:
			m := b.service.render(ctx, b.view, q.Entry, renderOptions{images: true, coalescing: b.host.Coalesces()})
			m.attempts, m.LastRefusal = q.Attempts, q.Refusal
			messages = append(messages, m)
		}
	}
	b.record(ctx, b.queue, skipped)

	for len(messages) > 0 {
		results, err := b.host.Deliver(ctx, messages)
		if err != nil {
			return err
		}
		b.record(ctx, b.queue, b.applyResults(messages, results))
		messages = slices.DeleteFunc(messages[len(results):], func(m Message) bool { return slices.Contains(b.stopped, m.Channel) })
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
		case Withheld:
			stored.Skipped = append(stored.Skipped, m.seq)
		case Postponed:
			b.stop(m.Channel, result.RetryAfter)
		default:
			stored.Refused = append(stored.Refused, b.refuse(m, result))
		}
	}
	b.logger.Debug("delivered", "accepted", len(stored.Accepted), "withheld", len(stored.Skipped), "refused", len(stored.Refused))
	return stored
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
		b.stop(m.Channel, result.RetryAfter)
	default:
		b.stop(m.Channel, async.Backoff(attempts, firstRetry, maxRetry))
	}
	return refusal
}

func (b *batch) stop(chat channels.ID, pause time.Duration) {
	if !slices.Contains(b.stopped, chat) {
		b.stopped = append(b.stopped, chat)
		b.resume[chat] = time.Now().Add(pause)
	}
}
