package account

import (
	"cmp"
	"context"
	"errors"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
)

// accountCheck is how often a multi-account daemon is asked whether it still has the account.
const accountCheck = time.Minute

// Select asks the daemon which account to use, and makes calls name it. It
// returns "" for a single-account daemon, and an error if the daemon can't be
// reached or lacks the account.
func (m *Manager) Select(ctx context.Context) (number string, err error) {
	ctx, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	wanted := m.options.Self.Number
	number, err = m.Daemon().ChooseAccount(ctx, wanted, m.Current().Dir.Self())
	_, missing := errors.AsType[*signalcli.AccountError](err)
	if err != nil && !missing && wanted != "" && !errors.Is(err, signalcli.ErrUnreachable) {
		return "", nil // the stream's own ?account= selects it
	}
	if number == "" {
		return "", err
	}
	m.daemon.Store(signalcli.NewWithDial(m.options.DaemonURL, number, m.options.Dial))
	self := channels.Person{Number: number}
	if a := m.Current(); a.Dir.Self().UUID != "" && !a.Is(self) {
		// It may be the same account under a new number.
		if found, _ := a.FetchContacts(ctx, number); len(found) > 0 {
			self.UUID = found[0].UUID
		}
	}
	return number, m.Identify(self)
}

// Watch returns an error when a multi-account daemon has dropped the account,
// which its stream doesn't show, and nil when ctx ends. It follows a change of number.
func (m *Manager) Watch(ctx context.Context) error {
	for watched := m.Current(); async.Sleep(ctx, accountCheck); {
		_, err := m.Select(ctx)
		if _, missing := errors.AsType[*signalcli.AccountError](err); missing || m.Current() != watched {
			return errors.New("the daemon has dropped the account; Signal may have unlinked it")
		}
	}
	return nil
}

// Is reports whether an update to the account itself is known already.
func (a *Account) Is(update channels.Person) bool {
	self := a.Dir.Self()
	return cmp.Or(update.Number, self.Number) == self.Number && cmp.Or(update.UUID, self.UUID) == self.UUID
}

// Identify records who the daemon says the account is, and replaces the
// current one if need be. It fails only if the log does.
func (m *Manager) Identify(self channels.Person) error {
	m.identifying.Lock()
	defer m.identifying.Unlock()
	a := m.Current()
	if a.Is(self) {
		return nil
	}
	if was := a.Dir.Self().Number; was != "" && self.Number != "" && self.Number != was {
		m.logger.Warn("the daemon's account is another than expected; believing the daemon, check SIGNAL_ACCOUNT",
			"expected", was, "daemon", self.Number)
	}
	log, err := a.Log.Identify(m.daemonName(m.options.Self.Number), self)
	if err != nil {
		return err
	}
	if log != a.Log {
		m.current.Store(m.newAccount(log))
		close(a.replaced)
	}
	m.Current().Sync()
	return nil
}

// withSelfUUID adds the UUID of the settings to what the daemon has told of the account, unless they disagree.
func (m *Manager) withSelfUUID(self channels.Person) channels.Person {
	set, number := m.options.Self, m.selfUUIDsNumber.Load()
	// An account always knows its own number.
	isAnothers := number != nil && (*number == "" || (self.Number != "" && *number != self.Number))
	switch {
	case set.UUID == "" || set.UUID == self.UUID:
	case self.UUID != "" || isAnothers:
		m.wrongSelfUUID.Do(func() { m.logger.Warn("SIGNAL_SELF_UUID is not the account's UUID; believing the daemon") })
	case set.Number == "" || set.Number == self.Number:
		self.UUID = set.UUID
	}
	return self
}

// CheckSelfUUID records the daemon's number for a person, in case the settings give their UUID as the account's.
func (m *Manager) CheckSelfUUID(person channels.Person) {
	if person.UUID == "" || person.UUID != m.options.Self.UUID {
		return
	}
	if was := m.selfUUIDsNumber.Swap(new(person.Number)); was == nil || *was != person.Number {
		m.Current().Sync()
	}
}

// FetchOwnUUID asks the daemon, if only the account's number is known. The
// agent's messages have no author until then.
func (a *Account) FetchOwnUUID(ctx context.Context) {
	if self := a.Dir.Self(); self.UUID == "" && self.Number != "" {
		found, err := a.FetchContacts(ctx, self.Number)
		a.logger.LogIfError("looking up the account's UUID", err)
		a.StoreContacts(found)
	}
}
