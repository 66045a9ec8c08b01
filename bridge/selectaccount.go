package bridge

import (
	"context"
	"errors"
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
	self := channels.Person{Number: number}
	if a := b.account(); a.dir.Self().UUID != "" && !a.agrees(self) {
		// It may be the same account under a new number.
		found, _ := b.askContacts(ctx, number)
		self.UUID = at(found, 0).UUID
	}
	return number, b.identify(self)
}

// chooseAccount returns the number to use on a multi-account daemon, and "" on
// a single-account one.
func (b *Bridge) chooseAccount(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	wanted := b.options.Self.Number
	number, err := b.daemon.Load().ChooseAccount(ctx, wanted, b.account().dir.Self().Number)
	if _, missing := errors.AsType[*signalcli.AccountError](err); err != nil && !missing && wanted != "" && !errors.Is(err, signalcli.ErrUnreachable) {
		return "", nil // the stream's own ?account= selects it
	}
	return number, err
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
