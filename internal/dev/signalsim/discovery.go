package signalsim

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// recipientState is what the daemon has learned of a person who is [Person.Unresolved]. Until they are resolved, it takes their
// number and their UUID for two people.
type recipientState struct {
	byNumber        bool // a lookup has found the number, so only getUserStatus looks again
	byUUID          bool // an envelope has come from them
	profileKey      bool
	writtenTo       bool // they hold the account's profile key, and so seal what they send
	resolved        bool
	invitedByNumber bool
}

// LookupFault is a way for contact discovery to fail.
type LookupFault int

// The lookup faults.
const (
	LookupsWork        LookupFault = iota
	LookupsUnreachable             // getUserStatus gives -3
	LookupsRateLimited             // getUserStatus gives -5
)

// FailLookups makes contact discovery fail until it is called with LookupsWork. Meanwhile listContacts leaves out a
// number that is new to the daemon, and a send takes it for unregistered.
func (d *Daemon) FailLookups(fault LookupFault) { d.update(func() { d.lookupFault = fault }) }

// Lookups counts the requests to contact discovery, failed ones too: one for each getUserStatus that names numbers,
// and one each time that another call names a number which the daemon has not found yet.
func (d *Daemon) Lookups() int { return locked(d, func() int { return d.lookups }) }

// ProfileFetches counts the profiles that listContacts was forced to fetch: one for each recipient that it found.
func (d *Daemon) ProfileFetches() int { return locked(d, func() int { return d.profileFetches }) }

// IsResolved reports whether the daemon knows that a person's number and UUID belong together.
func (d *Daemon) IsResolved(person Person) bool {
	return locked(d, func() bool { return !d.unresolved(d.person(person.UUID)) })
}

// PNI is the person's phone-number identity, which getUserStatus gives in place of a UUID that is withheld.
func (p Person) PNI() string {
	sum := sha256.Sum256([]byte(p.Number))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func (d *Daemon) recipientState(uuid string) *recipientState {
	if d.recipientStates[uuid] == nil {
		d.recipientStates[uuid] = &recipientState{}
	}
	return d.recipientStates[uuid]
}

func (d *Daemon) unresolved(p Person) bool { return p.Unresolved && !d.recipientState(p.UUID).resolved }

func (d *Daemon) hasProfileKey(p Person) bool {
	return !p.NoProfileKey && (!p.Unresolved || d.recipientState(p.UUID).profileKey || d.inGroup(p))
}

// inGroup reports whether a known group has the person as a member, and so holds their profile key.
func (d *Daemon) inGroup(p Person) bool {
	return slices.ContainsFunc(d.groups, func(g *Group) bool { return !g.Unknown && slices.Contains(g.Members, p.UUID) })
}

// seenByUUID is what the daemon shows of a person whom it has reached through their UUID. Once they are resolved, that
// includes a number which they hide.
func (d *Daemon) seenByUUID(p Person) Person {
	known := d.person(p.UUID)
	if known.Unresolved {
		p.NumberHidden = d.unresolved(known)
	}
	if !d.hasProfileKey(known) {
		p.Name = ""
	}
	return p
}

// seenByNumber is what the daemon shows of an untied person whom it has reached through their number.
func seenByNumber(p Person) Person { return Person{Number: p.Number, Stranger: true} }

// seen is what the daemon shows of a person whom this call has named.
func (c *call) seen(p Person) Person {
	if c.namedByNumber[p.UUID] && c.unresolved(p) {
		return seenByNumber(p)
	}
	return c.seenByUUID(p)
}

// recipients lists the daemon's own records, of which an untied person has none, one or two.
func (d *Daemon) recipients() (list []Person) {
	for _, p := range d.people {
		untied := d.unresolved(*p)
		if untied && d.recipientState(p.UUID).byNumber {
			list = append(list, seenByNumber(*p))
		}
		if !untied || d.recipientState(p.UUID).byUUID || d.inGroup(*p) {
			list = append(list, d.seenByUUID(*p))
		}
	}
	return list
}

// hearFrom notes what an envelope that the daemon has opened tells it about the sender.
func (d *Daemon) hearFrom(event Emitted) {
	if d.person(event.sender).Unresolved {
		known := d.recipientState(event.sender)
		known.byUUID, known.profileKey = true, known.profileKey || event.hasProfileKey
	}
}

// unseal resolves a sender whose envelope is sealed, since the certificate inside has their number unless they withhold it.
func (d *Daemon) unseal(sender string) {
	if p := d.person(sender); d.unresolved(p) && !p.NumberHidden && !p.Undiscoverable && !p.NoProfileKey {
		known := d.recipientState(sender)
		known.resolved, known.byNumber = known.writtenTo, known.byNumber || known.writtenTo
	}
}

// lookUp makes one request to contact discovery.
func (c *call) lookUp() LookupFault {
	c.lookups++
	if !c.online(c.self) {
		return LookupsUnreachable
	}
	return c.lookupFault
}

// discover takes in the answer for one person, and reports whether they were found. Their UUID comes with it only if
// the account holds their profile key.
func (d *Daemon) discover(p Person) bool {
	if p.Unregistered || p.Undiscoverable {
		return false
	}
	if p.Unresolved {
		known := d.recipientState(p.UUID)
		known.byNumber, known.resolved = true, known.resolved || d.hasProfileKey(p)
	}
	return true
}

// resolveNumber finds a number among the daemon's records, or else looks it up.
func (c *call) resolveNumber(text string) Person {
	person := c.ownerOf(text)
	isNew := person.UUID == "" || (person.Unresolved && !c.recipientState(person.UUID).byNumber)
	if isNew && (c.lookUp() != LookupsWork || !c.discover(person)) {
		return Person{Number: person.Number, Unregistered: true}
	}
	c.namedByNumber[person.UUID] = true
	return person
}
