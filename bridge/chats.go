package bridge

import (
	"context"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
)

// ErrUnknownChat is for a chat that isn't admitted. It reads the same whether
// or not the chat exists.
var ErrUnknownChat = access.ErrUnknownChat

// Admits reports whether the agent may hear a chat.
func (g *Agent) Admits(chat channels.ID) bool { return g.core.View().Admits(chat) }

// MayKnowOf reports whether the agent may see what some agent sends to an address.
func (g *Agent) MayKnowOf(address channels.ID, sender string) bool {
	return g.core.MayKnowOf(address, sender)
}

// Chats lists the admitted chats that have had a message or are in the contacts file, and
// the policy's groups that the account is in.
func (g *Agent) Chats() []channels.Chat { return g.core.View().Chats() }

// Chat returns one of [Agent.Chats], or an owner's.
func (g *Agent) Chat(id channels.ID) (channels.Chat, bool) { return g.core.View().Chat(id) }

// ChatsChanged returns a channel that is closed when [Agent.Chats] may next differ.
func (g *Agent) ChatsChanged() <-chan struct{} { return g.bridge.core.Accounts.ChatsChanged() }

// Contacts lists, by name, the people whose direct chat is admitted: those who
// have had one, and those in the daemon's address book. A query keeps those whose
// name, number or UUID holds it. If the daemon can't be asked, it returns the
// first kind with the error.
func (g *Agent) Contacts(ctx context.Context, query string) ([]channels.Person, error) {
	return g.core.View().People(ctx, query)
}

// A Group is an admitted group that the account is in, or is invited to.
type Group struct {
	ID      channels.ID
	Name    string
	Invited bool
	// Members have no numbers.
	Members []channels.Person
	// PendingMembers are invited, and have yet to accept.
	PendingMembers []channels.Person
}

// Groups lists the groups by name. If the daemon can't be asked, it returns
// those that have had a message, without members, and the error.
func (g *Agent) Groups(ctx context.Context) ([]Group, error) {
	groups, err := g.core.View().Groups(ctx)
	return convertAll(groups, groupOf), err
}

// Audience returns who may answer a question in a chat: its person or its
// members, as far as they are heard there or are owners. A number whose
// owner is not known yet gives one empty UUID.
func (g *Agent) Audience(ctx context.Context, chat channels.ID) []channels.UUID {
	return g.core.View().Audience(ctx, chat)
}
