package signalsim

import (
	"cmp"
	"slices"
)

// Person is a Signal user.
type Person struct {
	UUID         string
	Number       string
	NumberHidden bool // the number finds the person, but envelopes and lists don't show it
	Username     string
	UsernameLink string // https://signal.me/#eu/…, which stands for the username
	Name         string // the profile name
	SavedName    string // the name in the account's address book
	Unregistered bool
	Blocked      bool // shows in listContacts; the simulator still hands their messages over
	Stranger     bool // not a contact, so listContacts needs allRecipients
	ExpiresIn    int  // the direct chat's disappearing timer, in seconds

	// Unresolved is somebody whose number the daemon has not tied to their UUID, and who is no contact. Their envelopes have
	// no number, and their number has no UUID. A lookup ties the two once the account holds their profile key, which a
	// message or a shared group brings. After a number's first lookup, only getUserStatus makes another. Once the
	// account has written to them, their next envelope ties the two as well, unless they hide the number.
	Unresolved     bool
	NoProfileKey   bool // never shares their profile: if Unresolved they stay so, and a group can only invite them
	Undiscoverable bool // a lookup of the number finds nobody: if Unresolved they stay so
}

// Group is a Signal group. Its people are named by UUID.
type Group struct {
	ID             string
	Name           string
	Description    string
	Revision       int
	Members        []string
	Admins         []string
	Pending        []string // invited, and yet to accept
	Requesting     []string // came by the link, and yet to be approved
	Banned         []string
	InviteLink     string
	NeedsApproval  bool // joining by the link needs an admin's approval
	OnlyAdminsSend bool
	OnlyAdminsAdd  bool
	OnlyAdminsEdit bool
	Unknown        bool // the daemon hasn't heard of it: only joinGroup finds it
	EmptyResults   bool // a send to it succeeds with no results, and reaches nobody
	ExpiresIn      int  // the disappearing timer, in seconds
}

const (
	accountUUID = "5e1f0000-7a3c-4d21-9b10-000000000100"
	senderAUUID = "a11ce000-1b2c-4d3e-8f40-000000000101"
	senderBUUID = "b0b00000-2c3d-4e4f-9a51-000000000102"
	senderCUUID = "c0ffee00-3d4e-4f50-ab62-000000000103"
)

// The ready-made cast, as in testdata/envelopes.jsonl.
var (
	Account = Person{UUID: accountUUID, Number: "+12025550100", Name: "Owner"}
	SenderA = Person{UUID: senderAUUID, Number: "+12025550101", Name: "Sender A"}
	SenderB = Person{UUID: senderBUUID, Number: "+12025550102", Name: "Sender B"}
	SenderC = Person{UUID: senderCUUID, Number: "+12025550103", Name: "Sender C", NumberHidden: true, Username: "sender_c.03"}

	GroupOne = Group{
		ID: "TgdAhWK+24tgzgXB3s/jrRa3IjCWfeAfZAt+Rym0n84=", Name: "Group One", Revision: 7,
		Members: []string{accountUUID, senderAUUID, senderBUUID, senderCUUID}, Admins: []string{senderAUUID},
	}
	GroupTwo = Group{
		ID: "umiavZPJxqfQi1tcBN0n9taXVevpqH+5aec9/BFmDjg=", Name: "Group Two", Revision: 1,
		Members: []string{accountUUID, senderAUUID}, Admins: []string{accountUUID, senderAUUID},
	}
)

// SetPerson adds a person, or replaces the one with that UUID. It emits nothing.
func (d *Daemon) SetPerson(person Person) { d.update(func() { d.setPerson(person) }) }

// SetGroup adds a group, or replaces the one with that id. It emits nothing: see [Message.GroupUpdate].
func (d *Daemon) SetGroup(group Group) {
	group = group.clone()
	d.update(func() {
		if known := d.byID[group.ID]; known != nil {
			*known = group
		} else {
			d.addGroup(&group)
		}
	})
}

// Groups returns the groups as they are now.
func (d *Daemon) Groups() []Group {
	return locked(d, func() []Group { return mapped(d.groups, (*Group).clone) })
}

// RemoveAccount is Signal rejecting a login on a multi-account daemon: the account disappears, and streams stay up.
func (d *Daemon) RemoveAccount(owner Person) {
	d.update(func() {
		d.accounts = slices.DeleteFunc(d.accounts, func(a *account) bool { return a.UUID == owner.UUID })
	})
}

func (d *Daemon) setPerson(person Person) {
	if known := d.byUUID[person.UUID]; known != nil {
		*known = person
	} else {
		d.addIfUnknown(person)
	}
}

// addIfUnknown adds a person who is not known yet.
func (d *Daemon) addIfUnknown(person Person) {
	if d.byUUID[person.UUID] == nil && person.UUID != "" {
		d.byUUID[person.UUID] = new(person)
		d.people = append(d.people, d.byUUID[person.UUID])
	}
}

func (d *Daemon) addGroup(group *Group) {
	d.byID[group.ID] = group
	d.groups = append(d.groups, group)
}

// person returns what is known of a UUID, which may be nothing more.
func (d *Daemon) person(uuid string) Person {
	if known := d.byUUID[uuid]; known != nil {
		return *known
	}
	return Person{UUID: uuid, Unregistered: true}
}

// findPerson returns the first person who matches, or else nobody.
func (d *Daemon) findPerson(nobody Person, match func(*Person) bool) Person {
	if i := slices.IndexFunc(d.people, match); i >= 0 {
		return *d.people[i]
	}
	return nobody
}

func (p Person) visibleNumber() string {
	if p.NumberHidden {
		return ""
	}
	return p.Number
}

// identifier is the number if known, otherwise the UUID.
func (p Person) identifier() string { return cmp.Or(p.visibleNumber(), p.UUID) }

func (g Group) clone() Group {
	for _, list := range []*[]string{&g.Members, &g.Admins, &g.Pending, &g.Requesting, &g.Banned} {
		*list = slices.Clone(*list)
	}
	return g
}
