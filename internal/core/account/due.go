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

// A DueFunc returns when a [Sweep] next has something to add to its queues, or zero for never.
type DueFunc func(store.RecordTx, *async.JobQueues) time.Time

// A Sweep has to move that time on. It leaves whatever needs the daemon to its queues, so that no chat holds up another.
type Sweep func(context.Context, *async.JobQueues) error

// RunWhenDue sweeps whenever the time that next reads from the current account's records has
// come, until ctx and the queues' jobs have ended. A failure is logged, and tried again after a while.
func (m *Manager) RunWhenDue(ctx context.Context, description string, next DueFunc, sweep Sweep) {
	queues := &async.JobQueues{OnError: func(err error) { m.logger.LogIfError(description, err) }}
	defer queues.Wait()
	for async.Sleep(ctx, dueDebounce) {
		a := m.current.Load()
		changed := a.Log.Changed()
		due, err := store.Read(a.Log, func(tx store.RecordTx) time.Time { return next(tx, queues) })
		var timer <-chan time.Time
		if wait := time.Until(due); !due.IsZero() {
			timer = time.After(min(wait, maxDueWait))
			if wait <= 0 {
				err = sweep(ctx, queues)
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
