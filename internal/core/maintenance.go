package core

import (
	"context"
	"sync"
	"time"

	"signal-mcpl/internal/core/async"
)

const (
	// jobDelay keeps a job out of the way of the message that caused it.
	jobDelay = 200 * time.Millisecond
	// stepPause lets other processes have the log between the steps of a long job.
	stepPause = 5 * time.Millisecond
	// longestExpiryWait allows for a clock that steps, and a machine that sleeps.
	longestExpiryWait = time.Minute
)

// A job keeps up one aspect of the log.
type job struct {
	description string
	// delay is how long after a change it runs, so that a burst shares one run.
	delay time.Duration
	// step reports whether there is more to do at once.
	step func() (more bool, err error)
	// due, if set, returns when it has to run even if nothing changes. Zero is never.
	due func() (time.Time, error)
}

// maintainLog runs the log's jobs until ctx ends.
func (c *Core) maintainLog(ctx context.Context) {
	db := c.DB
	var running sync.WaitGroup
	defer running.Wait()
	for _, j := range []job{
		{description: "expiring messages", delay: jobDelay, step: db.Expire, due: db.NextExpiry},
		{description: "scrubbing the log", delay: jobDelay, step: c.scrub},
		{description: "indexing messages", delay: 5 * time.Second, step: db.Index},
		{description: "pruning the history", delay: time.Second, step: c.prune},
		{description: "returning to the disk", delay: 2 * time.Second, step: func() (bool, error) { db.Recover(); return false, db.Fault() }},
	} {
		running.Go(func() { c.runJob(ctx, j) })
	}
	for wait := jobDelay; async.Sleep(ctx, wait); wait = time.Hour {
		c.Logger.LogIfError("dropping stale records", db.DropStale())
	}
}

// runJob runs a job after each change, when it is due, and again after a failure.
// One with more to do goes on soon, but leaves most of the time to messages.
func (c *Core) runJob(ctx context.Context, j job) {
	for wait := j.delay; async.Sleep(ctx, wait); {
		changed, began := c.DB.Changed(), time.Now()
		more, err := j.step()
		var due time.Time
		if err == nil && !more && j.due != nil {
			due, err = j.due()
		}
		switch {
		case c.Logger.LogIfError(j.description, err):
			wait = j.delay
		case more:
			wait = min(stepPause+2*time.Since(began), jobDelay)
		default:
			wait = j.await(ctx, changed, due)
		}
	}
}

// await waits for a reason to run the job, and returns how much longer it can be left.
func (j job) await(ctx context.Context, changed <-chan struct{}, due time.Time) time.Duration {
	var timer <-chan time.Time
	if !due.IsZero() {
		timer = time.After(min(max(time.Until(due), j.delay), longestExpiryWait))
	}
	select {
	case <-changed:
		return j.delay
	case <-timer:
	case <-ctx.Done():
	}
	return 0
}

// scrub removes from the log's files what is left of erased text.
func (c *Core) scrub() (more bool, err error) {
	if more, err = c.DB.Wipe(); err != nil {
		return false, err
	}
	done, err := c.DB.TruncateWAL()
	return more || !done, err
}

func (c *Core) prune() (bool, error) {
	if c.options.HistoryMax == 0 {
		return false, nil
	}
	return c.Accounts.Log().Prune(c.options.HistoryMax)
}
