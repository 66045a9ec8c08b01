package access

import (
	"errors"
	"fmt"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/store"
)

// ErrUnknownChat is for a chat that isn't admitted. It reads the same whether
// or not the chat exists.
var ErrUnknownChat = errors.New("no such chat is open to you")

// Admits reports whether the agent may hear a chat.
func (v View) Admits(chat channels.ID) bool { return v.scope.Chats.Match(chat) && v.Dir.Admits(chat) }

// IsOwnersChat reports whether a chat in the agent's scope is an owner's, whose
// answers come there even if they aren't heard.
func (v View) IsOwnersChat(chat channels.ID) bool {
	return chat.Person() != "" && v.scope.Chats.Match(chat) && v.IsOwner(channels.Person{UUID: chat.Person()})
}

// MayOpen reports whether the agent may name a chat, to read it or to answer in it.
func (v View) MayOpen(chat channels.ID) bool { return v.Admits(chat) || v.IsOwnersChat(chat) }

// MayRead reports whether the agent may see a stored message.
func (v View) MayRead(m channels.Message) bool {
	return v.scope.Chats.Match(m.Channel) && v.HearsStored(m) == contacts.Heard
}

// MayDeliver decides on a queued message. Unless it is plainly heard, this
// reads the log first, since another process may have stored who its author is.
func (v View) MayDeliver(m channels.Message) contacts.Verdict {
	switch {
	case !v.scope.Chats.Match(m.Channel):
		return contacts.Excluded
	case v.HearsStored(m) == contacts.Heard && v.Dir.Known(m.Channel):
		return contacts.Heard
	}
	v.Sync()
	return v.HearsStored(m)
}

// MayKnowOf reports whether the agent may see what was sent to an address, by itself or by another.
func (v View) MayKnowOf(address channels.ID, own bool) bool {
	if !address.IsGroup() && address.Person() == "" { // a number or a username whose owner is unknown
		return own && v.scope.Chats.Match(channels.Direct(""))
	}
	return v.Admits(address) || (own && v.scope.Chats.Match(address))
}

// Find returns the messages under an id that the agent may read, or sent itself.
// It fails, in words for a model, if there are none.
func (v View) Find(chat channels.ID, id channels.Timestamp) ([]store.Entry, error) {
	v.Sync()
	found, err := v.Log.Find(chat, id)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(e store.Entry) bool {
		return e.Erased || (!v.MayRead(e.Message) && e.Origin != channels.FromAgent)
	})
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no message %s in that chat: check the channel and the id, or it may have been deleted", id)
	}
	return found, nil
}

// MayName reports whether a diagnosis may name a person to an agent. It goes by
// the settings alone, so that it works without a log.
func MayName(policy contacts.Policy, scope Scope, person channels.Person) bool {
	heard := len(policy.OnlyGroups) == 0 && (len(policy.Users) == 0 || slices.ContainsFunc(policy.Users, person.Is))
	inScope := len(scope.Chats) == 0 || (person.UUID != "" && scope.Chats.Match(channels.Direct(person.UUID)))
	return heard && inScope
}
