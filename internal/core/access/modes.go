package access

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/store"
)

// An address, in this file, is a chat's id, or a number whose owner is not known.
// A change holds in every process once its transaction is committed. Call
// [View.Sync] before asking a view that was taken earlier.

// SetMode stores a chat's mode, which wins over the settings. [contacts.ModeDefault]
// removes it. Either ends the person's time as a guest.
func SetMode(tx store.RecordTx, address channels.ID, mode contacts.Mode) {
	tx.ChangeOverride(address, func(o *store.Override) { o.Mode, o.GuestUntil = string(mode), time.Time{} })
}

// ModeWarning returns why a mode may not hold yet, or "".
func ModeWarning(address channels.ID, mode contacts.Mode) string {
	if mode.Writable() || !address.IsNumber() {
		return ""
	}
	return "Signal doesn't say yet whose number that is. If they hide it, give their name or id to be sure."
}

// Forever is the end of a mute that lasts until it is lifted.
func Forever() time.Time { return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) }

// Mute keeps a chat, or [contacts.AllChats], from waking anybody until a time.
// What arrives meanwhile stays ambient afterwards.
func Mute(tx store.RecordTx, address channels.ID, until time.Time) {
	tx.ChangeOverride(address, func(o *store.Override) { o.MutedUntil = until })
}

// Unmute lifts a chat's own mute or, given [contacts.AllChats], every mute.
func Unmute(tx store.RecordTx, address channels.ID) {
	if address != contacts.AllChats {
		Mute(tx, address, time.Time{})
		return
	}
	for _, o := range tx.Overrides() {
		if !o.MutedUntil.IsZero() {
			Mute(tx, o.Address, time.Time{})
		}
	}
}

// AdmitGuest lets a person be heard in their direct chat until a time, unless they
// have a mode. It gives no right to write to them, and does nothing for a group.
func AdmitGuest(tx store.RecordTx, address channels.ID, until time.Time) {
	if address.Person() != "" || address.IsNumber() {
		tx.ChangeOverride(address, func(o *store.Override) { o.GuestUntil = until })
	}
}

// StoredFor returns a person's stored mode and time as a guest, under their chat or else their number.
func StoredFor(all []store.Override, chat channels.ID, number string) (found store.Override) {
	for _, o := range all {
		if (o.Address == chat || o.Address == channels.ID(number)) && found.Mode == "" && (o.Mode != "" || o.GuestUntil.After(found.GuestUntil)) {
			found = o
		}
	}
	return found
}

// AdmitStranger stores a message that waited for its sender's mode, unless that mode drops it.
func AdmitStranger(tx store.RecordTx, chat channels.Chat, m channels.Message, mode contacts.Mode) {
	if mode != contacts.ModeOff && mode != contacts.ModeDefault {
		m.Quiet = m.Quiet || mode == contacts.ModeWatch
		tx.Admit(chat, []channels.Message{m})
	}
}

// A ChatMode is a chat's mode and where it comes from. Its texts are each one harmless line.
type ChatMode struct {
	// Chat is an address.
	Chat   channels.ID     `json:"channelId"`
	Name   string          `json:"name,omitempty"`
	Number string          `json:"number,omitempty"`
	Mode   contacts.Mode   `json:"mode"`
	Source contacts.Source `json:"source"`
	// MutedUntil and GuestUntil are zero unless they are still to come.
	MutedUntil time.Time `json:"mutedUntil,omitzero"`
	GuestUntil time.Time `json:"guestUntil,omitzero"`
}

const maxNameLength = 64

func oneLine(text string) string { return channels.OneLine(text, maxNameLength) }

// Mode returns the mode that holds at an address, whatever the scope.
func (v View) Mode(address channels.ID) ChatMode { return v.namedMode(address, channels.Chat{}) }

// namedMode is [View.Mode] with a fallback for a name or a number that the directory lacks.
func (v View) namedMode(address channels.ID, fallback channels.Chat) ChatMode {
	chat := v.Dir.Chat(address)
	m := ChatMode{
		Chat: address, Name: cmp.Or(oneLine(chat.Name), oneLine(fallback.Name)), Number: cmp.Or(oneLine(chat.Number), oneLine(fallback.Number)),
		MutedUntil: v.Dir.MutedUntil(address), GuestUntil: v.Dir.GuestUntil(address),
	}
	if m.Mode, m.Source = v.Dir.Mode(address); address.IsNumber() {
		m.Number = string(address)
	}
	return m
}

// addressOf returns where a person's mode is kept.
func (v View) addressOf(person channels.Person) channels.ID {
	if person = v.Dir.Complete(person); person.UUID == "" {
		return channels.ID(person.Number)
	}
	return channels.Direct(person.UUID)
}

// Modes lists, by name, the chats that are known, that the settings name, or that
// have something stored. It is for the operator and the owners. It does without
// names if the daemon can't be asked.
func (v View) Modes(ctx context.Context) []ChatMode {
	v.ResolveListedOnce(ctx)
	v.Sync()
	addresses := slices.Concat(v.Dir.Chats(), v.rules.policy.Groups())
	for _, person := range v.rules.policy.Users {
		addresses = append(addresses, v.addressOf(person))
	}
	for address, o := range v.Dir.Overrides() {
		if address != contacts.AllChats && (o.Mode != contacts.ModeDefault || o.MutedUntil.After(time.Now()) || o.GuestUntil.After(time.Now())) {
			addresses = append(addresses, address)
		}
	}
	slices.Sort(addresses)
	named, _ := v.allChats(ctx)
	return v.modesOf(slices.Compact(addresses), named)
}

// modesOf returns the modes at some addresses, by name.
func (v View) modesOf(addresses []channels.ID, named map[channels.ID]channels.Chat) []ChatMode {
	modes := make([]ChatMode, len(addresses))
	for i, address := range addresses {
		modes[i] = v.namedMode(address, named[address])
	}
	slices.SortFunc(modes, func(a, b ChatMode) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.Chat, b.Chat))
	})
	return modes
}

// allChats returns the known chats, and all the people and groups that the daemon
// has. With an error, it still returns the first kind.
func (v View) allChats(ctx context.Context) (map[channels.ID]channels.Chat, error) {
	chats := map[channels.ID]channels.Chat{}
	for _, id := range slices.AppendSeq(v.Dir.Chats(), maps.Keys(v.Dir.Overrides())) {
		chats[id] = v.Dir.Chat(id)
	}
	ctx, cancel := context.WithTimeout(ctx, rosterTimeout)
	defer cancel()
	roster, err := v.rules.Roster(ctx)
	for _, entry := range roster {
		chats[entry.ID] = channels.Chat{ID: entry.ID, Name: entry.Name, Number: entry.Number}
	}
	return chats, err
}
