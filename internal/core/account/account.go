package account

import (
	"sync"
	"sync/atomic"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// An Account is the log and the directory of whoever the daemon is. It is safe
// for concurrent use.
type Account struct {
	Log *store.Log
	Dir *contacts.Directory

	manager    *Manager
	logger     *logging.Logger
	replaced   chan struct{}
	cache      contactCache
	namesAsked async.Throttle

	loaded   sync.Once
	inUse    atomic.Bool
	syncing  sync.Mutex
	revision int64

	writingFile sync.Mutex
	inFile      map[channels.ID]string // as last written to the contacts file
}

func (m *Manager) newAccount(log *store.Log) *Account {
	inFile := map[channels.ID]string{}
	if file := m.options.ContactsFile; file != nil {
		inFile = file.Names()
	}
	return &Account{
		Log: log, Dir: contacts.NewDirectory(m.options.Policy, inFile),
		manager: m, logger: m.logger, inFile: inFile, replaced: make(chan struct{}),
	}
}

// Replaced returns a channel that is closed once another account is the current one.
func (a *Account) Replaced() <-chan struct{} { return a.replaced }

// Daemon returns a client whose calls name the current account.
func (a *Account) Daemon() *signalcli.Client { return a.manager.Daemon() }

// Sync brings the directory up to what all processes have stored.
func (a *Account) Sync() {
	a.syncing.Lock()
	defer a.syncing.Unlock()
	for more := true; more; {
		changes, err := a.Log.ChatsSince(a.revision)
		if a.logger.LogIfError("reading names from the log", err) {
			return
		}
		a.apply(changes)
		more = changes.More
	}
}

func (a *Account) apply(changes store.Changes) {
	self := a.manager.withSelfUUID(changes.Self)
	changed := len(changes.Chats)+len(changes.Overrides) > 0 || self != a.Dir.Self()
	a.Dir.SetSelf(self)
	for _, chat := range changes.Chats {
		if _, known := (channels.Chat{}).Merge(chat); known {
			a.Dir.Restore(chat)
		} else {
			a.Dir.Forget(chat.ID)
		}
	}
	// In the order of their revisions, so that what moves from a number to its chat is never missing.
	for _, o := range changes.Overrides {
		a.Dir.SetOverride(o.Address, contacts.Override{Mode: contacts.Mode(o.Mode), MutedUntil: o.MutedUntil, GuestUntil: o.GuestUntil})
		if o.Address.IsGroup() && o.Mode != "" {
			a.manager.MarkGroupsStale() // it is listed if the account is in it
		}
	}
	a.revision = changes.Revision
	if changed {
		a.manager.chatsChanged.Notify()
	}
}

// ChatsStored is for a caller who has committed updates to chats by itself.
func (a *Account) ChatsStored() {
	a.Sync()
	a.manager.chatsChanged.Notify()
}

// StoreChats adds chats' updates to the directory and the log.
func (a *Account) StoreChats(update ...channels.Chat) {
	var batch store.Batch
	for _, chat := range update {
		if a.Dir.Learn(chat) {
			batch.Chats = append(batch.Chats, chat)
		}
	}
	if len(batch.Chats) > 0 && !a.logger.LogIfError("storing names", a.Log.Append(batch)) {
		a.ChatsStored()
	}
}

// StoreContacts stores people whom the settings name or who are heard.
func (a *Account) StoreContacts(found []signalcli.Contact) {
	var update []channels.Chat
	for _, contact := range found {
		if contact.Number != "" && contact.Number == a.Dir.Self().Number {
			a.logger.LogIfError("storing the account's UUID", a.manager.Identify(contact.Person))
		}
		if a.Dir.Chat(channels.Direct(contact.UUID)).Name != "" {
			contact.Name = "" // envelopes and the contacts file know better
		}
		update = append(update, DirectChat(contact.Person))
	}
	a.StoreChats(update...)
}

// DirectChat returns what a person's details say about the direct chat with them.
func DirectChat(person channels.Person) channels.Chat {
	return channels.Chat{ID: channels.Direct(person.UUID), Name: person.Name, Number: person.Number}
}
