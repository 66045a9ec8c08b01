package channels

import (
	"cmp"
	"slices"
	"strings"
)

// A Chat is what is known about a group, or about a person and the direct chat
// with them. A zero field means unknown.
type Chat struct {
	ID     ID
	Name   string
	Number string
	// Timer is the disappearing-message time in seconds; zero seconds is off.
	Timer *int
	// Speakers are the people a group has been heard from. A direct chat
	// lists its person once it has had a message, in either direction.
	Speakers []UUID
}

// Merge returns c with the known fields of an update, and whether that changed it.
func (c Chat) Merge(update Chat) (Chat, bool) {
	name, number := cmp.Or(update.Name, c.Name), cmp.Or(update.Number, c.Number)
	changed := name != c.Name || number != c.Number
	c.ID, c.Name, c.Number = update.ID, name, number
	if update.Timer != nil && (c.Timer == nil || *c.Timer != *update.Timer) {
		c.Timer, changed = update.Timer, true
	}
	for _, speaker := range update.Speakers {
		if !slices.Contains(c.Speakers, speaker) {
			c.Speakers, changed = append(slices.Clip(c.Speakers), speaker), true
		}
	}
	return c, changed
}

// Label is the chat's name in a host's list of channels.
func (c Chat) Label() string {
	if c.ID.IsGroup() {
		return "Signal group: " + c.Name
	}
	return "Signal DM: " + c.Name
}

// CutLabel returns the name in a [Chat.Label], in any letter case, and whether it is a group's.
func CutLabel(label string) (name string, group, ok bool) {
	prefix, name, found := strings.Cut(label, ":")
	group = NameKey(prefix) == "signalgroup"
	if !found || (!group && NameKey(prefix) != "signaldm") {
		return "", false, false
	}
	return strings.TrimSpace(name), group, true
}
