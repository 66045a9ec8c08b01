package async

import (
	"context"
	"sync"
	"time"
)

// A Signal wakes everybody who waits for something to change. The zero value is ready for use.
type Signal struct {
	mu      sync.Mutex
	changed chan struct{}
}

// Next returns a channel that the next Notify closes. Take it before looking,
// so that a change in between isn't missed.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

// Notify wakes those who wait. It never blocks.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// AwaitQuiet waits until nothing has changed for the quiet time, or up to a
// limit. It reports false if ctx ended first.
func (s *Signal) AwaitQuiet(ctx context.Context, quiet, limit time.Duration) bool {
	for deadline := time.After(limit); ; {
		select {
		case <-s.Next():
		case <-time.After(quiet):
			return true
		case <-deadline:
			return true
		case <-ctx.Done():
			return false
		}
	}
}
