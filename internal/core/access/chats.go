package access

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/script"
	"signal-mcpl/internal/core/signalcli"
)

// ChatIDs lists the ids of [View.Chats].
func (v View) ChatIDs() []channels.ID {
	return slices.DeleteFunc(v.Dir.Chats(), func(id channels.ID) bool { return !v.Admits(id) })
}

// Chats lists the admitted chats that have had a message or are in the contacts
// file, and the policy's groups that the account is in.
func (v View) Chats() []channels.Chat {
	var chats []channels.Chat
	for _, id := range v.ChatIDs() {
		chats = append(chats, v.ShownChat(id))
	}
	return chats
}

// Chat returns one of [View.Chats], or an owner's.
func (v View) Chat(id channels.ID) (channels.Chat, bool) {
	if (!v.Dir.Known(id) || !v.Admits(id)) && !v.IsOwnersChat(id) {
		return channels.Chat{}, false
	}
	return v.ShownChat(id), true
}

// People lists, by name, the people whose direct chat is admitted: those who
// have had one, and those in the daemon's address book. A query keeps those whose
// name, number or UUID holds it. If the daemon can't be asked, it returns the
// first kind with the error.
func (v View) People(ctx context.Context, query string) ([]channels.Person, error) {
	people := map[channels.UUID]channels.Person{}
	add := func(p channels.Person) {
		if chat := channels.Direct(p.UUID); p.UUID != "" && v.scope.Chats.Match(chat) && v.HearsIn(chat, p) {
			people[p.UUID] = v.ShownPerson(p)
		}
	}
	for _, id := range v.Dir.Chats() {
		add(channels.Person{UUID: id.Person()})
	}
	for _, listed := range v.rules.policy.Users {
		add(v.Dir.Complete(listed))
	}
	addressBook, err := v.FetchContacts(ctx)
	for _, contact := range addressBook {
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
func (v View) Groups(ctx context.Context) ([]Group, error) {
	found, err := v.FetchGroups(ctx)
	if err != nil {
		for _, id := range slices.DeleteFunc(v.Dir.Chats(), func(id channels.ID) bool { return !id.IsGroup() }) {
			found = append(found, signalcli.Group{ID: id, IsMember: true})
		}
	}
	var groups []Group
	for _, f := range found {
		invited := slices.ContainsFunc(f.Invited, v.Dir.Self().Is)
		if !v.Admits(f.ID) || (!f.IsMember && !invited) {
			continue
		}
		group := Group{ID: f.ID, Name: channels.DisplayName(f.ID, f.Name, false), Invited: invited}
		if v.Dir.Known(f.ID) {
			group.Name = v.Dir.Name(f.ID)
		}
		group.Members, group.PendingMembers = v.listMembers(ctx, f.Members), v.listMembers(ctx, f.Invited)
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(channels.NameKey(a.Name), channels.NameKey(b.Name)), cmp.Compare(a.ID, b.ID))
	})
	return groups, err
}

// listMembers returns people by name, without their numbers. Somebody who was
// invited by number has nothing else, and keeps it if they may be written to.
func (v View) listMembers(ctx context.Context, people []channels.Person) (members []channels.Person) {
	for _, person := range v.WithNames(ctx, people) {
		member := channels.Person{Name: "(invited by number)"}
		if person.UUID != "" {
			member = channels.Person{UUID: person.UUID, Name: v.ShownPerson(person).Name}
		} else if v.Dir.Trusts("", person) {
			member.Number = person.Number
		}
		members = append(members, member)
	}
	slices.SortFunc(members, byName)
	return members
}
