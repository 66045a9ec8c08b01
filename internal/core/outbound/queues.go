package outbound

import (
	"context"
	"slices"
	"sync"

	"signal-mcpl/internal/core/async"
)

// queues keep sends in order. Each waits in the queue of arrival until its chat
// is known, then in that chat's queue, and for each call in the daemon's.
type queues struct {
	mu      sync.Mutex
	waiting map[string][]*queueSlot
}

const (
	arrivalQueue    = "arrival"
	addressingQueue = "addressing"
	daemonQueue     = "daemon"
)

// A queueSlot is one send's position in a queue.
type queueSlot struct {
	queues *queues
	name   string
	first  chan struct{} // closed once nothing is ahead
}

func (q *queues) join(name string) *queueSlot {
	q.mu.Lock()
	defer q.mu.Unlock()
	slot := &queueSlot{q, name, make(chan struct{})}
	q.waiting[name] = append(q.waiting[name], slot)
	if len(q.waiting[name]) == 1 {
		close(slot.first)
	}
	return slot
}

func (slot *queueSlot) wait(ctx context.Context) error {
	async.Wait(ctx, slot.first)
	return ctx.Err()
}

// leave may be called early, and more than once.
func (slot *queueSlot) leave() {
	q := slot.queues
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting[slot.name], slot)
	if i < 0 {
		return
	}
	rest := slices.Delete(q.waiting[slot.name], i, i+1)
	q.waiting[slot.name] = rest
	if len(rest) == 0 {
		delete(q.waiting, slot.name)
	} else if i == 0 {
		close(rest[0].first)
	}
}

type slotKey struct{}

// Reserve takes a slot in the queue of sends, without blocking, for the first
// [Sender.Do] under the returned context. A server calls it as each request to send
// arrives, before it serves them concurrently. Every later send waits until that Do
// begins or release is called, so call one of them at once, and release in any case.
func (s *Sender) Reserve(ctx context.Context) (reserved context.Context, release func()) {
	slot := s.service.queues.join(arrivalQueue)
	return context.WithValue(ctx, slotKey{}, slot), slot.leave
}
