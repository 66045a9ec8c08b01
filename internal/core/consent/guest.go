package consent

import (
	"cmp"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// admitGuest lets somebody answer a message that an owner has approved on a card.
// A standing approval doesn't count, or an agent could prolong that by itself.
func (s *Service) admitGuest(tx store.RecordTx, t task, outcome outbound.Outcome) {
	if s.options.GuestTime > 0 && t.Value.State == cardApproved && t.action.Verb == outbound.Send && outcome.Status != outbound.Failed {
		access.AdmitGuest(tx, cmp.Or(outcome.Chat, t.Value.To.Address), tx.Now().Add(s.options.GuestTime))
	}
}

// mayBecomeGuest reports whether an approved send to somebody has yet to be recorded. Their answer may be quicker.
func (s *Service) mayBecomeGuest(tx store.RecordTx, chat channels.Chat) bool {
	return s.options.GuestTime > 0 && slices.ContainsFunc(cards.All(tx), func(r cardRecord) bool {
		return r.Value.State == cardApproved && r.Channel != "" && (r.Channel == chat.ID || r.Channel == channels.ID(chat.Number))
	})
}
