package contacts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
)

// A Mode says who is heard in a chat, what wakes the agent there, and whether it may write.
type Mode string

// The modes.
const (
	// ModeDefault is no stored mode: the policy decides.
	ModeDefault Mode = ""
	// ModeOff is neither heard nor written to. A person who is off isn't heard in groups either.
	ModeOff Mode = "off"
	// ModeWatch hears every member, never wakes the agent, and lets nothing out.
	ModeWatch Mode = "watch"
	// ModeOn treats a person as listed. In a group, it hears the members who are on or active.
	ModeOn Mode = "on"
	// ModeActive hears every member, and wakes the agent with every message.
	ModeActive Mode = "active"
)

// ParseMode reads a mode's name, or "default", in any letter case, and fails for any other text.
func ParseMode(s string) (Mode, error) {
	switch mode := Mode(strings.ToLower(visible(s))); mode {
	case "default":
		return ModeDefault, nil
	case ModeOff, ModeWatch, ModeOn, ModeActive:
		return mode, nil
	}
	return "", fmt.Errorf("%q is not a mode: use off, watch, on, active or default", s)
}

// Writable reports whether the mode lets anything go out to a chat.
func (m Mode) Writable() bool { return m != ModeOff && m != ModeWatch }

// A Source says where a chat's mode comes from.
type Source string

// The sources of [Directory.Mode].
const (
	SourceStored    Source = "stored"
	SourceUsers     Source = "SIGNAL_DM_USERS"
	SourceOpen      Source = "SIGNAL_OPEN_GROUPS"
	SourceWatch     Source = "SIGNAL_WATCH_GROUPS"
	SourceActive    Source = "SIGNAL_ACTIVE_GROUPS"
	SourceWhitelist Source = "SIGNAL_GROUP_WHITELIST"
	SourceShared    Source = "SIGNAL_SHARED_ACCOUNT"
	SourceGuest     Source = "guest"
	SourceDefault   Source = "default"
)

// AllChats is the address under which a mute of every chat is kept.
const AllChats channels.ID = "*"

// An Override is what an operator or an owner has stored about a chat. It wins
// over the policy, except for [Policy.OnlyGroups].
type Override struct {
	Mode       Mode
	MutedUntil time.Time
	// GuestUntil is how long a person who is not listed is heard in their direct chat.
	GuestUntil time.Time
}

// SetOverride replaces what is stored under an address: a chat's id, a number
// whose owner is not known, or [AllChats].
func (d *Directory) SetOverride(address channels.ID, o Override) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.overrides[address] = o; o == (Override{}) {
		delete(d.overrides, address)
	}
}

// Overrides returns all that is stored, by address.
func (d *Directory) Overrides() map[channels.ID]Override {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return maps.Clone(d.overrides)
}

// NumbersWithOverride lists the numbers that have a mode or are guests, and whose owner is not known.
func (d *Directory) NumbersWithOverride() (numbers []string) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for address, o := range d.overrides {
		if address.IsNumber() && d.byNumber[string(address)] == "" && (o.Mode != ModeDefault || time.Now().Before(o.GuestUntil)) {
			numbers = append(numbers, string(address))
		}
	}
	slices.Sort(numbers)
	return numbers
}

// personAt returns the person of a direct chat's id, or of a number.
func personAt(address channels.ID) channels.Person {
	if address.IsNumber() {
		return channels.Person{Number: string(address)}
	}
	return channels.Person{UUID: address.Person()}
}

func (d *Directory) overrideOf(person channels.Person) Override {
	if len(d.overrides) == 0 {
		return Override{}
	}
	// What is under a number is the newer: it moves to the chat once the two are tied.
	person = d.complete(person)
	byNumber, byID := d.overrides[channels.ID(person.Number)], d.overrides[channels.Direct(person.UUID)]
	return Override{
		Mode:       cmp.Or(byNumber.Mode, byID.Mode),
		MutedUntil: cmp.Or(byNumber.MutedUntil, byID.MutedUntil),
		GuestUntil: cmp.Or(byNumber.GuestUntil, byID.GuestUntil),
	}
}

// ChosenMode returns the mode that is stored for a chat or that the policy sets by
// name, or else [ModeDefault]. For a direct chat, peer is its person.
func (d *Directory) ChosenMode(chat channels.ID, peer channels.Person) Mode {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.chosenMode(chat, peer)
}

func (d *Directory) chosenMode(chat channels.ID, peer channels.Person) Mode {
	if chat.IsGroup() {
		mode, _ := d.groupMode(chat)
		return mode
	}
	return d.overrideOf(peer).Mode
}

// groupMode returns [ModeDefault] for a group that has no mode by name.
func (d *Directory) groupMode(group channels.ID) (Mode, Source) {
	switch stored := d.overrides[group].Mode; {
	case stored != ModeDefault:
		return stored, SourceStored
	case slices.Contains(d.policy.WatchGroups, group):
		return ModeWatch, SourceWatch
	case slices.Contains(d.policy.ActiveGroups, group):
		return ModeActive, SourceActive
	case slices.Contains(d.policy.OpenGroups, group):
		return ModeOn, SourceOpen
	}
	return ModeDefault, SourceDefault
}

// Mode returns the mode that holds for a chat's id or a number. A chat that is
// off only because the policy doesn't list it is still written to as the send policy says.
func (d *Directory) Mode(address channels.ID) (Mode, Source) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.excludes(address) {
		return ModeOff, SourceWhitelist
	}
	if address.IsGroup() {
		mode, source := d.groupMode(address)
		return cmp.Or(mode, ModeOn), source
	}
	switch person := d.complete(personAt(address)); {
	case d.overrideOf(person).Mode != ModeDefault:
		return d.overrideOf(person).Mode, SourceStored
	case slices.ContainsFunc(d.policy.Users, person.Is):
		return ModeOn, SourceUsers
	case d.lists(person):
		return ModeOn, SourceShared
	case d.hearsPerson(person) == Heard:
		return ModeOn, SourceDefault
	case d.isGuest(person):
		return ModeOn, SourceGuest
	}
	return ModeOff, SourceUsers
}

// MutedUntil returns when a chat's mute, or that of all chats, ends. It is zero if there is none.
func (d *Directory) MutedUntil(address channels.ID) time.Time {
	d.mu.RLock()
	defer d.mu.RUnlock()
	until := d.overrides[address].MutedUntil
	if !address.IsGroup() && address != AllChats {
		until = d.overrideOf(personAt(address)).MutedUntil
	}
	if all := d.overrides[AllChats].MutedUntil; all.After(until) {
		until = all
	}
	if until.IsZero() || !time.Now().Before(until) {
		return time.Time{}
	}
	return until
}

// GuestUntil returns how long a direct chat's person is heard as a guest. It is
// zero for anybody else, also for somebody who is heard anyway.
func (d *Directory) GuestUntil(address channels.ID) time.Time {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if person := personAt(address); !d.excludes(address) && d.isGuest(person) {
		return d.overrideOf(person).GuestUntil
	}
	return time.Time{}
}

func (d *Directory) isGuest(person channels.Person) bool {
	o := d.overrideOf(person)
	return !o.GuestUntil.IsZero() && time.Now().Before(o.GuestUntil) && o.Mode == ModeDefault && d.hearsPerson(person) != Heard
}
