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
	// WatchGroups have [ModeWatch], and ActiveGroups [ModeActive]. The first wins.
	WatchGroups, ActiveGroups []channels.ID
	// SharedAccount says that the account is a person's own. Their phone then counts as listed.
	SharedAccount bool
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

// Names reports whether a group is one of [Policy.Groups].
func (p Policy) Names(group channels.ID) bool {
	return slices.Contains(p.OpenGroups, group) || slices.Contains(p.OnlyGroups, group) ||
		slices.Contains(p.WatchGroups, group) || slices.Contains(p.ActiveGroups, group)
}

// Groups returns the groups of all the policy's lists.
func (p Policy) Groups() []channels.ID {
	return slices.Concat(p.OpenGroups, p.OnlyGroups, p.WatchGroups, p.ActiveGroups)
}

// People returns the people of all the policy's lists. Somebody who is on two comes twice.
func (p Policy) People() []channels.Person { return slices.Concat(p.Owners, p.Users) }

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
	// These come from a stored mode.
	GroupOff      Verdict = "the group is off"
	PersonOff     Verdict = "the person is off"
	PersonWatched Verdict = "the person is only watched"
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
	mode, source := d.groupMode(chat)
	switch {
	case d.excludes(chat):
		return Excluded
	case mode == ModeOff && chat.IsGroup():
		return GroupOff
	case d.overrideOf(author).Mode == ModeOff:
		return PersonOff
	case d.complete(author).Is(d.self) && (chat.IsGroup() || !d.complete(peer).Is(d.self)):
		return d.hearsOwnPhone(chat, peer)
	case !chat.IsGroup():
		return d.hearsDirect(author)
	case mode == ModeWatch || mode == ModeActive || source == SourceOpen:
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
		return d.hearsDirect(peer)
	case d.admits(chat):
		return Heard
	}
	return Unlisted
}

// hearsDirect decides on a person in their direct chat.
func (d *Directory) hearsDirect(person channels.Person) Verdict {
	if verdict := d.hearsPerson(person); verdict != PersonWatched && !d.isGuest(person) {
		return verdict
	}
	return Heard
}

// hearsPerson decides whether a person is on. Only the policy's list says whether
// everybody is, so no stored mode changes that.
func (d *Directory) hearsPerson(person channels.Person) Verdict {
	person = d.complete(person)
	switch mode := d.overrideOf(person).Mode; {
	case mode == ModeOff:
		return PersonOff
	case mode == ModeWatch:
		return PersonWatched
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
	switch mode := d.overrides[chat].Mode; {
	case d.excludes(chat) || mode == ModeOff:
		return false
	case !chat.IsGroup():
		return d.hearsDirect(channels.Person{UUID: chat.Person()}) == Heard
	case mode != ModeDefault || len(d.policy.Users) == 0 || d.trustsGroup(chat):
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
	// By the people who may be listed, since a group can have a thousand speakers.
	hasSpoken := func(person channels.Person) bool {
		person = d.complete(person)
		return d.speakers[group].Has(person.UUID) && !d.isSelf(person.UUID) && d.lists(person) &&
			(!d.excludes(group) || slices.ContainsFunc(d.policy.Users, person.Is))
	}
	if d.policy.Names(group) || slices.ContainsFunc(d.policy.Users, hasSpoken) {
		return true
	}
	for address := range d.overrides {
		if hasSpoken(personAt(address)) {
			return true
		}
	}
	return false
}

func (d *Directory) excludes(chat channels.ID) bool {
	return len(d.policy.OnlyGroups) > 0 && !slices.Contains(d.policy.OnlyGroups, chat)
}

func (d *Directory) lists(person channels.Person) bool {
	person = d.complete(person)
	if mode := d.overrideOf(person).Mode; mode != ModeDefault {
		return mode.Writable()
	}
	return slices.ContainsFunc(d.policy.Users, person.Is) || (d.policy.SharedAccount && person.Is(d.self))
}
