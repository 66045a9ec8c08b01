package bridge

import (
	"cmp"

	"signal-mcpl/channels"
	"signal-mcpl/internal/signalcli"
	"signal-mcpl/internal/store"
)

// remember adds what was sent to the history, and returns the id that the agent knows it by.
func (e *errand) remember(m channels.Message, sent signalcli.Sent) channels.Timestamp {
	b, a := e.bridge, e.account
	if len(sent.Results) == 1 && e.to.address != string(e.to.chat) && sent.Results[0].To.UUID != "" && sent.Results[0].To.UUID != e.to.person.UUID {
		e.to.person = sent.Results[0].To
		a.contacts.observe(e.to.person, nil)
		e.to.chat = channels.Direct(e.to.person.UUID)
	}
	if self := a.dir.Self(); self.UUID == "" && e.to.person.Is(self) {
		b.check("storing the account's UUID", b.identify(e.to.person))
	}
	m.Channel, m.Author, m.Timestamp, m.Origin = e.to.key(), a.dir.Self().UUID, sent.Timestamp, channels.FromAgent
	switch {
	case e.to.chat == "" && e.to.person.Number == "":
	case e.options.Role == Clerk:
		m.Origin = channels.FromPhone // so that no agent takes it for its own, to edit or delete
		_, err := store.Change(a.log, func(l store.Ledger) bool { return l.Seize(m) })
		b.check("recording a notice", err)
	default:
		b.check("recording a sent message", a.log.RecordSent(m))
		b.learn(a, a.opened(e.to)...)
		if verb := e.action.Verb; b.supervisor != nil && (verb == Delete || verb == ClosePoll) {
			b.supervisor.Ended(m.Channel, m.Target.Timestamp, verb)
		}
	}
	if m.Kind == channels.KindMessage || m.Target.Timestamp == 0 {
		return m.Timestamp
	}
	return m.Target.Timestamp
}

// opened returns the news that an admitted chat has had a message.
func (a *account) opened(to destination) []channels.Chat {
	speaker := cmp.Or(to.person.UUID, a.dir.Self().UUID)
	if speaker == "" || to.chat == "" || a.dir.Known(to.chat) || !a.dir.Admits(to.chat) {
		return nil
	}
	return []channels.Chat{{ID: to.chat, Name: to.person.Name, Number: to.person.Number, Speakers: []channels.UUID{speaker}}}
}
