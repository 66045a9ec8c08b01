package bridge

import (
	"cmp"
	"errors"
	"sync"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/signalcli"
	"signal-mcpl/internal/store"
)

// An account is the log and the directory of whoever the daemon is. It is
// replaced if the daemon turns out to be somebody else.
type account struct {
	log      *store.Log
	dir      *contacts.Directory
	replaced chan struct{}
	contacts contactCache
	asked    throttle // names that the daemon was asked for

	loaded   sync.Once
	syncing  sync.Mutex
	revision int64

	filing sync.Mutex
	filed  map[channels.ID]string // as last written to the names file
}

func (b *Bridge) newAccount(log *store.Log) *account {
	filed := map[channels.ID]string{}
	if b.names != nil {
		filed = b.names.Names()
	}
	return &account{log: log, dir: contacts.NewDirectory(b.options.Policy, filed), filed: filed, replaced: make(chan struct{})}
}

// daemonName is what the log remembers the account under, until the daemon tells.
func (b *Bridge) daemonName(number string) string {
	return store.DaemonName(b.options.DaemonURL, number)
}

// account returns the current account. Its directory is loaded on first use,
// so that a host's handshake doesn't wait for thousands of chats.
func (b *Bridge) account() *account {
	a := b.current.Load()
	a.loaded.Do(func() { b.sync(a) })
	return a
}

// sync brings the directory up to what all processes have stored.
func (b *Bridge) sync(a *account) {
	a.syncing.Lock()
	defer a.syncing.Unlock()
	changes, err := a.log.ChatsSince(a.revision)
	if !b.check("reading names from the log", err) {
		return
	}
	self := b.withSetUUID(changes.Self)
	changed := len(changes.Chats) > 0 || self != a.dir.Self()
	a.dir.SetSelf(self)
	for _, chat := range changes.Chats {
		if _, known := (channels.Chat{}).Merge(chat); known {
			a.dir.Restore(chat)
		} else {
			a.dir.Forget(chat.ID)
		}
	}
	a.revision = changes.Revision
	if changed {
		b.chatsChanged.notify()
	}
}

// withSetUUID adds the UUID of the settings to what the daemon has told of the account, unless they disagree.
func (b *Bridge) withSetUUID(self channels.Person) channels.Person {
	set, number := b.options.Self, b.setUUIDsNumber.Load()
	// An account always knows its own number.
	isAnothers := number != nil && (*number == "" || (self.Number != "" && *number != self.Number))
	switch {
	case set.UUID == "" || set.UUID == self.UUID:
	case self.UUID != "" || isAnothers:
		b.wrongUUID.Do(func() { b.logger.Warn("SIGNAL_SELF_UUID is not the account's UUID; believing the daemon") })
	case set.Number == "" || set.Number == self.Number:
		self.UUID = set.UUID
	}
	return self
}

// checkSetUUID takes the daemon's word on a person's number, in case the settings give their UUID as the account's.
func (b *Bridge) checkSetUUID(person channels.Person) {
	if person.UUID == "" || person.UUID != b.options.Self.UUID {
		return
	}
	if was := b.setUUIDsNumber.Swap(new(person.Number)); was == nil || *was != person.Number {
		b.sync(b.account())
	}
}

// agrees reports whether news about the account itself is known already.
func (a *account) agrees(news channels.Person) bool {
	self := a.dir.Self()
	return cmp.Or(news.Number, self.Number) == self.Number && cmp.Or(news.UUID, self.UUID) == self.UUID
}

// identify believes the daemon about who the account is.
func (b *Bridge) identify(self channels.Person) error {
	b.identifying.Lock()
	defer b.identifying.Unlock()
	a := b.account()
	if a.agrees(self) {
		return nil
	}
	if was := a.dir.Self().Number; was != "" && self.Number != "" && self.Number != was {
		b.logger.Warn("the daemon's account is another than expected; believing the daemon, check SIGNAL_ACCOUNT",
			"expected", was, "daemon", self.Number)
	}
	log, err := a.log.Identify(b.daemonName(b.options.Self.Number), self)
	if err != nil {
		return err
	}
	if log != a.log {
		b.current.Store(b.newAccount(log))
		close(a.replaced)
	}
	b.sync(b.account())
	return nil
}

// learn stores news about chats outside intake.
func (b *Bridge) learn(a *account, news ...channels.Chat) {
	var batch store.Batch
	for _, chat := range news {
		if a.dir.Learn(chat) {
			batch.Chats = append(batch.Chats, chat)
		}
	}
	if len(batch.Chats) > 0 && b.check("storing names", a.log.Append(batch)) {
		b.sync(a)
		b.chatsChanged.notify()
	}
}

func (b *Bridge) reader(a *account) channels.Reader {
	return channels.Reader{Self: a.dir.Self().UUID, WakeWords: b.options.WakeWords, Name: a.dir.Name}
}

// about returns what a person's details say about the direct chat with them.
func about(person channels.Person) channels.Chat {
	return channels.Chat{ID: channels.Direct(person.UUID), Name: person.Name, Number: person.Number}
}

func (b *Bridge) openAccount() error {
	if b.options.Brief {
		if err := b.assumeAccount(); err != nil {
			return err
		}
	}
	number := b.options.Self.Number
	log, err := b.db.Account(store.Daemon{Name: b.daemonName(number), Address: b.daemonName(""), Number: number})
	if err != nil {
		return err
	}
	b.daemon.Store(signalcli.New(b.options.DaemonURL, number))
	b.current.Store(b.newAccount(log))
	return nil
}

// assumeAccount spares a command in a shell the SIGNAL_ACCOUNT that a host's
// configuration has, if only one account has been seen behind this daemon.
func (b *Bridge) assumeAccount() error {
	seen, err := b.db.Daemons()
	number, known := seen[b.daemonName("")]
	if err != nil || b.options.Self.Number != "" || number != "" {
		return err
	}
	var candidates []string
	elsewhere := false
	for name, number := range seen {
		if number == "" {
			continue
		}
		elsewhere = true
		if b.daemonName(number) == name {
			candidates = append(candidates, number)
		}
	}
	switch {
	case len(candidates) > 1:
		return errors.New("the log has several accounts of this daemon: choose one with SIGNAL_ACCOUNT")
	case len(candidates) == 0 && elsewhere && !known:
		// An empty log would hide the history, and let a key send twice.
		return errors.New("the log has only accounts of other daemon addresses: " +
			"set SIGNAL_DAEMON_URL as the bridge has it, or name the account in SIGNAL_ACCOUNT")
	}
	b.options.Self.Number = at(candidates, 0)
	return nil
}
