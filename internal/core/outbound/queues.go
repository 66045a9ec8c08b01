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
	p := &queueSlot{q, name, make(chan struct{})}
	q.waiting[name] = append(q.waiting[name], p)
	if len(q.waiting[name]) == 1 {
		close(p.first)
	}
	return p
}

func (p *queueSlot) wait(ctx context.Context) error {
	async.Wait(ctx, p.first)
	return ctx.Err()
}

// leave may be called early, and more than once.
func (p *queueSlot) leave() {
	q := p.queues
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting[p.name], p)
	if i < 0 {
		return
	}
	rest := slices.Delete(q.waiting[p.name], i, i+1)
	q.waiting[p.name] = rest
	if len(rest) == 0 {
		delete(q.waiting, p.name)
	} else if i == 0 {
		close(rest[0].first)
	}
}

type slotKey struct{}

// Reserve takes a place in the queue of sends, without blocking, for the first
// [Sender.Do] under the returned context. A server calls it as each request to send
// arrives, before it serves them concurrently. Every later send waits until that Do
// begins or release is called, so call one of them at once, and release in any case.
func (s *Sender) Reserve(ctx context.Context) (reserved context.Context, release func()) {
	p := s.service.queues.join(arrivalQueue)
	return context.WithValue(ctx, slotKey{}, p), p.leave
}
