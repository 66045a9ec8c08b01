package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/signalcli"
)

// selectAccount makes calls name the account that chooseAccount returns.
func (b *Bridge) selectAccount(ctx context.Context) (string, error) {
	number, err := b.chooseAccount(ctx)
	if number == "" {
		return "", err
	}
	b.daemon.Store(signalcli.New(b.options.DaemonURL, number))
	return number, b.identify(channels.Person{Number: number})
}

var errNoAccount = errors.New("the daemon has no account: link one with `signal-mcpl link`")

// chooseAccount returns the number to use on a multi-account daemon, and "" on
// a single-account one.
func (b *Bridge) chooseAccount(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	wanted := b.options.Self.Number
	numbers, multi, err := b.daemon.Load().Accounts(ctx)
	switch {
	case err != nil && wanted != "" && !errors.Is(err, signalcli.ErrUnreachable):
		return "", nil // the stream's own ?account= selects it
	case err != nil || !multi:
		return "", err
	case len(numbers) == 0:
		return "", errNoAccount
	case slices.Contains(numbers, wanted):
		return wanted, nil
	case wanted != "":
		return "", fmt.Errorf("the daemon does not have SIGNAL_ACCOUNT %s; it has %d other account(s)", wanted, len(numbers))
	case len(numbers) == 1:
		return numbers[0], nil
	case slices.Contains(numbers, b.account().dir.Self().Number):
		return b.account().dir.Self().Number, nil
	}
	return "", fmt.Errorf("the daemon has %d accounts: choose one with SIGNAL_ACCOUNT", len(numbers))
}

// watchAccount returns when a multi-account daemon has dropped the account,
// which its stream doesn't show.
func (b *Bridge) watchAccount(ctx context.Context, number string) error {
	for pause(ctx, accountCheck) {
		if numbers, _, err := b.daemon.Load().Accounts(ctx); err == nil && !slices.Contains(numbers, number) {
			return errors.New("the daemon has dropped the account; Signal may have unlinked it")
		}
	}
	return nil
}
