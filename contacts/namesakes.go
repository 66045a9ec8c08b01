package contacts

import (
	"slices"
	"strings"

	"signal-mcpl/channels"
)

// A nameKey is shared by the people, or the groups, whose names are the same or look it.
type nameKey struct {
	group, lookalike bool
	name             string
}

// A nameIndex finds chats by their names as an agent reads them, after cutting and cleaning.
type nameIndex map[nameKey][]channels.ID

func nameKeys(chat channels.Chat) [2]nameKey {
	shown, group := channels.ShownName(chat.ID, chat.Name), chat.ID.IsGroup()
	return [2]nameKey{{group, false, channels.NameKey(shown)}, {group, true, channels.LookalikeKey(shown)}}
}

// isListed leaves out a chat that has been forgotten.
func isListed(chat channels.Chat) bool { return chat.Name != "" || len(chat.Speakers) > 0 }

func (x nameIndex) update(old, chat channels.Chat) {
	if old.Name == chat.Name && isListed(old) == isListed(chat) {
		return
	}
	if isListed(old) {
		for _, key := range nameKeys(old) {
			if x[key] = slices.DeleteFunc(x[key], func(id channels.ID) bool { return id == chat.ID }); len(x[key]) == 0 {
				delete(x, key)
			}
		}
	}
	if isListed(chat) {
		for _, key := range nameKeys(chat) {
			x[key] = append(x[key], chat.ID)
		}
	}
}

// displayName gives a chat a piece of its id if it has a namesake, and all of it if that has the same piece.
func (x nameIndex) displayName(chat channels.Chat) string {
	told := channels.DisplayName(chat.ID, chat.Name, true)
	name, piece, _ := strings.Cut(strings.TrimSuffix(told, "]"), " [")
	namesake := false
	for _, key := range nameKeys(chat) {
		for _, other := range x[key] {
			if other != chat.ID && strings.HasPrefix(bareID(other), piece) {
				return name + " [" + bareID(chat.ID) + "]"
			}
			namesake = namesake || other != chat.ID
		}
	}
	if namesake {
		return told
	}
	return channels.DisplayName(chat.ID, chat.Name, false)
}

func bareID(id channels.ID) string { return id.Group() + string(id.Person()) }
