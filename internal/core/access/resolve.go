package access

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
)

// rosterTimeout bounds asking the daemon for everybody's name.
const rosterTimeout = 15 * time.Second

// Resolve returns the chats that an id, a number or a name means, admitted or
// not. An id or a number gives exactly one. A name gives those who have it or
// else those whose name has all its words, and sets byName: anybody can take any name.
//
// It asks the daemon. It fails if nothing fits, or if the text is a name and the
// daemon can't say who else has it. It is for the operator and the owners.
func (v View) Resolve(ctx context.Context, text string) (found []ChatMode, byName bool, err error) {
	v.Sync()
	text = strings.Trim(text, "\"“” \t\r\n")
	if chat, err := channels.ParseChat(text); err == nil {
		named, _ := v.allChats(ctx) // an id needs no name
		return []ChatMode{v.namedMode(chat, named[chat])}, false, nil
	}
	person, err := contacts.ParsePerson(text)
	if err == nil {
		return []ChatMode{v.resolvePerson(ctx, person)}, false, nil
	}
	if strings.HasPrefix(text, "+") || strings.HasPrefix(strings.ToLower(text), "signal:") {
		return nil, false, err
	}
	found, nameErr := v.resolveName(ctx, text)
	if nameErr != nil && !strings.ContainsFunc(text, unicode.IsLetter) && strings.ContainsFunc(text, unicode.IsDigit) {
		return nil, false, err // it was meant as a number
	}
	return found, true, nameErr
}

// resolvePerson keeps to a number whose owner the daemon doesn't know.
func (v View) resolvePerson(ctx context.Context, person channels.Person) ChatMode {
	v.ResolveListedOnce(ctx)
	if person.UUID != "" {
		return v.Mode(channels.Direct(person.UUID))
	}
	found, err := v.Contacts(ctx, person.Number) // with an error, the number will do
	if err == nil && len(found) == 0 {
		found = v.Rediscover(ctx, person.Number)
	}
	for _, contact := range found {
		if contact.Number == person.Number {
			return v.namedMode(channels.Direct(contact.UUID), channels.Chat{Name: contact.Name, Number: contact.Number})
		}
	}
	return v.Mode(v.addressOf(person))
}

func (v View) resolveName(ctx context.Context, name string) ([]ChatMode, error) {
	chats, err := v.allChats(ctx)
	if err != nil {
		return nil, fmt.Errorf("names can't be looked up, so give a number or an id: %w", err)
	}
	found := bestFits(name, slices.Collect(maps.Keys(chats)), func(id channels.ID) []string {
		return []string{chats[id].Name, v.Dir.Chat(id).Name} // the contacts file may have another name than Signal
	})
	if found == nil {
		return nil, fmt.Errorf("no person or group is called %q", oneLine(name))
	}
	return v.modesOf(found, chats), nil
}
