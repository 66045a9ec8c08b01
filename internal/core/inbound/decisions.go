package inbound

import (
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// recordHeard notes, for `signal-mcpl why`, what becomes of a message that is heard.
func (in *intake) recordHeard(m channels.Message) {
	if m.Kind != channels.KindMessage {
		return
	}
	if m.Quote != nil && in.rules.Shared() {
		quoted, _ := in.view.Log.Find(m.Channel, m.Quote.Timestamp) // this is only for the record
		byAgent := slices.ContainsFunc(quoted, func(e store.Entry) bool { return e.Origin == channels.FromAgent })
		m.Quote = &channels.Quote{Ref: m.Quote.Ref, ByAgent: byAgent}
	}
	in.record(in.view.HeardDecision(m))
}

// recordNotHeard leaves out whom the account's own phone writes to.
func (in *intake) recordNotHeard(e signalcli.Event, verdict contacts.Verdict) {
	if m := e.Message; m.Kind == channels.KindMessage && (m.Origin == channels.FromOthers || m.Channel.Person() == m.Author) {
		in.record(store.Decision{Chat: m.Channel, Author: m.Author, Hearing: string(verdict)})
	}
}

// record keeps the last of a batch's equal decisions, and no more of them than the log would.
func (in *intake) record(d store.Decision) {
	decisions := slices.DeleteFunc(in.batch.Decisions, func(other store.Decision) bool { return other == d })
	if len(decisions) > 2*store.MaxDecisions {
		heard := 0
		for _, other := range decisions {
			if other.Heard {
				heard++
			}
		}
		oldest := slices.IndexFunc(decisions, func(other store.Decision) bool { return other.Heard == (heard > store.MaxDecisions) })
		decisions = slices.Delete(decisions, oldest, oldest+1)
	}
	decisions = append(decisions, d)
	in.batch.Decisions = decisions
}
