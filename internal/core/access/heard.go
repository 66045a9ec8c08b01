package access

import (
	"context"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/signalcli"
)

// Hears decides on something that author said in a chat. For a direct chat, peer is its person.
func (v View) Hears(chat channels.ID, author, peer channels.Person) contacts.Verdict {
	return v.Dir.Hears(chat, author, peer)
}

// HearsIn reports whether a person would be heard in a chat.
func (v View) HearsIn(chat channels.ID, person channels.Person) bool {
	return v.Hears(chat, person, person) == contacts.Heard
}

// OwnerVerdict returns [contacts.Heard] for an owner, and [contacts.Undecided] for
// somebody who may be one while the listed numbers have not been looked up.
func (v View) OwnerVerdict(person channels.Person) contacts.Verdict { return v.Dir.Owner(person) }

// IsOwner reports whether a person is known to be an owner.
func (v View) IsOwner(person channels.Person) bool { return v.OwnerVerdict(person) == contacts.Heard }

// IsGroupListed reports whether the settings list a group, or it has a mode.
func (v View) IsGroupListed(group channels.ID) bool {
	return v.rules.policy.Names(group) || v.Dir.ChosenMode(group, channels.Person{}) != contacts.ModeDefault
}

// IsOff reports whether a chat, or a person in it, has been set to off.
func (v View) IsOff(chat channels.ID, person channels.Person) bool {
	return v.Dir.ChosenMode(chat, channels.Person{UUID: chat.Person()}) == contacts.ModeOff ||
		v.Dir.ChosenMode("", person) == contacts.ModeOff
}

// HearsStored decides again on a message in the log, whatever the scope.
func (v View) HearsStored(m channels.Message) contacts.Verdict {
	author := channels.Person{UUID: m.Author}
	if m.ByAdmin {
		author.UUID = m.Target.Author // whoever saw the message must see it go
	}
	if m.Answer && (!m.Channel.IsGroup() || v.Dir.Admits(m.Channel)) && v.IsOwner(author) && !v.IsOff(m.Channel, author) {
		return contacts.Heard
	}
	if m.Origin == channels.FromAgent || (m.ByAdmin && author.UUID == v.Dir.Self().UUID) {
		if v.Dir.Admits(m.Channel) {
			return contacts.Heard
		}
		return contacts.Unlisted
	}
	verdict := v.Hears(m.Channel, author, channels.Person{UUID: m.Channel.Person()})
	if m.Guest && (verdict == contacts.Unlisted || verdict == contacts.Undecided) {
		return contacts.Heard // it came in time
	}
	return verdict
}

// MayBeListed reports whether an envelope is not heard only because a listed
// number, which may be its sender's, has no UUID yet.
func (v View) MayBeListed(e signalcli.Event) bool {
	person := e.Sender
	if e.Message != nil && e.Message.Origin == channels.FromPhone {
		person = e.Peer // the phone is heard in the chats of those who are
	}
	verdict, owner := v.Hears(e.Chat.ID, e.Sender, e.Peer), v.OwnerVerdict(e.Sender)
	switch {
	case verdict == contacts.Undecided:
		return true
	case verdict == contacts.Heard || owner == contacts.Heard || person.UUID == "" || v.Dir.Complete(person).Number != "":
		return false
	case verdict == contacts.Unlisted && (len(v.WithoutUUID(v.rules.policy.Users)) > 0 || v.admitsNumberWithoutUUID()):
		return true
	}
	return e.Chat.ID.Person() == e.Sender.UUID && (owner == contacts.Undecided || v.HasOwnerWithoutUUID())
}

// IsStranger reports whether a message is a direct one from somebody who is neither listed nor an owner, and has no mode.
func (v View) IsStranger(e signalcli.Event) bool {
	return e.Message.Origin == channels.FromOthers && e.Chat.ID.Person() == e.Sender.UUID &&
		v.Hears(e.Chat.ID, e.Sender, e.Peer) == contacts.Unlisted && v.OwnerVerdict(e.Sender) == contacts.Unlisted
}

func (v View) admitsNumberWithoutUUID() bool {
	return slices.ContainsFunc(v.Dir.NumbersWithOverride(), func(number string) bool {
		return v.Dir.ChosenMode("", channels.Person{Number: number}) != contacts.ModeOff
	})
}

// BlocksNumberWithoutUUID reports whether somebody who hides their number may be one who is off.
func (v View) BlocksNumberWithoutUUID() bool {
	return slices.ContainsFunc(v.Dir.NumbersWithOverride(), func(number string) bool {
		return v.Dir.ChosenMode("", channels.Person{Number: number}) == contacts.ModeOff
	})
}

// HasOwnerWithoutUUID reports whether an owner's messages can't be recognised yet.
func (v View) HasOwnerWithoutUUID() bool { return len(v.WithoutUUID(v.rules.policy.Owners)) > 0 }

// Audience returns who may answer a question in a chat: its person or its
// members, as far as they are heard there or are owners. A number whose
// owner is not known yet gives one empty UUID.
func (v View) Audience(ctx context.Context, chat channels.ID) []channels.UUID {
	v.ResolveListedOnce(ctx)
	v.FetchOwnUUID(ctx)
	people := []channels.Person{{UUID: chat.Person()}}
	switch {
	case chat.IsGroup() && !v.Dir.Admits(chat):
		return nil
	case chat.IsGroup():
		group, _ := v.FetchGroup(ctx, chat)
		people = slices.DeleteFunc(group.Members, func(p channels.Person) bool { return p.UUID == "" || p.Is(v.Dir.Self()) })
	case chat.Person() == "":
		number, err := contacts.ParseNumber(string(chat))
		if err != nil {
			return nil
		}
		people[0].Number = number
	}
	var audience []channels.UUID
	for _, person := range people {
		if v.HearsIn(chat, person) || (v.IsOwner(person) && !v.IsOff(chat, person)) {
			audience = append(audience, person.UUID)
		}
	}
	return audience
}

// HearsUnlisted reports whether the settings let anybody be heard who is not listed.
func HearsUnlisted(policy contacts.Policy) bool {
	return len(policy.Users) == 0 || len(policy.OpenGroups)+len(policy.WatchGroups)+len(policy.ActiveGroups) > 0
}
