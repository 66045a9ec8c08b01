package consent

import (
	"context"
	"fmt"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// unsentCards has, by their codes, the text of the cards about access that some owner still lacks.
const unsentCards store.Records[string] = "card-unsent"

// resendInterval is when such a card is tried again, by any process. Its key keeps that safe.
const resendInterval = 30 * time.Second

// identifyTime is how long the card about an unidentified stranger waits for the lookup that may make it needless.
const identifyTime = 5 * time.Second

// An accessRequest is what a card asks that would give a chat a mode.
type accessRequest struct {
	Mode contacts.Mode `json:"mode"`
	// Owner is the chat of the owner who is to confirm their own command. It is empty for a stranger's card.
	Owner channels.ID `json:"owner,omitempty"`
	// Number is the stranger's, if they show it.
	Number string `json:"number,omitempty"`
	// Unidentified is set if the stranger may yet turn out to be listed, or a guest.
	Unidentified bool `json:"unidentified,omitempty"`
}

func (c card) isStrangers() bool { return c.Access != nil && c.Access.Owner == "" }

// addAccessCard opens a card, which [Service.sweepAccessCards] then sends.
func (s *Service) addAccessCard(tx store.RecordTx, about outbound.Recipient, request accessRequest, details string) {
	r := s.addCard(tx, card{To: about, Summary: fmt.Sprintf("set %s to %s", about.Label, request.Mode), Access: &request})
	unsent := store.Record[string]{Key: r.Key, Channel: r.Channel, Due: tx.Now(), Value: cardText(r, details)}
	if request.Unidentified {
		unsent.Due = unsent.Due.Add(identifyTime)
	}
	unsentCards.Put(tx, unsent)
}

// nextAccessWork returns when a card about access next has to be sent or settled.
func nextAccessWork(tx store.RecordTx, queues *async.JobQueues) time.Time {
	if len(strangerModes(tx)) > 0 {
		return tx.Now()
	}
	return nextDue(unsentCards)(tx, queues)
}

// sweepAccessCards gives each unsent card its own queue, since it may go to several owners.
func (s *Service) sweepAccessCards(ctx context.Context, queues *async.JobQueues) error {
	due, err := store.Write(s.log(), func(tx store.RecordTx) []store.Record[string] {
		closeStrangerCards(tx)
		return unsentCards.Due(tx)
	})
	for _, r := range due {
		queues.Add(ctx, r.Key, r.Key, func() error { return s.sendAccessCard(ctx, r.Key) })
	}
	return err
}

func (s *Service) sendAccessCard(ctx context.Context, code string) error {
	var text string
	r, err := store.Write(s.log(), func(tx store.RecordTx) cardRecord {
		unsent, found := unsentCards.Get(tx, code)
		if !found || unsent.Due.After(tx.Now()) {
			return cardRecord{}
		}
		r, _ := cards.Get(tx, code)
		if !r.Value.isOpen(tx) {
			unsentCards.Delete(tx, code)
			return cardRecord{}
		}
		unsent.Due, r.Value.Sending = tx.Now().Add(resendInterval), beginSend(tx)
		unsentCards.Put(tx, unsent)
		cards.Put(tx, r)
		text = unsent.Value
		return r
	})
	if r.Key == "" {
		return err
	}
	owners := []string{string(r.Value.Access.Owner)}
	if r.Value.isStrangers() {
		owners = s.owners
	}
	problem, err := s.sendCard(ctx, owners, r, outbound.Action{Text: text}, neededWhile(s, cards, code, card.isOpen))
	if err != nil {
		return err
	}
	return store.Update(s.log(), func(tx store.RecordTx) {
		updateCard(tx, code, func(c *card) { c.Sending = pendingSend{} })
		if problem == "" && ctx.Err() == nil {
			unsentCards.Delete(tx, code)
		}
	})
}

// decideAccess carries out an owner's decision on a card about access, and returns the reply.
func decideAccess(tx store.RecordTx, r cardRecord) (reply string) {
	switch c := r.Value; {
	case c.Allowed:
		reply = r.Key + " is approved. " + setMode(tx, c.To, c.Access.Mode)
	case c.isStrangers():
		reply = r.Key + " is rejected, and what they wrote is erased. " + setMode(tx, c.To, contacts.ModeOff)
	default:
		reply = r.Key + " is rejected, and nothing has changed."
	}
	closeCard(tx, r, outbound.Outcome{})
	return reply
}

// setMode returns the reply to the owner.
func setMode(tx store.RecordTx, chat outbound.Recipient, mode contacts.Mode) string {
	access.SetMode(tx, chat.Address, mode)
	closeStrangerCards(tx)
	return strings.TrimSpace(fmt.Sprintf("Now %s: %s. %s", describeMode(chat.Address, mode), chat.Label, access.ModeWarning(chat.Address, mode)))
}
