package delivery

import (
	"maps"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
)

// MaxDebounceExtension is how much further messages and typing can add to a message's wait.
const MaxDebounceExtension = 30 * time.Second

// A debouncer holds a chat's messages back until the chat has been quiet for a while.
type debouncer struct {
	quiet time.Duration

	mu sync.Mutex
	// firstSeen stands in for the arrival of entries that were stored under a clock that was ahead.
	firstSeen map[int64]time.Time
}

func (d *debouncer) enabled() bool { return d.quiet > 0 }

// ready returns the chats whose messages may go now, and when the next of the
// others may. That time is zero if none is held.
func (d *debouncer) ready(queue *store.Listener, filter store.QueueFilter, chats []channels.ID) (ready []channels.ID, next time.Time, err error) {
	if !d.enabled() {
		return chats, next, nil
	}
	for _, chat := range chats {
		queued, err := queue.QueuedRange(filter, chat)
		if err != nil {
			return nil, next, err
		}
		if wait := d.wait(queued); wait > 0 {
			next = earlier(next, time.Now().Add(wait))
		} else {
			ready = append(ready, chat)
		}
	}
	return ready, next, nil
}

func (d *debouncer) wait(b store.QueuedRange) time.Duration {
	return min(d.quiet+max(-d.age(b.Last), time.Until(b.TypingUntil)), d.quiet+MaxDebounceExtension-d.age(b.First))
}

// age returns how long ago an entry arrived.
func (d *debouncer) age(seq int64) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if seen, found := d.firstSeen[seq]; found {
		return time.Since(seen)
	}
	if age := time.Since(time.UnixMicro(seq)); age > -time.Millisecond {
		return age
	}
	maps.DeleteFunc(d.firstSeen, func(_ int64, seen time.Time) bool { return time.Since(seen) > 2*(d.quiet+MaxDebounceExtension) })
	d.firstSeen[seq] = time.Now()
	return 0
}

// earlier returns the earlier of two times, where zero means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// at returns a channel that fires at a time, where zero means never.
func at(t time.Time) <-chan time.Time {
	if t.IsZero() {
		return nil
	}
	return time.After(time.Until(t))
}
