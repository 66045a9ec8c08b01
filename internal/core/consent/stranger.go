package consent

import (
	"encoding/json"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// Strangers' cards are counted apart from all others.
const (
	maxStrangerCards = 10
	// These two are for each stranger.
	maxHeldMessages = 20
	maxHeldBytes    = 256 << 10

	previewChars = 200
)

// held has the messages of the strangers whose card is open. No agent can reach them.
const held store.Records[inbound.StrangerMessage] = "stranger-message"

type heldRecord = store.Record[inbound.StrangerMessage]

// OfferStranger implements [inbound.Interceptor].
func (s *Service) OfferStranger(m inbound.StrangerMessage) (inbound.Handling, error) {
	if !s.options.AskAboutStrangers && s.options.GuestTime == 0 {
		return inbound.Passed, nil
	}
	return store.Write(s.log(), func(tx store.RecordTx) inbound.Handling {
		stored := access.StoredFor(tx.Overrides(), m.Chat.ID, m.Chat.Number)
		switch {
		case stored.Mode != "" || stored.GuestUntil.After(tx.Now()) || s.mayBecomeGuest(tx, m.Chat):
			return inbound.Deferred
		case !s.options.AskAboutStrangers || tx.Has(m.Message):
			return inbound.Passed
		}
		return s.hold(tx, m)
	})
}

func (s *Service) hold(tx store.RecordTx, m inbound.StrangerMessage) inbound.Handling {
	open := strangerCards(tx)
	i := slices.IndexFunc(open, func(r cardRecord) bool { return r.Channel == m.Chat.ID })
	if i >= 0 && !open[i].Value.isOpen(tx) {
		closeCard(tx, open[i], outbound.Refusal(errExpired))
		open, i = slices.Delete(open, i, i+1), -1
	}
	r := heldRecord{Key: m.Message.EventID(), Channel: m.Chat.ID, Value: m}
	waiting := held.In(tx, r.Channel)
	switch {
	case tx.Has(m.Message): // it went with the card that has just expired
		return inbound.Passed
	case slices.ContainsFunc(waiting, func(other heldRecord) bool { return other.Key == r.Key }):
		return inbound.Taken
	case m.Message.Kind == channels.KindDelete:
		eraseDeleted(tx, waiting, m.Message.Target)
		return inbound.Passed
	case !fitsHold(append(waiting, r)):
		return inbound.Passed
	case i >= 0:
	case m.Message.Kind != channels.KindMessage || len(open) >= maxStrangerCards:
		return inbound.Passed
	default:
		from := outbound.Labelled(m.Chat.ID, m.Chat.Name, channels.OneLine(m.Chat.Number, 20))
		request := accessRequest{Mode: contacts.ModeOn, Number: m.Chat.Number, Unidentified: m.Unidentified}
		s.addAccessCard(tx, from, request, strangerDetails(from, m.Message))
	}
	held.Put(tx, r)
	return inbound.Taken
}

func fitsHold(messages []heldRecord) bool {
	encoded, err := json.Marshal(messages)
	return err == nil && len(messages) <= maxHeldMessages && len(encoded) <= maxHeldBytes
}

func strangerDetails(from outbound.Recipient, m channels.Message) string {
	details := "A stranger has written: " + from.Label
	// The card stays on the owner's phone, where a disappearing message must not.
	if preview := channels.OneLine(m.Body.Plain, previewChars); preview != "" && m.ExpiresIn == 0 {
		details += quoteBlock(preview)
	}
	return details + "\nYes lets them in, and the agent gets what they wrote. No blocks them."
}

// strangerCards returns those that have not been closed.
func strangerCards(tx store.RecordTx) []cardRecord {
	return slices.DeleteFunc(cards.All(tx), func(r cardRecord) bool { return !r.Value.isStrangers() || r.Value.State != cardOpen })
}

// eraseDeleted erases a held message that its author has deleted, with its edits.
func eraseDeleted(tx store.RecordTx, waiting []heldRecord, target channels.Ref) {
	versions := []channels.Timestamp{target.Timestamp}
	same := func(r heldRecord) bool {
		m := r.Value.Message
		return slices.Contains(versions, m.Timestamp) || slices.Contains(versions, m.Subject().Timestamp)
	}
	for i := slices.IndexFunc(waiting, same); i >= 0; i = slices.IndexFunc(waiting, same) {
		m := waiting[i].Value.Message
		versions = append(versions, m.Timestamp, m.Subject().Timestamp)
		eraseHeld(tx, waiting[i])
		waiting = slices.Delete(waiting, i, i+1)
	}
}

// eraseHeld leaves a marker, so that the daemon's replay of the message makes no new card.
func eraseHeld(tx store.RecordTx, r heldRecord) {
	held.Delete(tx, r.Key)
	if !tx.Has(r.Value.Message) {
		tx.StoreMarker(r.Value.Message)
	}
}

// strangerModes returns, by their cards' codes, the modes that waiting strangers have been given.
// It has [contacts.ModeDefault] for those who have turned out to be heard anyway.
func strangerModes(tx store.RecordTx) map[string]contacts.Mode {
	waiting := strangerCards(tx)
	if len(waiting) == 0 {
		return nil
	}
	modes, stored := map[string]contacts.Mode{}, tx.Overrides()
	isStored := func(h heldRecord) bool { return tx.Has(h.Value.Message) }
	for _, r := range waiting {
		mode := access.StoredFor(stored, r.Channel, r.Value.Access.Number).Mode
		if r.Value.isOpen(tx) && (mode != "" || (r.Value.Access.Unidentified && slices.ContainsFunc(held.In(tx, r.Channel), isStored))) {
			modes[r.Key] = contacts.Mode(mode)
		}
	}
	return modes
}

// closeStrangerCards closes the cards of those who have been given a mode, in
// whatever way, and delivers what they wrote unless that mode is off.
func closeStrangerCards(tx store.RecordTx) {
	for code, mode := range strangerModes(tx) {
		r, _ := cards.Get(tx, code)
		for _, h := range held.In(tx, r.Channel) {
			access.AdmitStranger(tx, h.Value.Chat, h.Value.Message, mode)
		}
		r.Value.DecidedIn = r.Channel // by a command, if not on the card
		closeCard(tx, r, outbound.Outcome{})
	}
}
