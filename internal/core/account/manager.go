// Package account knows who the Signal account is, and who is who: names,
// numbers and UUIDs, the lookups that find them, and their cache.
//
// A [Manager] holds the current [Account], and replaces it if the daemon turns
// out to be somebody else. So take the account anew for each operation, and use
// that one throughout.
package account

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// LookupTimeout bounds a question to the daemon that there is a way to do without.
const LookupTimeout = 5 * time.Second

// Options configure a [Manager].
type Options struct {
	// DaemonURL is the daemon's address, without a trailing slash.
	DaemonURL string
	// Dial connects to the daemon. Nil uses the system's network.
	Dial signalcli.DialFunc
	// Self is the account. What is left empty is learned from the daemon.
	Self   channels.Person
	Policy contacts.Policy
	// ContactsFile may be nil.
	ContactsFile *contacts.File
	// UseOnlyAccount takes the one account that the log has seen behind the daemon, if Self has no number.
	UseOnlyAccount bool
}

// A Manager keeps track of the daemon's account. It is safe for concurrent use.
type Manager struct {
	options Options
	logger  *logging.Logger

	daemon      atomic.Pointer[signalcli.Client]
	current     atomic.Pointer[Account]
	identifying sync.Mutex

	selfUUIDsNumber atomic.Pointer[string] // what the daemon has for options.Self.UUID, once known
	wrongSelfUUID   sync.Once

	chatsChanged async.Signal
	groupsStale  chan struct{}
	discovery    discovery
}

// Open finds the account's log. It doesn't contact the daemon, and fails if
// the log can't be read or, with UseOnlyAccount, doesn't tell which account is meant.
func Open(db *store.DB, options Options, logger *logging.Logger) (*Manager, error) {
	m := &Manager{options: options, logger: logger, groupsStale: make(chan struct{}, 1)}
	if options.UseOnlyAccount {
		if err := m.assumeOnlyAccount(db); err != nil {
			return nil, err
		}
	}
	number := m.options.Self.Number
	log, err := db.Account(options.DaemonURL, number)
	if err != nil {
		return nil, err
	}
	m.daemon.Store(signalcli.NewWithDial(options.DaemonURL, number, options.Dial))
	m.current.Store(m.newAccount(log))
	return m, nil
}

// assumeOnlyAccount lets a command in a shell work without the SIGNAL_ACCOUNT that a host's configuration has.
func (m *Manager) assumeOnlyAccount(db *store.DB) error {
	seen, err := db.Daemons()
	number, known := seen[m.DaemonID()]
	if err != nil || m.options.Self.Number != "" || number != "" {
		return err
	}
	var candidates []string
	elsewhere := false
	for name, number := range seen {
		elsewhere = elsewhere || number != ""
		if number != "" && m.daemonName(number) == name {
			candidates = append(candidates, number)
		}
	}
	switch {
	case len(candidates) == 1:
		m.options.Self.Number = candidates[0]
	case len(candidates) > 1:
		return errors.New("the log has several accounts of this daemon: choose one with SIGNAL_ACCOUNT")
	case elsewhere && !known:
		// An empty log would hide the history, and let a key send twice.
		return errors.New("the log has only accounts of other daemon addresses: " +
			"set SIGNAL_DAEMON_URL as the bridge has it, or name the account in SIGNAL_ACCOUNT")
	}
	return nil
}

// daemonName is what the log remembers the account under, until the daemon tells.
func (m *Manager) daemonName(number string) string {
	return store.DaemonName(m.options.DaemonURL, number)
}

// DaemonID identifies the daemon's address in the log.
func (m *Manager) DaemonID() string { return m.daemonName("") }

// Daemon returns a client whose calls name the account.
func (m *Manager) Daemon() *signalcli.Client { return m.daemon.Load() }

// Current returns the account, with its directory loaded.
func (m *Manager) Current() *Account {
	a := m.current.Load()
	a.loaded.Do(func() {
		a.inUse.Store(true)
		a.Sync()
	})
	return a
}

// Sync brings the directory up to date, unless nobody has needed it yet.
func (m *Manager) Sync() {
	if a := m.current.Load(); a.inUse.Load() {
		a.Sync()
	}
}

// Log returns the current account's log. Unlike [Manager.Current], it doesn't
// wait for thousands of chats to be read.
func (m *Manager) Log() *store.Log { return m.current.Load().Log }

// ChatsChanged returns a channel that is closed when the directory may next differ.
func (m *Manager) ChatsChanged() <-chan struct{} { return m.chatsChanged.Next() }
