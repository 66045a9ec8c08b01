package consent

import (
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/store"
)

const howToDecide = `Nothing was decided, and the agent has not seen that. ` +
	`Send a new message with only "approve" or "reject" and the card's code; "pending" lists the open ones.`

// hideCodes takes whatever else in an owner's chat would show the agent a code.
func hideCodes(tx store.RecordTx, a inbound.Arrival) response {
	if isOwnNotice(a) {
		return takeMessage(tx, a, "")
	}
	text := strings.ToUpper(a.Body.Plain)
	if slices.ContainsFunc(cards.All(tx), func(r cardRecord) bool { return strings.Contains(text, r.Key) }) {
		return takeMessage(tx, a, howToDecide)
	}
	return response{}
}

// isOwnNotice reports whether a message is the echo of the bridge's own.
func isOwnNotice(a inbound.Arrival) bool {
	return a.Origin == channels.FromPhone && strings.HasPrefix(a.Body.Plain, inbound.NoticeMark)
}

// takeAmbiguousDecision takes what an owner may believe to have decided an open
// card: a decision without a code, or any other reply to the card.
func takeAmbiguousDecision(tx store.RecordTx, a inbound.Arrival) response {
	verb, rest := firstWord(a.Body.Plain)
	isBare := rest == "" && slices.Contains(decisions, verb)
	if a.Kind != channels.KindMessage || (!isBare && a.Quote == nil) {
		return response{}
	}
	mayBeMeant := func(r cardRecord) bool {
		message, _ := r.Value.shownTo(a)
		return isBare || message == a.Quote.Timestamp
	}
	if !slices.ContainsFunc(openCards(tx), mayBeMeant) || tx.Has(a.Message) || quotesQuestion(tx, a) {
		return response{}
	}
	return takeMessage(tx, a, howToDecide)
}

// takeMessage keeps a message from every agent. Of all processes, one replies.
func takeMessage(tx store.RecordTx, a inbound.Arrival, reply string) response {
	if !tx.StoreMarker(a.Message) {
		reply = ""
	}
	return response{inbound.Taken, reply}
}
