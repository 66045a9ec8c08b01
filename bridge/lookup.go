package bridge

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/signalcli"
)

// lookupTimeout bounds a question to the daemon that there is a way to do without.
const lookupTimeout = 5 * time.Second

func (b *Bridge) askContacts(ctx context.Context, recipients ...string) ([]signalcli.Contact, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return b.daemon.Load().Contacts(ctx, recipients...)
}

// askGroups also takes the names of the groups that agents know.
func (b *Bridge) askGroups(ctx context.Context, a *account) ([]signalcli.Group, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	groups, err := b.daemon.Load().Groups(ctx)
	var news []channels.Chat
	joinedOrLeft := false
	for _, group := range groups {
		joinedOrLeft = a.dir.SetMember(group.ID, group.IsMember) || joinedOrLeft
		if a.dir.Known(group.ID) {
			news = append(news, channels.Chat{ID: group.ID, Name: group.Name})
		}
	}
	b.learn(a, news...)
	if joinedOrLeft {
		b.chatsChanged.notify()
	}
	return groups, err
}

// keepResolved looks up the listed numbers and groups until that works, and again
// for each new account. It calls tried after every attempt at the numbers.
func (b *Bridge) keepResolved(ctx context.Context, tried func()) {
	defer tried()
	for failures := 1; ctx.Err() == nil; failures++ {
		a := b.account()
		err := b.resolveListed(ctx, a)
		tried()
		if policy := b.options.Policy; err == nil && len(policy.OpenGroups)+len(policy.OnlyGroups) > 0 {
			_, err = b.askGroups(ctx, a)
		}
		if err != nil {
			if ctx.Err() == nil {
				b.check("looking up the listed numbers and groups", err)
			}
			pause(ctx, backOff(failures, 200*time.Millisecond, 30*time.Second))
			continue
		}
		select {
		case <-a.replaced:
		case <-ctx.Done():
		}
	}
}

// resolveListed learns who owns the numbers in the settings, the account's own too.
func (b *Bridge) resolveListed(ctx context.Context, a *account) error {
	self := a.dir.Self()
	if self.Number == "" && self.UUID != "" {
		found, err := b.askContacts(ctx, string(self.UUID))
		b.check("looking up SIGNAL_SELF_UUID", err)
		b.checkSetUUID(at(found, 0).Person)
	}
	var numbers []string
	for _, person := range slices.Concat(b.options.Policy.Users, b.options.Policy.Owners, []channels.Person{self}) {
		if person.Number != "" && !slices.Contains(numbers, person.Number) {
			numbers = append(numbers, person.Number)
		}
	}
	if len(numbers) > 0 {
		found, err := b.askContacts(ctx, numbers...)
		if err != nil {
			return err
		}
		b.meet(a, a.contacts.put(numbers, found))
	}
	a.dir.MarkResolved()
	b.chatsChanged.notify()
	return nil
}

// meet stores people whom the settings name or who are heard.
func (b *Bridge) meet(a *account, found []signalcli.Contact) {
	var news []channels.Chat
	for _, contact := range found {
		if contact.Number != "" && contact.Number == a.dir.Self().Number {
			b.check("storing the account's UUID", b.identify(contact.Person))
		}
		if a.dir.Chat(channels.Direct(contact.UUID)).Name != "" {
			contact.Name = "" // envelopes and the names file know better
		}
		news = append(news, about(contact.Person))
	}
	b.learn(a, news...)
}

// unnamed lists what the daemon should be asked before m is written out: chats
// and people without a name, and the account's number while its UUID is unknown.
func (a *account) unnamed(m channels.Message) (wanted []string) {
	want := func(chat channels.ID, as string) {
		if as != "" && a.dir.Chat(chat).Name == "" && a.asked.due(as) && !slices.Contains(wanted, as) {
			wanted = append(wanted, as)
		}
	}
	people, mentions := []channels.UUID{m.Author, m.Target.Author}, m.Body.Mentions
	if m.Quote != nil {
		people, mentions = append(people, m.Quote.Author), slices.Concat(mentions, m.Quote.Body.Mentions)
	}
	for _, mention := range mentions {
		people = append(people, channels.UUID(mention.UUID))
	}
	self := a.dir.Self()
	if self.UUID == "" && (m.Quote != nil || m.Target.Author != "" || len(m.Body.Mentions) > 0) {
		want("", self.Number)
	}
	for _, person := range people {
		// A direct message must not be a way to look up names in the address book.
		if m.Channel.IsGroup() || person == m.Author || person == self.UUID {
			want(channels.Direct(person), string(person))
		}
	}
	if m.Channel.IsGroup() {
		want(m.Channel, string(m.Channel))
	}
	return wanted
}

// introduce asks the daemon for the names that m lacks. Without them it is still readable.
func (b *Bridge) introduce(ctx context.Context, a *account, m channels.Message) {
	wanted := a.unnamed(m)
	defer func(all []string) {
		for _, name := range all {
			a.asked.allow(name)
		}
	}(slices.Clone(wanted))
	if i := slices.Index(wanted, string(m.Channel)); i >= 0 {
		wanted = slices.Delete(wanted, i, i+1)
		_, err := b.askGroups(ctx, a)
		b.check("looking up a group's name", err)
	}
	if len(wanted) == 0 {
		return
	}
	found, err := b.cachedContacts(ctx, a, wanted...)
	b.check("looking up names", err)
	b.meet(a, slices.DeleteFunc(found, func(contact signalcli.Contact) bool {
		if contact.Is(a.dir.Self()) || a.dir.Hears(m.Channel, contact.Person, contact.Person) == contacts.Heard {
			return false
		}
		// Others in a group are named, but never stored.
		a.dir.Learn(channels.Chat{ID: channels.Direct(contact.UUID), Name: contact.Name})
		return true
	}))
}

// learnOwnUUID asks the daemon, if only the account's number is known. The
// agent's messages have no author until then.
func (b *Bridge) learnOwnUUID(ctx context.Context, a *account) {
	if self := a.dir.Self(); self.UUID == "" && self.Number != "" {
		found, err := b.askContacts(ctx, self.Number)
		b.check("looking up the account's UUID", err)
		b.meet(a, found)
	}
}

// withNames fills in people's names, from the daemon where the directory has none.
func (b *Bridge) withNames(ctx context.Context, a *account, people []channels.Person) []channels.Person {
	people = slices.Clone(people)
	var unnamed []string
	for i, person := range people {
		if people[i].Name = a.dir.Chat(channels.Direct(person.UUID)).Name; people[i].Name == "" && person.UUID != "" {
			unnamed = append(unnamed, string(person.UUID))
		}
	}
	if len(unnamed) > 0 {
		found, _ := b.cachedContacts(ctx, a, unnamed...)
		for _, contact := range found {
			if i := slices.IndexFunc(people, contact.Is); i >= 0 {
				people[i].Name = contact.Name
			}
		}
	}
	return people
}
