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
	// stopped chats have a message to offer again, which later ones must not overtake.
	stopped map[channels.ID]chatPause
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
		verdict := filter(b.view, q.Entry, &skipped)
		if verdict == contacts.Undecided {
			b.stop(q.Channel, chatPause{over: func() bool { return async.IsClosed(changed) || async.IsClosed(chatsChanged) }})
		}
		return verdict != contacts.Heard || b.isStopped(q.Channel)
	})
	b.record(ctx, b.queue, skipped)
	return entries
}

func (b *batch) isStopped(chat channels.ID) bool {
	_, stopped := b.stopped[chat]
	return stopped
}

func (b *batch) stop(chat channels.ID, h chatPause) {
	if !b.isStopped(chat) {
		b.stopped[chat] = h
	}
}

func (b *batch) pause(chat channels.ID, d time.Duration) {
	b.stop(chat, chatPause{until: time.Now().Add(d)})
}
