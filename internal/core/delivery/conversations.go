package delivery

import "signal-mcpl/channels"

// A Conversation is a chat that has messages in the history.
type Conversation struct {
	channels.Chat
	Latest channels.Timestamp
}

// Conversations lists the admitted chats that have messages, latest first.
func (s *Session) Conversations() ([]Conversation, error) {
	view := s.View()
	latest, err := view.Log.Latest(view.ChatIDs(), view.MayRead)
	var conversations []Conversation
	for _, last := range latest {
		conversations = append(conversations, Conversation{view.ShownChat(last.Channel), last.Timestamp})
	}
	return conversations, err
}

// Unread counts a chat's messages that no agent has been shown.
func (s *Session) Unread(chat channels.ID) (int, error) {
	view := s.View()
	counts, err := view.Log.Unread(chat)
	total := 0
	for author, count := range counts {
		if view.MayRead(channels.Message{Channel: chat, Author: author}) {
			total += count
		}
	}
	return total, err
}
