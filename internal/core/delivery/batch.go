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

// A batch is some entries on their way to the host.
type batch struct {
	*dispatcher
	// postponements has each of the batch's chats, with how often in a row it has been postponed.
	postponements map[channels.ID]int
	// pauses are for the chats that have a message to offer again, which later ones must not overtake.
	pauses map[channels.ID]chatPause
	// weight and imageBytes are its parts of maxUnanswered and maxUnansweredImages.
	weight, imageBytes int64
	// slowShare is its part of maxSlowChats.
	slowShare int
	err       error
}

// heard returns the entries that are for the agent, and passes over the others.
func (b *batch) heard(ctx context.Context, entries []store.Queued) []store.Queued {
	changed, chatsChanged := b.view.Log.Changed(), b.service.accounts.ChatsChanged()
	var skipped store.Results
	entries = slices.DeleteFunc(entries, func(q store.Queued) bool {
		verdict := judge(b.view, q.Entry, &skipped)
		if verdict == contacts.Undecided {
			b.pause(q.Channel, chatPause{over: func() bool { return async.IsClosed(changed) || async.IsClosed(chatsChanged) }})
		}
		return verdict != contacts.Heard || b.hasPaused(q.Channel)
	})
	b.record(ctx, b.queue, skipped)
	return entries
}

func (b *batch) hasPaused(chat channels.ID) bool {
	_, paused := b.pauses[chat]
	return paused
}

func (b *batch) pause(chat channels.ID, p chatPause) {
	if !b.hasPaused(chat) {
		b.pauses[chat] = p
	}
}

func (b *batch) pauseFor(chat channels.ID, d time.Duration) {
	b.pause(chat, chatPause{until: time.Now().Add(d)})
}
