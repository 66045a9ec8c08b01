package account

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
)

// FetchContacts asks the daemon about numbers and UUIDs or, given none, for its address book.
// It gives up after [LookupTimeout].
func (a *Account) FetchContacts(ctx context.Context, recipients ...string) ([]signalcli.Contact, error) {
	ctx, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	return a.Daemon().Contacts(ctx, recipients...)
}

// FetchGroups asks the daemon for the account's groups, and stores the names of those that agents know.
func (a *Account) FetchGroups(ctx context.Context) ([]signalcli.Group, error) {
	ctx, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	groups, err := a.Daemon().Groups(ctx)
	var update []channels.Chat
	joinedOrLeft := false
	for _, group := range groups {
		joinedOrLeft = a.Dir.SetMember(group.ID, group.IsMember) || joinedOrLeft
		if a.Dir.Known(group.ID) {
			update = append(update, channels.Chat{ID: group.ID, Name: group.Name})
		}
	}
	a.StoreChats(update...)
	if joinedOrLeft {
		a.manager.chatsChanged.Notify()
	}
	return groups, err
}

// FetchGroup returns a group as the daemon has it. If the daemon doesn't answer
// or list it, it reports false, and returns what envelopes have said.
func (a *Account) FetchGroup(ctx context.Context, id channels.ID) (group signalcli.Group, found bool) {
	groups, _ := a.FetchGroups(ctx)
	if i := slices.IndexFunc(groups, func(g signalcli.Group) bool { return g.ID == id }); i >= 0 {
		return groups[i], true
	}
	chat := a.Dir.Chat(id)
	group = signalcli.Group{ID: id, Name: chat.Name}
	for _, speaker := range chat.Speakers {
		group.Members = append(group.Members, channels.Person{UUID: speaker})
	}
	return group, false
}

// KeepResolved looks up the listed numbers and groups until that works, and again
// for each new account, until ctx ends. It calls tried after every attempt at the numbers.
func (m *Manager) KeepResolved(ctx context.Context, tried func()) {
	defer tried()
	for failures := 1; ctx.Err() == nil; failures++ {
		a := m.Current()
		err := a.ResolveListed(ctx)
		tried()
		if err == nil && len(m.options.Policy.Groups()) > 0 {
			_, err = a.FetchGroups(ctx)
		}
		if err != nil {
			if ctx.Err() == nil {
				m.logger.LogIfError("looking up the listed numbers and groups", err)
			}
			async.Sleep(ctx, async.Backoff(failures, 200*time.Millisecond, 30*time.Second))
			continue
		}
		async.Wait(ctx, a.replaced)
	}
}

// ResolveListed learns who owns the numbers in the settings, the account's own too.
// It fails if the daemon can't be asked.
func (a *Account) ResolveListed(ctx context.Context) error {
	self := a.Dir.Self()
	if self.Number == "" && self.UUID != "" {
		found, err := a.FetchContacts(ctx, string(self.UUID))
		a.logger.LogIfError("looking up SIGNAL_SELF_UUID", err)
		if len(found) > 0 {
			a.manager.CheckSelfUUID(found[0].Person)
		}
	}
	var numbers []string
	for _, person := range append(a.manager.options.Policy.People(), self) {
		if person.Number != "" && !slices.Contains(numbers, person.Number) {
			numbers = append(numbers, person.Number)
		}
	}
	if len(numbers) > 0 {
		found, err := a.FetchContacts(ctx, numbers...)
		if err != nil {
			return err
		}
		a.StoreContacts(a.cache.put(numbers, found))
	}
	a.Dir.MarkResolved()
	a.manager.chatsChanged.Notify()
	return nil
}

// ResolveListedOnce is [Account.ResolveListed] for a process that may not be receiving.
func (a *Account) ResolveListedOnce(ctx context.Context) {
	if !a.Dir.Resolved() {
		a.logger.LogIfError("looking up the listed numbers", a.ResolveListed(ctx))
	}
}
