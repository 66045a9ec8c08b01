package bridge

import (
	"context"

	"signal-mcpl/channels"
)

// A Query selects messages from the history. Zero fields select everything.
type Query struct {
	Chat channels.ID
	// Sender is a UUID, a number, a name, or "me" for the account.
	Sender string
	// Words must all be in a message. Letter case and accents don't count, and
	// nothing in them is an operator.
	Words string
	// Before and After are exclusive. With After alone, the page starts there;
	// otherwise it ends at Before.
	Before, After channels.Timestamp
	Limit         int
	// Budget, unless zero, may end the page before the limit.
	Budget Budget
}

// A Page is a stretch of history, oldest first.
type Page struct {
	Messages []Delivery
	// More is set if the history goes on past the page.
	More bool
}

// A Budget bounds the messages of one answer. The first always fits.
type Budget struct {
	Total int
	// Cost is what a message takes of the total. Nil counts each as one.
	Cost func(Delivery) int
}

// History returns messages of both directions as they now read, with their
// reactions and without images. Reading starts the timers of disappearing
// messages, and sends no receipts. A chat that the agent may not see gives
// [ErrUnknownChat]. It also fails for Words of over 1,000 bytes.
func (g *Agent) History(ctx context.Context, q Query) (Page, error) {
	page, err := g.core.History(ctx, q.internal())
	return pageOf(page), err
}

// A Conversation is a chat that has messages in the history.
type Conversation struct {
	channels.Chat
	Latest channels.Timestamp
}

// Conversations lists the admitted chats that have messages, latest first.
func (g *Agent) Conversations() ([]Conversation, error) {
	conversations, err := g.core.Conversations()
	return convertAll(conversations, conversationOf), err
}

// Unread counts a chat's messages that no agent has been shown.
func (g *Agent) Unread(chat channels.ID) (int, error) { return g.core.Unread(chat) }

// Attachment returns the description and the bytes of a file of a message that
// the agent can see. The index starts at 0. Only a file that is Shown is safe to
// give to a model as an image. It fails if there is no such file, or it can't be fetched.
func (g *Agent) Attachment(ctx context.Context, chat channels.ID, id channels.Timestamp, index int) (file channels.Attachment, data []byte, err error) {
	file, data, release, err := g.core.Attachment(ctx, chat, id, index)
	release()
	return file, data, err
}
