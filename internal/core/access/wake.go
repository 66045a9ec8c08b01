package access

import (
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/store"
)

// Reader returns what writes a message's text and tags for an agent.
func (v View) Reader() channels.Reader {
	dir := v.Dir
	return channels.Reader{
		Self: dir.Self().UUID, WakeWords: v.rules.wakeWords, Name: dir.Name, Shared: v.rules.Shared(),
		Waking: func(chat channels.ID) channels.Waking {
			switch mode := dir.ChosenMode(chat, channels.Person{UUID: chat.Person()}); {
			case mode == contacts.ModeWatch || !dir.MutedUntil(chat).IsZero():
				return channels.WakeNever
			case mode == contacts.ModeActive:
				return channels.WakeAlways
			}
			return channels.WakeWhenAddressed
		},
		Guest: func(chat channels.ID) bool { return !dir.GuestUntil(chat).IsZero() },
	}
}

// Wakes reports whether a message is addressed to the agent.
func (v View) Wakes(m channels.Message) bool { return v.Reader().Addressing(m) != nil }

// OthersCanWake reports whether the lists, a stored mode or a guest's time let anybody but an owner wake the agent.
func (v View) OthersCanWake() bool {
	for address, o := range v.Dir.Overrides() {
		heard := o.Mode == contacts.ModeOn || o.GuestUntil.After(time.Now())
		if (o.Mode == contacts.ModeActive || (heard && !address.IsGroup())) && !v.IsOwnersChat(address) {
			return true
		}
	}
	p := v.rules.policy
	isNoOwner := func(user channels.Person) bool { return !slices.ContainsFunc(p.Owners, user.Is) }
	return slices.ContainsFunc(p.Users, isNoOwner) || len(p.OpenGroups)+len(p.ActiveGroups) > 0
}

// Shared reports whether the account is a person's own.
func (r *Rules) Shared() bool { return r.policy.SharedAccount }

// MarkArrival notes on a message what must hold for it even after the modes have
// changed. Other processes read it too, so what the settings say of a chat is left out.
func (v View) MarkArrival(m *channels.Message) {
	mode, source := v.Dir.Mode(m.Channel)
	m.Quiet = m.Quiet || (mode == contacts.ModeWatch && source == contacts.SourceStored) || !v.Dir.MutedUntil(m.Channel).IsZero()
	m.Guest = m.Guest || source == contacts.SourceGuest
	if m.Channel.IsGroup() || v.rules.Shared() {
		reader, text := v.Reader(), *m
		reader.Waking, reader.Coalescing, text.Quiet = nil, true, false
		m.Addressing = reader.Addressing(text)
	}
}

// Two programs that answer each other would never stop.
const (
	// MaxRounds is how many quick rounds one sender gets with the agent.
	MaxRounds = 40
	// A round is quick if the sender answers the agent within quickRound.
	quickRound = time.Minute
	// RoundsResetAfter is the sender's silence after which the count starts again.
	RoundsResetAfter = 10 * time.Minute
)

// CountRound returns a chat's rounds after a message that is heard there, and
// whether its sender has had too many to wake the agent.
func (v View) CountRound(r store.Rounds, m channels.Message) (_ store.Rounds, tooMany bool) {
	if m.Kind != channels.KindMessage && m.Kind != channels.KindCall {
		return r, m.Author == r.Sender && r.Count >= MaxRounds && time.Since(r.Heard) < RoundsResetAfter
	}
	if m.Author != r.Sender || time.Since(r.Heard) >= RoundsResetAfter {
		r.Sender, r.Count = m.Author, 0
	}
	switch {
	case m.Origin != channels.FromOthers || v.IsOwner(channels.Person{UUID: m.Author}):
	case r.Count >= MaxRounds || r.Sent.Equal(r.Counted):
	case time.Since(r.Sent) > quickRound:
		r.Count = 0
	default:
		if r.Count++; r.Count == 1 {
			r.First = r.Sent
		}
	}
	r.Counted, r.Heard = r.Sent, time.Now()
	return r, r.Count >= MaxRounds
}
