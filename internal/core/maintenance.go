package core

import (
	"context"
	"time"

	"signal-mcpl/internal/core/async"
)

// maintenanceTick is also how soon one process notices what another has written.
const maintenanceTick = 200 * time.Millisecond

// lockGap lets other processes have the log between the steps of a long job.
const lockGap = 5 * time.Millisecond

// maintainLog runs the log's periodic jobs until ctx ends. A job that reports
// more to do runs again soon, but leaves most of the time to messages.
func (c *Core) maintainLog(ctx context.Context) {
	db := c.DB
	jobs := []struct {
		doing string
		every time.Duration
		do    func() (more bool, err error)
		last  time.Time
	}{
		{doing: "expiring messages", do: db.Expire},
		// A chunk at each tick, so that a large log doesn't keep a core busy.
		{doing: "wiping the log", do: func() (bool, error) { _, err := db.Wipe(); return false, err }},
		{doing: "scrubbing the log", do: func() (bool, error) { _, err := db.TruncateWAL(); return false, err }},
		{doing: "watching other processes", do: c.pollOthers},
		{doing: "indexing messages", every: 5 * time.Second, do: db.Index, last: time.Now()},
		{doing: "pruning the history", every: time.Second, do: c.prune},
		{doing: "returning to the disk", every: 2 * time.Second, do: func() (bool, error) { db.Recover(); return false, db.Fault() }},
		{doing: "retiring consumers", every: time.Hour, do: func() (bool, error) { return false, db.DropStale() }},
	}
	for wait := maintenanceTick; async.Sleep(ctx, wait); {
		wait = maintenanceTick
		for i := range jobs {
			job := &jobs[i]
			if time.Since(job.last) < job.every {
				continue
			}
			began := time.Now()
			more, err := job.do()
			if !c.Logger.LogIfError(job.doing, err) && more {
				wait = min(lockGap+2*time.Since(began), maintenanceTick)
			} else {
				job.last = time.Now()
			}
		}
	}
}

func (c *Core) pollOthers() (bool, error) {
	removed, err := c.DB.RemoveDeadProcesses()
	if c.DB.PollChanges() || removed {
		c.Accounts.Current().Sync()
	}
	return false, err
}

func (c *Core) prune() (bool, error) {
	if c.options.HistoryMax == 0 {
		return false, nil
	}
	return c.Accounts.Log().Prune(c.options.HistoryMax)
}
