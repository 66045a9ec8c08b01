package enrich

import (
	"context"
	"sync"

	"signal-mcpl/internal/core/async"
)

// A budget shares a fixed amount. Unlike a semaphore's queue, it lets a small
// request pass a large one that waits, so that one chat doesn't hold up the rest.
type budget struct {
	total int64

	mu    sync.Mutex
	used  int64
	freed async.Signal
}

// A share is a part of a budget. A nil share is empty.
type share struct {
	budget *budget
	amount int64
}

// take waits for an amount to be free, and fails only if ctx ends first.
func (b *budget) take(ctx context.Context, amount int64) (*share, error) {
	amount = min(amount, b.total)
	for {
		freed := b.freed.Next()
		b.mu.Lock()
		fits := b.used+amount <= b.total
		if fits {
			b.used += amount
		}
		b.mu.Unlock()
		if fits {
			return &share{b, amount}, nil
		}
		if !async.Wait(ctx, freed) {
			return nil, ctx.Err()
		}
	}
}

// resize corrects a share to what is really in use, without waiting.
func (s *share) resize(amount int64) {
	if s == nil {
		return
	}
	s.budget.mu.Lock()
	s.budget.used += amount - s.amount
	s.amount = amount
	s.budget.mu.Unlock()
	s.budget.freed.Notify()
}

func (s *share) release() { s.resize(0) }
