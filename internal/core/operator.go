package core

import (
	"context"
	"errors"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/store"
)

// A Report is the state of the account, across all processes that share the log.
type Report struct {
	Account channels.Person `json:"account"`
	// DiskFault is why this process is delivering from memory.
	DiskFault string `json:"diskFault,omitempty"`
	store.Status
}

// Report leaves out whatever names a chat that isn't admitted.
func (c *Core) Report() (Report, error) {
	view := c.Rules.View(access.Scope{})
	status, err := view.Log.Status()
	status.SetAside = slices.DeleteFunc(status.SetAside, func(s store.SetAside) bool { return !view.Admits(s.Channel) })
	report := Report{Account: view.Dir.Self(), Status: status}
	if fault := c.DB.Fault(); fault != nil {
		report.DiskFault = fault.Error()
	}
	return report, err
}

// Retry lifts a rate limit's pause, queues again what hosts would not take, and
// returns how many entries that is.
func (c *Core) Retry() (int, error) {
	log := c.Accounts.Log()
	if err := log.ResumeSends(); err != nil {
		return 0, err
	}
	return log.Retry()
}

// Forget erases a chat from the log and the contacts file, and returns how many
// entries it had. A new message brings the chat back. After an error, call it again.
func (c *Core) Forget(ctx context.Context, chat channels.ID) (erased int, err error) {
	a := c.Accounts.Current()
	for some := 1; some > 0; erased += some {
		began := time.Now()
		if some, err = a.Log.Forget(chat); err != nil {
			return erased, err
		}
		// Other processes only try for the lock now and then, so they get half of the time.
		if !async.Sleep(ctx, stepPause+time.Since(began)) {
			return erased + some, ctx.Err()
		}
	}
	if err := a.ForgetName(chat); err != nil {
		return erased, err
	}
	return erased, c.purge(ctx)
}

// purge returns once the log's files hold nothing of what was erased.
func (c *Core) purge(ctx context.Context) error {
	for {
		more, err := c.DB.Wipe()
		if err != nil {
			return err
		}
		if !more {
			break
		}
		if !async.Sleep(ctx, stepPause) {
			return ctx.Err()
		}
	}
	for {
		if done, err := c.DB.TruncateWAL(); done || err != nil {
			return err
		}
		if !async.Sleep(ctx, logging.RetryDelay) {
			return errors.New("the chat is erased, but old pages are still in the write-ahead log; run this again")
		}
	}
}
