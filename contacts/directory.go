package contacts

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"go.mau.fi/util/exmaps"

	"signal-mcpl/channels"
)

// A Directory holds what one account knows about people and groups, and decides
// who is heard. It is safe for concurrent use.
type Directory struct {
	policy Policy

	mu       sync.RWMutex
	self     channels.Person
	chats    map[channels.ID]channels.Chat
	byNumber map[string]channels.UUID
	byName   nameIndex
	// inFile holds the chats of the contacts file. Its name wins until Signal gives one.
	inFile   map[channels.ID]string
	joined   map[channels.ID]bool // the policy's groups that the account is in
	resolved bool
	// speakers indexes the speakers of each group.
	speakers  map[channels.ID]exmaps.Set[channels.UUID]
	overrides map[channels.ID]Override
}

// NewDirectory returns a directory that knows the chats of a contacts file, if any.
func NewDirectory(policy Policy, inFile map[channels.ID]string) *Directory {
	d := &Directory{
		policy:   policy,
		chats:    map[channels.ID]channels.Chat{},
		byNumber: map[string]channels.UUID{},
		byName:   nameIndex{chats: map[nameKey][]channels.ID{}, names: map[channels.ID]shownName{}},
		inFile:   maps.Clone(inFile),
		joined:   map[channels.ID]bool{},

		speakers:  map[channels.ID]exmaps.Set[channels.UUID]{},
		overrides: map[channels.ID]Override{},
	}
	for id, name := range inFile {
		d.put(channels.Chat{ID: id, Name: name})
	}
	return d
}

// Self returns the account itself, as far as it is known.
func (d *Directory) Self() channels.Person {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.self
}

// SetSelf records the account's own number and UUID.
func (d *Directory) SetSelf(self channels.Person) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.self = self
}

// Learn adds an update to a chat, and reports whether any of it was new.
func (d *Directory) Learn(update channels.Chat) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	var speakers []channels.UUID
	if update.ID.IsGroup() { // Merge would search and copy them all
		speakers, update.Speakers = update.Speakers, nil
	}
	chat, changed := d.chats[update.ID].Merge(update)
	if len(speakers) > 0 && d.speakers[chat.ID] == nil {
		d.speakers[chat.ID] = exmaps.Set[channels.UUID]{}
	}
	for _, speaker := range speakers {
		if d.speakers[chat.ID].Add(speaker) {
			chat.Speakers, changed = append(chat.Speakers, speaker), true
		}
	}
	if update.Name != "" && d.inFile[update.ID] != "" {
		d.inFile[update.ID], changed = "", true
	}
	if changed {
		d.put(chat)
	}
	return changed
}

// Restore replaces what is known about a chat with its stored state.
func (d *Directory) Restore(chat channels.Chat) {
	d.mu.Lock()
	defer d.mu.Unlock()
	chat.Name, chat.Speakers = cmp.Or(d.inFile[chat.ID], chat.Name), slices.Clip(chat.Speakers)
	if chat.ID.IsGroup() && !slices.Equal(chat.Speakers, d.chats[chat.ID].Speakers) {
		d.speakers[chat.ID] = exmaps.NewSetWithItems(chat.Speakers)
	}
	d.put(chat)
}

// Forget drops what is known about a chat.
func (d *Directory) Forget(id channels.ID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.inFile, id)
	delete(d.speakers, id)
	d.put(channels.Chat{ID: id})
}

func (d *Directory) put(chat channels.Chat) {
	old, person := d.chats[chat.ID], chat.ID.Person()
	d.byName.update(old, chat)
	if old.Number != chat.Number {
		delete(d.byNumber, old.Number)
	}
	if chat.Number != "" {
		// A number has one owner at a time.
		if owner, taken := d.byNumber[chat.Number]; taken && owner != person {
			former := d.chats[channels.Direct(owner)]
			former.Number = ""
			d.chats[former.ID] = former
		}
		d.byNumber[chat.Number] = person
	}
	d.chats[chat.ID] = chat
}

// Chat returns what is known about a chat.
func (d *Directory) Chat(id channels.ID) channels.Chat {
	d.mu.RLock()
	defer d.mu.RUnlock()
	chat := d.chats[id]
	chat.ID, chat.Speakers = id, slices.Clip(chat.Speakers)
	return chat
}

// SetMember records whether the account is in a group, and reports whether that
// was new. It counts only for the groups that the policy names, or that have a mode.
func (d *Directory) SetMember(group channels.ID, member bool) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if (!d.policy.Names(group) && d.overrides[group].Mode == ModeDefault) || d.joined[group] == member {
		return false
	}
	d.joined[group] = member
	d.chats[group], _ = d.chats[group].Merge(channels.Chat{ID: group})
	return true
}

// Known reports whether a chat is admitted, and has had a message, is in the
// contacts file, or is a group of the policy that the account is in.
func (d *Directory) Known(id channels.ID) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.known(id)
}

func (d *Directory) known(id channels.ID) bool {
	_, inFile := d.inFile[id]
	return (inFile || d.joined[id] || len(d.chats[id].Speakers) > 0) && d.admits(id)
}

// Chats lists the chats that are [Directory.Known], in order.
func (d *Directory) Chats() []channels.ID {
	d.mu.RLock()
	defer d.mu.RUnlock()
	var ids []channels.ID
	for id := range d.chats {
		if d.known(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Name returns a chat's name as an agent reads it, told apart from namesakes.
func (d *Directory) Name(id channels.ID) string {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.chats[id].Name == "" && d.isSelf(id.Person()) {
		return "me"
	}
	return d.byName.displayName(id)
}

// Named returns the people who go by a name, in any letter case.
func (d *Directory) Named(name string) []channels.UUID {
	d.mu.RLock()
	defer d.mu.RUnlock()
	var people []channels.UUID
	for _, id := range d.byName.chats[nameKey{name: channels.NameKey(name)}] {
		people = append(people, id.Person())
	}
	return people
}

// Complete fills in a person's UUID or number from the other, where known.
func (d *Directory) Complete(person channels.Person) channels.Person {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.complete(person)
}

func (d *Directory) complete(person channels.Person) channels.Person {
	if person.Is(d.self) {
		person.UUID, person.Number = cmp.Or(person.UUID, d.self.UUID), cmp.Or(person.Number, d.self.Number)
	}
	person.UUID = cmp.Or(person.UUID, d.byNumber[person.Number])
	person.Number = cmp.Or(person.Number, d.chats[channels.Direct(person.UUID)].Number)
	return person
}

func (d *Directory) isSelf(person channels.UUID) bool { return person != "" && person == d.self.UUID }
