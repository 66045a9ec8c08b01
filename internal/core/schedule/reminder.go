package schedule

import (
	"errors"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/outbound"
)

// checkReminder returns why the agent could not be woken in a chat, and else makes sure that hosts know the chat.
func (s *Scheduler) checkReminder(agent *outbound.Sender, chat channels.ID, message string) error {
	view := s.rules.View(agent.Scope())
	switch {
	case strings.TrimSpace(message) == "":
		return errors.New("the message is empty; write what you want to be reminded of")
	case (!chat.IsGroup() && chat.Person() == "") || !view.Admits(chat):
		return errors.New("a reminder needs a chat that is open to you; give its channel id")
	case chat.Person() != "":
		view.StoreChats(channels.Chat{ID: chat, Speakers: []channels.UUID{chat.Person()}})
	}
	return nil
}

// reminder returns what the agent gets when a schedule with Wake fires.
func (s *Scheduler) reminder(r record) channels.Message {
	m := channels.Message{Kind: channels.KindReminder, Channel: r.Channel, Author: s.accounts.Current().Dir.Self().UUID, Origin: channels.FromAgent}
	m.Body.Plain = r.Value.Message
	return m
}
