package outbound

import (
	"cmp"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// recordSent adds what was sent to the history, and returns the id that the agent knows it by.
func (op *sendOp) recordSent(m channels.Message, sent signalcli.Sent) channels.Timestamp {
	view := op.view
	if len(sent.Results) == 1 && op.to.address != string(op.to.chat) {
		if got := sent.Results[0].To(); got.UUID != "" && got.UUID != op.to.person.UUID {
			op.to.person, op.to.chat = got, channels.Direct(got.UUID)
			view.InvalidateCache(got, nil)
		}
	}
	if self := view.Dir.Self(); self.UUID == "" && op.to.person.Is(self) {
		op.logger.LogIfError("storing the account's UUID", op.service.accounts.Identify(op.to.person))
	}
	m.Channel, m.Author, m.Timestamp, m.Origin = op.to.key(), view.Dir.Self().UUID, sent.Timestamp, channels.FromAgent
	if m.Kind == channels.KindEdit {
		m.Quote = nil // the message has it already
	}
	switch {
	case op.to.chat == "" && op.to.person.Number == "":
	case op.options.Role == System:
		m.Origin = channels.FromPhone // so that no agent takes it for its own, to edit or delete
		_, err := store.Write(view.Log, func(tx store.RecordTx) bool { return tx.StoreMarker(m) })
		op.logger.LogIfError("recording a notice", err)
	default:
		op.logger.LogIfError("recording a sent message", view.Log.RecordSent(m))
		storeChat(view, op.to)
		if verb := op.action.Verb; op.service.approver != nil && (verb == Delete || verb == ClosePoll) {
			op.service.approver.Ended(m.Channel, m.Target.Timestamp, verb)
		}
	}
	if m.Kind == channels.KindMessage || m.Target.Timestamp == 0 {
		return m.Timestamp
	}
	return m.Target.Timestamp
}

// storeChat records that an admitted chat has had a message.
func storeChat(view access.View, to destination) {
	speaker := cmp.Or(to.person.UUID, view.Dir.Self().UUID)
	if speaker != "" && to.chat != "" && !view.Dir.Known(to.chat) && view.Admits(to.chat) {
		view.StoreChats(channels.Chat{ID: to.chat, Name: to.person.Name, Number: to.person.Number, Speakers: []channels.UUID{speaker}})
	}
}
