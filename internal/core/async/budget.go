package async

import (
	"context"
	"sync"
)

// A Budget shares a fixed amount. Unlike a semaphore's queue, it lets a small
// request pass a large one that waits, so that one chat doesn't hold up the rest.
type Budget struct {
	Total int64

	mu    sync.Mutex
	used  int64
	freed Signal
}

// A Share is a part of a [Budget]. A nil share is empty.
type Share struct {
	budget *Budget
	amount int64
}

// Take waits for an amount to be free, and fails only if ctx ends first.
func (b *Budget) Take(ctx context.Context, amount int64) (*Share, error) {
	amount = min(amount, b.Total)
	for {
		freed := b.freed.Next()
		b.mu.Lock()
		fits := b.used+amount <= b.Total
		if fits {
			b.used += amount
		}
		b.mu.Unlock()
		if fits {
			return &Share{b, amount}, nil
		}
		if !Wait(ctx, freed) {
			return nil, ctx.Err()
		}
	}
}

// Resize corrects a share to what is really in use, without waiting.
func (s *Share) Resize(amount int64) {
	if s == nil {
		return
	}
	s.budget.mu.Lock()
	s.budget.used += amount - s.amount
	s.amount = amount
	s.budget.mu.Unlock()
	s.budget.freed.Notify()
}

// Release may be called more than once.
func (s *Share) Release() { s.Resize(0) }
