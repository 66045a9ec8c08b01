package bridge

import (
	"context"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/account"
)

// DaemonVersion asks the daemon, and fails if that doesn't answer within five seconds.
func (b *Bridge) DaemonVersion(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, account.LookupTimeout)
	defer cancel()
	version, err := b.core.Accounts.Daemon().Version(ctx)
	return channels.OneLine(version, 40), err
}

// Retry lifts a rate limit's pause, queues again what hosts would not take, and
// returns how many entries that is.
func (b *Bridge) Retry() (int, error) { return b.core.Retry() }

// Forget erases a chat from the log and the contacts file, and returns how many
// entries it had. A new message brings the chat back. If ctx ends or the
// contacts file can't be written, it fails, and can be called again.
func (b *Bridge) Forget(ctx context.Context, chat channels.ID) (erased int, err error) {
	return b.core.Forget(ctx, chat)
}

// A RosterKind says what a [RosterEntry] is.
type RosterKind string

// The kinds, in the order of a roster.
const (
	KindSelf   RosterKind = "self"
	KindPerson RosterKind = "person"
	KindGroup  RosterKind = "group"
	// KindOtherGroup is one that the account has left, or is only invited to.
	KindOtherGroup RosterKind = "other-group"
)

// A RosterEntry is a person or a group that the daemon knows. Its texts are each one harmless line.
type RosterEntry struct {
	ID       channels.ID `json:"channelId"`
	Kind     RosterKind  `json:"kind"`
	Admitted bool        `json:"admitted"`
	Name     string      `json:"name,omitempty"`
	Number   string      `json:"number,omitempty"`
}

// Roster lists all that the daemon knows, by kind and name. It is for the
// operator: no agent may learn of a chat that isn't admitted. It fails if the daemon can't be asked.
func (b *Bridge) Roster(ctx context.Context) ([]RosterEntry, error) {
	roster, err := b.core.Rules.Roster(ctx)
	return convertAll(roster, rosterEntryOf), err
}
