package bench

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// An eventCounter counts events for one waiter, whom it wakes only at the goal.
type eventCounter struct {
	mu          sync.Mutex
	total, goal int
	latest      time.Time
	reached     chan struct{}
}

func newEventCounter() *eventCounter { return &eventCounter{reached: make(chan struct{}, 1)} }

func (t *eventCounter) add(events int, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total, t.latest = t.total+events, at
	if t.total >= t.goal {
		select {
		case t.reached <- struct{}{}:
		default:
		}
	}
}

// reach waits for a total, and returns the time of the latest event.
func (t *eventCounter) reach(ctx context.Context, goal int) (time.Time, error) {
	for {
		t.mu.Lock()
		t.goal = goal
		total, latest := t.total, t.latest
		t.mu.Unlock()
		switch {
		case total == goal:
			return latest, nil
		case total > goal:
			return latest, fmt.Errorf("got %d, but only %d were sent", total, goal)
		case ctx.Err() != nil:
			return latest, fmt.Errorf("got %d of %d: %w", total, goal, context.Cause(ctx))
		}
		select {
		case <-t.reached:
		case <-ctx.Done():
		}
	}
}
