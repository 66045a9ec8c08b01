package inbound

import (
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/signalcli"
)

// A StrangerMessage is one of which [access.View.IsStranger] holds. Its JSON form is stored.
type StrangerMessage struct {
	Message channels.Message `json:"message"`
	// Chat is what the message told about its sender.
	Chat channels.Chat `json:"chat"`
	// Unidentified is set if the sender may yet turn out to own a listed number. The message stays undecided as well.
	Unidentified bool `json:"-"`
}

// offerStranger offers a message that is not heard to the interceptor, if it is a stranger's.
func (in *intake) offerStranger(e signalcli.Event) Handling {
	if in.interceptor == nil || !in.view.IsStranger(e) {
		return Passed
	}
	chat, _ := e.Chat.Merge(account.DirectChat(e.Sender))
	chat.Speakers = []channels.UUID{e.Sender.UUID}
	handling, err := in.interceptor.OfferStranger(StrangerMessage{*e.Message, chat, in.view.MayBeListed(e)})
	in.logger.LogIfError("holding a stranger's message", err)
	switch handling {
	case Taken:
		in.recordNotHeard(e, access.OwnerAsked)
	case Deferred:
		in.view.Sync() // they may just have been let in
	}
	return handling
}
