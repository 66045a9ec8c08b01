package account

import (
	"context"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

const (
	// dueDebounce keeps the look at the records out of a message's way, and lets one look serve a burst of commits.
	dueDebounce = 50 * time.Millisecond
	// maxDueWait bounds how late a job is after the clock has stepped or the machine has slept.
	maxDueWait    = time.Minute
	dueRetryDelay = 10 * time.Second
)

// RunWhenDue does a job whenever the time that next reads from the current
// account's records has come, until ctx ends. A zero time is never. The job has
// to move that time on. A failure is logged, and tried again after a while.
func (m *Manager) RunWhenDue(ctx context.Context, description string, next func(store.RecordTx) time.Time, job func(context.Context) error) {
	for async.Sleep(ctx, dueDebounce) {
		a := m.current.Load()
		changed := a.Log.Changed()
		due, err := store.Read(a.Log, next)
		var timer <-chan time.Time
		if wait := time.Until(due); !due.IsZero() {
			timer = time.After(min(wait, maxDueWait))
			if wait <= 0 {
				err = job(ctx)
			}
		}
		if m.logger.LogIfError(description, err) {
			async.Sleep(ctx, dueRetryDelay)
			continue
		}
		select {
		case <-changed:
		case <-timer:
		case <-a.Replaced():
		case <-ctx.Done():
		}
	}
}
