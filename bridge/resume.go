package bridge

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"signal-mcpl/internal/signalcli"
	"signal-mcpl/internal/store"
)

// streamReader names this process's daemon and access settings, in whatever order they are listed.
func (b *Bridge) streamReader() store.Reader {
	policy, daemon := b.options.Policy, b.daemonName("")
	settings := fmt.Sprint(daemon, sorted(policy.Users), sorted(policy.Owners), sorted(policy.OpenGroups), sorted(policy.OnlyGroups))
	return store.Reader{Name: fmt.Sprintf("%.8x", sha256.Sum256([]byte(settings))), Daemon: daemon}
}

func sorted[T any](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// resumePoint returns the event after which the daemon is to replay. A new log
// takes no old events. New settings on an old log take all that the daemon has
// kept, since the place of other settings says nothing of what these admit.
func (b *Bridge) resumePoint() (signalcli.EventID, error) {
	last, connectedBefore, err := b.account().log.Resume(b.streamReader())
	if last == "" && connectedBefore {
		return signalcli.BeforeAll, err
	}
	return signalcli.EventID(last), err
}

// showsGaps reports whether a jump in the ids of events means that some were
// missed. On a daemon with several accounts, they may have been another's.
func (b *Bridge) showsGaps(ctx context.Context, after signalcli.EventID) bool {
	if after == "" || after == signalcli.BeforeAll {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	numbers, _, err := b.daemon.Load().Accounts(ctx)
	return err == nil && len(numbers) <= 1
}
