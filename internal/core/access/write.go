package access

import (
	"cmp"
	"context"
	"errors"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
)

// NewGroup is the address of a group that is yet to be created or joined.
const NewGroup channels.ID = "signal:group:"

var (
	errReadOnly   = errors.New("this connection may only read")
	errNotAllowed = errors.New("the send policy allows only the people and groups that the operator has listed; " +
		"do not look for another way, and tell the operator if it matters")
	errOff     = errors.New("the operator has turned that chat off; do not look for another way")
	errWatched = errors.New("that chat is only watched: you may read it, but send nothing there; do not look for another way")
)

// CheckScope returns why the agent's scope forbids acting in a chat, which is
// empty for a number or a username whose owner is unknown.
func (v View) CheckScope(chat channels.ID) error {
	switch {
	case v.scope.ReadOnly:
		return errReadOnly
	case !v.scope.Chats.Match(cmp.Or(chat, channels.Direct(""))):
		return ErrUnknownChat
	}
	return nil
}

// PrepareToSend looks up the listed numbers, if that is still to do and matters to a send.
func (v View) PrepareToSend(ctx context.Context) {
	if v.rules.policy.Guards() {
		v.ResolveListedOnce(ctx)
	}
}

// CheckMode returns why a chat's mode lets nothing out to it, whatever the send
// policy or an owner's approval. Its arguments are those of [View.NeedsApproval].
// It reads the log first, since another process may just have stored the mode.
func (v View) CheckMode(chat channels.ID, peer channels.Person) error {
	v.Sync()
	switch mode := v.Dir.ChosenMode(chat, peer); {
	case mode.Writable():
		return nil
	case mode == contacts.ModeWatch:
		return errWatched
	}
	return errOff
}

// CheckNotice is [View.CheckMode] for what the bridge itself writes, which an owner gets in any mode.
func (v View) CheckNotice(chat channels.ID, peer channels.Person) error {
	if v.IsOwner(peer) {
		return nil
	}
	return v.CheckMode(chat, peer)
}

// MayMarkRead reports whether a read receipt may go out for a message.
func (v View) MayMarkRead(chat channels.ID, author channels.UUID) bool {
	person := channels.Person{UUID: author}
	return !v.rules.Shared() && v.Dir.ChosenMode(chat, person).Writable() && !v.IsOff(chat, person)
}

// NeedsApproval applies the send policy to a chat. For a direct chat, peer is its
// person, and chat is empty if they have no UUID yet. It fails if not even an
// owner could approve.
func (v View) NeedsApproval(chat channels.ID, peer channels.Person) (bool, error) {
	switch {
	case v.Dir.Trusts(chat, peer):
		return false, nil
	case !v.rules.AsksOwners():
		return false, errNotAllowed
	}
	return true, nil
}

// IsApproved reports whether an owner has approved a chat for good.
func (v View) IsApproved(chat channels.ID) bool {
	return v.rules.AsksOwners() && v.rules.approved(chat)
}

// AsksOwners reports whether a send that the policy doesn't allow goes to an owner for approval.
func (r *Rules) AsksOwners() bool {
	return r.policy.Sending == contacts.SendOnApproval && r.approved != nil
}

// MayAutoType reports whether the bridge may show typing that no agent asked for.
func (r *Rules) MayAutoType() bool { return !r.Shared() }

// MayType reports whether a chat is admitted, and may be written to without a card.
func (v View) MayType(chat channels.ID) bool {
	peer := channels.Person{UUID: chat.Person()}
	return !v.scope.ReadOnly && v.CheckMode(chat, peer) == nil && v.Admits(chat) && (v.Dir.Trusts(chat, peer) || v.IsApproved(chat))
}
