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

// A shownName is what follows from one chat's name alone. It is kept, since
// every message needs it and the table of lookalikes is slow.
type shownName struct {
	keys [2]nameKey
	// unique and shared are the name without and with a namesake.
	unique, shared string
}

func newShownName(chat channels.Chat) shownName {
	shown, group := channels.ShownName(chat.ID, chat.Name), chat.ID.IsGroup()
	return shownName{
		keys:   [2]nameKey{{group, false, channels.NameKey(shown)}, {group, true, channels.LookalikeKey(shown)}},
		unique: channels.DisplayName(chat.ID, chat.Name, false),
		shared: channels.DisplayName(chat.ID, chat.Name, true),
	}
}

// A nameIndex finds chats by their names as an agent reads them, after cutting and cleaning.
type nameIndex struct {
	chats map[nameKey][]channels.ID
	names map[channels.ID]shownName
}

// isIndexed leaves out a chat that has been forgotten.
func isIndexed(chat channels.Chat) bool { return chat.Name != "" || len(chat.Speakers) > 0 }

func (x nameIndex) update(old, chat channels.Chat) {
	if old.Name == chat.Name && isIndexed(old) == isIndexed(chat) {
		return
	}
	if name, indexed := x.names[chat.ID]; indexed {
		delete(x.names, chat.ID)
		for _, key := range name.keys {
			if x.chats[key] = slices.DeleteFunc(x.chats[key], func(id channels.ID) bool { return id == chat.ID }); len(x.chats[key]) == 0 {
				delete(x.chats, key)
			}
		}
	}
	if isIndexed(chat) {
		x.names[chat.ID] = newShownName(chat)
		for _, key := range x.names[chat.ID].keys {
			x.chats[key] = append(x.chats[key], chat.ID)
		}
	}
}

// displayName gives a chat a piece of its id if it has a namesake, and all of it if that has the same piece.
func (x nameIndex) displayName(id channels.ID) string {
	shown, indexed := x.names[id]
	if !indexed {
		shown = newShownName(channels.Chat{ID: id})
	}
	name, piece, _ := strings.Cut(strings.TrimSuffix(shown.shared, "]"), " [")
	namesake := false
	for _, key := range shown.keys {
		for _, other := range x.chats[key] {
			if other != id && strings.HasPrefix(bareID(other), piece) {
				return name + " [" + bareID(id) + "]"
			}
			namesake = namesake || other != id
		}
	}
	if namesake {
		return shown.shared
	}
	return shown.unique
}

func bareID(id channels.ID) string { return id.Group() + string(id.Person()) }
