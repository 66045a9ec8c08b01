package contacts

import (
	"slices"

	"signal-mcpl/channels"
)

// A Policy says who is heard and who may be written to. The zero Policy hears
// everybody but the account's own phone, and writes to anyone.
type Policy struct {
	// Users, when not empty, are the only people heard, in groups too.
	Users []channels.Person
	// OpenGroups are groups in which every member is heard.
	OpenGroups []channels.ID
	// OnlyGroups, when not empty, are the only chats heard.
	OnlyGroups []channels.ID
	// Sending says who may be written to.
	Sending SendPolicy
	// Owners may always be written to. Being one doesn't make a person heard.
	Owners []channels.Person
}

// Guards reports whether a send needs the listed numbers to be looked up first:
// there are owners, or the send policy is restrictive.
func (p Policy) Guards() bool {
	return len(p.Owners) > 0 || (p.Sending != "" && p.Sending != SendToAnyone)
}

// Names reports whether a group is one of OpenGroups or OnlyGroups.
func (p Policy) Names(group channels.ID) bool {
	return slices.Contains(p.OpenGroups, group) || slices.Contains(p.OnlyGroups, group)
}

// A Verdict says whether somebody is heard, or why not.
type Verdict string

// The verdicts of [Directory.Hears].
const (
	Heard Verdict = "heard"
	// Undecided is for somebody whose number is hidden, until the owners of
	// the listed numbers have been looked up.
	Undecided Verdict = "listed numbers not resolved yet"
	Unlisted  Verdict = "not in SIGNAL_DM_USERS"
	Excluded  Verdict = "chat not in SIGNAL_GROUP_WHITELIST"
	OwnPhone  Verdict = "own phone, not in SIGNAL_DM_USERS"
)

// MarkResolved records that the listed numbers have been looked up and their
// owners learned, so that nobody is [Undecided] any more.
func (d *Directory) MarkResolved() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.resolved = true
}

// Resolved reports whether [Directory.MarkResolved] has been called.
func (d *Directory) Resolved() bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.resolved
}

// Hears decides on something that author said in a chat. For a direct chat,
// peer is its person.
func (d *Directory) Hears(chat channels.ID, author, peer channels.Person) Verdict {
	d.mu.RLock()
	defer d.mu.RUnlock()
	switch {
	case d.excludes(chat):
		return Excluded
	case d.complete(author).Is(d.self):
		return d.hearsOwnPhone(chat, peer)
	case slices.Contains(d.policy.OpenGroups, chat):
		return Heard
	}
	return d.hearsPerson(author)
}

// The phone never admits a chat by speaking in it: it is in all of its owner's.
func (d *Directory) hearsOwnPhone(chat channels.ID, peer channels.Person) Verdict {
	switch {
	case !d.lists(d.self):
		return OwnPhone
	case !chat.IsGroup():
		return d.hearsPerson(peer)
	case d.admits(chat):
		return Heard
	}
	return Unlisted
}

func (d *Directory) hearsPerson(person channels.Person) Verdict {
	switch person = d.complete(person); {
	case d.lists(person):
		return Heard
	case person.Is(d.self):
		return OwnPhone
	case len(d.policy.Users) == 0:
		return Heard
	case d.mayHaveListedNumber(person, d.policy.Users):
		return Undecided
	}
	return Unlisted
}

func (d *Directory) mayHaveListedNumber(person channels.Person, list []channels.Person) bool {
	hasNumber := func(p channels.Person) bool { return p.Number != "" }
	return !d.resolved && slices.ContainsFunc(list, hasNumber) && !hasNumber(d.complete(person))
}

// Admits reports whether a chat may be shown to an agent.
func (d *Directory) Admits(chat channels.ID) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.admits(chat)
}

func (d *Directory) admits(chat channels.ID) bool {
	switch {
	case d.excludes(chat):
		return false
	case !chat.IsGroup():
		return d.hearsPerson(channels.Person{UUID: chat.Person()}) == Heard
	case len(d.policy.Users) == 0 || d.trustsGroup(chat):
		return true
	}
	// The contacts file holds a group because a heard person spoke in it. That
	// counts until the log knows better.
	_, inFile := d.inFile[chat]
	return inFile && !slices.ContainsFunc(d.chats[chat].Speakers, func(speaker channels.UUID) bool { return !d.isSelf(speaker) })
}

// trustsGroup reports whether the settings name a group, or a listed person has
// spoken in it.
func (d *Directory) trustsGroup(group channels.ID) bool {
	return d.policy.Names(group) ||
		slices.ContainsFunc(d.chats[group].Speakers, func(speaker channels.UUID) bool {
			return !d.isSelf(speaker) && d.lists(channels.Person{UUID: speaker})
		})
}

func (d *Directory) excludes(chat channels.ID) bool {
	return len(d.policy.OnlyGroups) > 0 && !slices.Contains(d.policy.OnlyGroups, chat)
}

func (d *Directory) lists(person channels.Person) bool {
	return slices.ContainsFunc(d.policy.Users, d.complete(person).Is)
}
