package channels

import (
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

// Merge returns c with the known fields of news, and whether that changed it.
func (c Chat) Merge(news Chat) (Chat, bool) {
	changed := false
	c.ID = news.ID
	if news.Name != "" && news.Name != c.Name {
		c.Name, changed = news.Name, true
	}
	if news.Number != "" && news.Number != c.Number {
		c.Number, changed = news.Number, true
	}
	if news.Timer != nil && (c.Timer == nil || *c.Timer != *news.Timer) {
		c.Timer, changed = news.Timer, true
	}
	for _, speaker := range news.Speakers {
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
