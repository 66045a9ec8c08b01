package access

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"signal-mcpl/channels"
)

// A NamedChat is a chat or a person that an agent may refer to by name.
type NamedChat struct {
	ID channels.ID
	// Name is as the agent reads it.
	Name string
	// MaySendByName is set if the operator listed the chat, or saved the contact under this name.
	// Any other name was chosen by whoever bears it.
	MaySendByName bool
}

// NamedChats lists the admitted people and groups. If the daemon can't be asked, it has
// those in the log, and none counts as saved.
func (v View) NamedChats(ctx context.Context) []NamedChat {
	v.ResolveListedOnce(ctx)
	v.Sync()
	chats := map[channels.ID]NamedChat{}
	add := func(id channels.ID, name string, saved bool) {
		if v.scope.Chats.Match(id) {
			chats[id] = NamedChat{id, name, saved || v.isListed(id)}
		}
	}
	addPerson := func(p channels.Person) {
		if id := channels.Direct(p.UUID); p.UUID != "" && (v.HearsIn(id, p) || v.IsOwnersChat(id)) {
			add(id, v.ShownPerson(p).Name, false)
		}
	}
	groups, _ := v.FetchGroups(ctx) // the log's will do
	for _, group := range groups {
		if group.IsMember && v.Admits(group.ID) {
			add(group.ID, channels.DisplayName(group.ID, group.Name, false), false)
		}
	}
	for _, chat := range v.Chats() {
		add(chat.ID, chat.Name, false)
	}
	for _, listed := range v.rules.policy.People() {
		addPerson(v.Dir.Complete(listed))
	}
	addressBook, _ := v.FetchContacts(ctx) // as above
	for _, contact := range addressBook {
		addPerson(contact.Person)
		if chat, admitted := chats[channels.Direct(contact.UUID)]; admitted && contact.Saved {
			add(chat.ID, channels.DisplayName(chat.ID, contact.Name, false), true)
		}
	}
	return slices.SortedFunc(maps.Values(chats), byID)
}

func (v View) isListed(chat channels.ID) bool {
	if chat.IsGroup() {
		return v.IsGroupListed(chat)
	}
	person := v.Dir.Complete(channels.Person{UUID: chat.Person()})
	return slices.ContainsFunc(v.rules.policy.People(), person.Is)
}

// NamedSpeakers lists the people who have been heard in the admitted chats.
func (v View) NamedSpeakers() []NamedChat {
	v.Sync()
	people := map[channels.UUID]NamedChat{}
	for _, chat := range v.ChatIDs() {
		for _, speaker := range v.Dir.Chat(chat).Speakers {
			if id := channels.Direct(speaker); v.HearsIn(chat, channels.Person{UUID: speaker}) {
				people[speaker] = NamedChat{ID: id, Name: v.Dir.Name(id)}
			}
		}
	}
	return slices.SortedFunc(maps.Values(people), byID)
}

func byID(a, b NamedChat) int { return cmp.Compare(a.ID, b.ID) }

// MatchName returns the chats that have a name or, if none does, those whose name has all
// its words. Letter case, accents and punctuation don't count. A namesake is picked by the
// start of their id in brackets, as messages show it. A channel's label fits chats of its kind.
func MatchName(chats []NamedChat, name string) []NamedChat {
	if bare, group, isLabel := channels.CutLabel(name); isLabel {
		name, chats = bare, slices.DeleteFunc(slices.Clone(chats), func(chat NamedChat) bool { return chat.ID.IsGroup() != group })
	}
	name, piece, _ := strings.Cut(name, "[")
	piece = strings.Trim(piece, "] ")
	return bestFits(name, chats, func(chat NamedChat) []string {
		if !strings.HasPrefix(cmp.Or(chat.ID.Group(), string(chat.ID.Person())), piece) {
			return nil
		}
		theirs, _, _ := strings.Cut(chat.Name, "[")
		return []string{theirs}
	})
}

// bestFits returns the items that go by a name or, if none does, those with a name that has all its words.
func bestFits[T any](name string, items []T, namesOf func(T) []string) []T {
	key, words := searchKey(name), searchKeys(name)
	isName := func(theirs string) bool { return searchKey(theirs) == key }
	hasWords := func(theirs string) bool { return containsAll(searchKeys(theirs), words) }
	var whole, partial []T
	for _, item := range items {
		switch names := namesOf(item); {
		case key == "":
		case slices.ContainsFunc(names, isName):
			whole = append(whole, item)
		case slices.ContainsFunc(names, hasWords):
			partial = append(partial, item)
		}
	}
	if whole == nil {
		return partial
	}
	return whole
}

func searchKeys(name string) (keys []string) {
	for word := range strings.FieldsSeq(name) {
		if key := searchKey(word); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func containsAll(have, want []string) bool {
	return !slices.ContainsFunc(want, func(word string) bool { return !slices.Contains(have, word) })
}
