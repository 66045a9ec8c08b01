package inbound

import (
	"time"

	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// typingShown is how long a phone shows that somebody is typing, unless it is told again.
const typingShown = 15 * time.Second

// noteTyping adds a heard sender's typing to the batch.
func (in *intake) noteTyping(e signalcli.Event) {
	until := e.ServerTime
	if e.Typing.Started {
		until = until.Add(typingShown)
	}
	in.batch.Typing = append(in.batch.Typing, store.Typing{
		Chat: e.Chat.ID, Author: e.Sender.UUID, Timestamp: e.Typing.Timestamp, Until: until.UnixMilli(),
	})
}
