package store

import "signal-mcpl/channels"

// Admit stores and queues messages that were kept out of the log, with what they told about their chat.
func (rt RecordTx) Admit(chat channels.Chat, messages []channels.Message) {
	rt.log.mergeChat(rt.t, chat)
	rt.log.appendAll(rt.t, messages, true)
}
