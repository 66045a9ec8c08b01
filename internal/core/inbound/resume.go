package inbound

import (
	"context"

	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/signalcli"
)

// resumePoint returns the event after which the daemon is to replay. A new log
// takes no old events. New settings on an old log take all that the daemon has
// kept, since the position of other settings says nothing of what these admit.
func (r *Receiver) resumePoint() (signalcli.EventID, error) {
	last, connectedBefore, err := r.accounts.Log().Resume(r.reader())
	if last == "" && connectedBefore {
		return signalcli.BeforeAll, err
	}
	return signalcli.EventID(last), err
}

// showsGaps reports whether a jump in the ids of events means that some were
// missed. On a daemon with several accounts, they may have been another's.
func (r *Receiver) showsGaps(ctx context.Context, after signalcli.EventID) bool {
	if after == "" || after == signalcli.BeforeAll {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, account.LookupTimeout)
	defer cancel()
	numbers, _, err := r.accounts.Daemon().Accounts(ctx)
	return err == nil && len(numbers) <= 1
}
