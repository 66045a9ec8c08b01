package account

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/signalcli"
)

// Unnamed lists what the daemon should be asked before m is written out: chats
// and people without a name, and the account's number while its UUID is unknown.
func (a *Account) Unnamed(m channels.Message) (wanted []string) {
	want := func(chat channels.ID, as string) {
		if as != "" && a.Dir.Chat(chat).Name == "" && a.namesAsked.Due(as) && !slices.Contains(wanted, as) {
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
	self := a.Dir.Self()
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

// FetchNames asks the daemon for the names that m lacks, each at most once a
// minute. Only people for whom heard holds are stored; the others are named in memory.
func (a *Account) FetchNames(ctx context.Context, m channels.Message, heard func(channels.Person) bool) {
	wanted := a.Unnamed(m)
	for _, name := range wanted {
		defer a.namesAsked.Allow(name)
	}
	if i := slices.Index(wanted, string(m.Channel)); i >= 0 {
		wanted = slices.Delete(wanted, i, i+1)
		_, err := a.FetchGroups(ctx)
		a.logger.LogIfError("looking up a group's name", err)
	}
	if len(wanted) == 0 {
		return
	}
	found, err := a.Contacts(ctx, wanted...)
	a.logger.LogIfError("looking up names", err)
	a.StoreContacts(slices.DeleteFunc(found, func(contact signalcli.Contact) bool {
		if contact.Is(a.Dir.Self()) || heard(contact.Person) {
			return false
		}
		a.Dir.Learn(channels.Chat{ID: channels.Direct(contact.UUID), Name: contact.Name})
		return true
	}))
}

// WithNames fills in people's names, from the daemon where the directory has none.
func (a *Account) WithNames(ctx context.Context, people []channels.Person) []channels.Person {
	people = slices.Clone(people)
	var unnamed []string
	for i, person := range people {
		if people[i].Name = a.Dir.Chat(channels.Direct(person.UUID)).Name; people[i].Name == "" && person.UUID != "" {
			unnamed = append(unnamed, string(person.UUID))
		}
	}
	found, _ := a.Contacts(ctx, unnamed...) // without a name, the id is shown
	names := make(map[channels.UUID]string, len(found))
	for _, contact := range found {
		names[contact.UUID] = contact.Name
	}
	for i, person := range people {
		people[i].Name = cmp.Or(person.Name, names[person.UUID])
	}
	return people
}

// ShownPerson returns a person with their name as an agent reads it.
func (a *Account) ShownPerson(p channels.Person) channels.Person {
	chat := channels.Direct(p.UUID)
	if a.Dir.Chat(chat).Name != "" {
		p.Name = a.Dir.Name(chat)
	} else {
		p.Name = channels.DisplayName(chat, p.Name, false)
	}
	return a.Dir.Complete(p)
}

// ShownChat returns a chat with its name as an agent reads it.
func (a *Account) ShownChat(id channels.ID) channels.Chat {
	return channels.Chat{ID: id, Name: a.Dir.Name(id), Number: a.Dir.Chat(id).Number}
}

// PeopleNamed returns whom a UUID, a number, a name or "me" means. It is nil only for a blank text.
func (a *Account) PeopleNamed(text string) []channels.UUID {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "":
		return nil
	case "me", "you":
		return []channels.UUID{a.Dir.Self().UUID}
	}
	if person, err := contacts.ParsePerson(text); err == nil {
		return []channels.UUID{cmp.Or(a.Dir.Complete(person).UUID, "nobody")}
	}
	// A namesake is shown with the start of their UUID in brackets.
	name, piece, _ := strings.Cut(strings.ToLower(text), "[")
	return slices.DeleteFunc(append([]channels.UUID{}, a.Dir.Named(name)...), func(person channels.UUID) bool {
		return !strings.HasPrefix(string(person), strings.Trim(piece, "] "))
	})
}
