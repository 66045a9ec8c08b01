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
	// maxUnanswered bounds the memory that a stalled host takes. A message weighs 1,
	// and 1 more for each bytesPerWeight of its text. A request adds requestWeight.
	maxUnanswered  = 4096
	bytesPerWeight = 4 << 10
	requestWeight  = 8
)

// A batch is some entries on their way to the host.
type batch struct {
	*dispatcher
	// postponements has each of the batch's chats, with how often in a row it has been postponed.
	postponements map[channels.ID]int
	// stopped chats have a message to offer again, which later ones must not overtake.
	stopped map[channels.ID]hold
	// weight is its part of maxUnanswered.
	weight int64
	// slowShare is its part of maxSlowChats.
	slowShare int
	err       error
}

// heard returns the entries that are for the agent, and passes over the others.
func (b *batch) heard(ctx context.Context, entries []store.Queued) []store.Queued {
	changed, chatsChanged := b.view.Log.Changed(), b.service.accounts.ChatsChanged()
	var skipped store.Results
	entries = slices.DeleteFunc(entries, func(q store.Queued) bool {
		verdict := filter(b.view, q.Entry, &skipped)
		if verdict == contacts.Undecided {
			b.stop(q.Channel, hold{over: func() bool { return async.IsClosed(changed) || async.IsClosed(chatsChanged) }})
		}
		return verdict != contacts.Heard || b.isStopped(q.Channel)
	})
	b.record(ctx, b.queue, skipped)
	return entries
}

// reserve counts a rendered message as unanswered until the batch ends, so a chat that waits for a
// slow file takes no room. If there is none, the message and those after it must stay in the queue.
func (b *batch) reserve(m Message) bool {
	if b.isFull() {
		return false
	}
	weight := int64(1 + len(m.Text)/bytesPerWeight)
	if b.weight == 0 {
		weight += requestWeight
	}
	b.weight += weight
	b.unanswered.Add(weight)
	return true
}

func (b *batch) isStopped(chat channels.ID) bool {
	_, stopped := b.stopped[chat]
	return stopped
}

func (b *batch) stop(chat channels.ID, h hold) {
	if !b.isStopped(chat) {
		b.stopped[chat] = h
	}
}

func (b *batch) pause(chat channels.ID, d time.Duration) {
	b.stop(chat, hold{until: time.Now().Add(d)})
}
