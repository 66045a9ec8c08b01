package bridge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/script"
	"signal-mcpl/internal/signalcli"
)

// Contacts lists, by name, the people whose direct chat is admitted: those who
// have had one, and those in the daemon's address book. A query keeps those whose
// name, number or UUID holds it. If the daemon can't be asked, it returns the
// first kind with the error.
func (g *Agent) Contacts(ctx context.Context, query string) ([]channels.Person, error) {
	a := g.bridge.account()
	people := map[channels.UUID]channels.Person{}
	add := func(p channels.Person) {
		chat := channels.Direct(p.UUID)
		if p.UUID != "" && g.options.Scope.Chats.Match(chat) && a.dir.Hears(chat, p, p) == contacts.Heard {
			people[p.UUID] = a.introduced(p)
		}
	}
	for _, id := range a.dir.Chats() {
		add(channels.Person{UUID: id.Person()})
	}
	for _, listed := range g.bridge.options.Policy.Users {
		add(a.dir.Complete(listed))
	}
	book, err := g.bridge.askContacts(ctx)
	for _, contact := range book {
		add(contact.Person)
	}
	wanted := searchKey(query)
	maps.DeleteFunc(people, func(_ channels.UUID, p channels.Person) bool {
		// A few letters occur in most UUIDs.
		return !strings.Contains(searchKey(p.Name), wanted) && !strings.Contains(p.Number, wanted) &&
			(len(wanted) < 8 || !strings.Contains(searchKey(string(channels.Direct(p.UUID))), wanted))
	})
	return slices.SortedFunc(maps.Values(people), byName), err
}

// searchKey drops letter case, accents, spaces and punctuation.
func searchKey(s string) string { return channels.NameKey(script.Unaccented(s)) }

// introduced returns a person with their name as an agent reads it.
func (a *account) introduced(p channels.Person) channels.Person {
	chat := channels.Direct(p.UUID)
	if a.dir.Chat(chat).Name != "" {
		p.Name = a.dir.Name(chat)
	} else {
		p.Name = channels.DisplayName(chat, p.Name, false)
	}
	return a.dir.Complete(p)
}

func byName(a, b channels.Person) int {
	return cmp.Or(cmp.Compare(channels.NameKey(a.Name), channels.NameKey(b.Name)), cmp.Compare(a.UUID, b.UUID))
}

// A Group is an admitted group that the account is in, or is invited to.
type Group struct {
	ID      channels.ID
	Name    string
	Invited bool
	// Members have no numbers.
	Members []channels.Person
	// PendingMembers are invited, and have yet to accept.
	PendingMembers []channels.Person
}

// Groups lists the groups by name. If the daemon can't be asked, it returns
// those that have had a message, without members, and the error.
func (g *Agent) Groups(ctx context.Context) ([]Group, error) {
	b, a := g.bridge, g.bridge.account()
	found, err := b.askGroups(ctx, a)
	if err != nil {
		for _, id := range slices.DeleteFunc(a.dir.Chats(), func(id channels.ID) bool { return !id.IsGroup() }) {
			found = append(found, signalcli.Group{ID: id, IsMember: true})
		}
	}
	var groups []Group
	for _, f := range found {
		invited := slices.ContainsFunc(f.Invited, a.dir.Self().Is)
		if !g.admits(a, f.ID) || (!f.IsMember && !invited) {
			continue
		}
		group := Group{ID: f.ID, Name: channels.DisplayName(f.ID, f.Name, false), Invited: invited}
		if a.dir.Known(f.ID) {
			group.Name = a.dir.Name(f.ID)
		}
		group.Members, group.PendingMembers = b.listMembers(ctx, a, f.Members), b.listMembers(ctx, a, f.Invited)
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(channels.NameKey(a.Name), channels.NameKey(b.Name)), cmp.Compare(a.ID, b.ID))
	})
	return groups, err
}

// listMembers returns people by name, without their numbers. Somebody who was
// invited by number has nothing else, and keeps it if they may be written to.
func (b *Bridge) listMembers(ctx context.Context, a *account, people []channels.Person) (members []channels.Person) {
	for _, person := range b.withNames(ctx, a, people) {
		member := channels.Person{Name: "(invited by number)"}
		if person.UUID != "" {
			member = channels.Person{UUID: person.UUID, Name: a.introduced(person).Name}
		} else if a.dir.Trusts("", person) {
			member.Number = person.Number
		}
		members = append(members, member)
	}
	slices.SortFunc(members, byName)
	return members
}
