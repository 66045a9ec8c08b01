package consent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

const (
	maxOpenCards = 20
	// outcomeTTL is how long the same call gets a closed card's outcome instead of a new card.
	outcomeTTL = 5 * time.Minute
)

// A card's key is its code, which no agent ever learns.
const (
	cards             store.Records[card]   = "card"
	standingApprovals store.Records[string] = "standing" // the label of a chat that is approved for good
)

type cardRecord = store.Record[card]

type cardState string

const (
	cardOpen     cardState = "open"
	cardApproved cardState = "approved" // and yet to be carried out
	cardRefused  cardState = "refused"  // and yet to be put in the sent log
	cardClosed   cardState = "closed"
)

// A card is a request for the owners' approval.
type card struct {
	// ID is unique, and unlike the code no secret.
	ID string `json:"id"`
	// Digest is that of the action.
	Digest string `json:"digest,omitempty"`
	Agent  string `json:"agent"`
	// To is zero unless the card is about a chat.
	To      outbound.Recipient `json:"to,omitzero"`
	Summary string             `json:"summary"`
	// WaitingProcess is set for a host's own prompt, to the process that waits for the decision.
	WaitingProcess string `json:"prompter,omitempty"`
	// Access is set for a card that would give its chat a mode.
	Access  *accessRequest `json:"access,omitempty"`
	Created time.Time      `json:"created"`
	Expires time.Time      `json:"expires"`

	Sending pendingSend `json:"posting,omitzero"`
	// Shown maps the chat of each owner who got the card to its id, or to zero if that is unknown.
	Shown map[channels.ID]channels.Timestamp `json:"shown"`

	State cardState `json:"state"`
	// DecidedIn is the chat of the owner who decided.
	DecidedIn channels.ID      `json:"decidedIn,omitempty"`
	Allowed   bool             `json:"allowed,omitempty"`
	Outcome   outbound.Outcome `json:"outcome,omitzero"`
}

func (c card) isOpen(tx store.RecordTx) bool {
	return c.State == cardOpen && tx.Now().Before(c.Expires) && (c.WaitingProcess == "" || tx.IsRunning(c.WaitingProcess))
}

// openCards returns them oldest first.
func openCards(tx store.RecordTx) []cardRecord {
	return slices.DeleteFunc(cards.All(tx), func(r cardRecord) bool { return !r.Value.isOpen(tx) })
}

const codeLetters, codeDigits = "ACDEFGHJKMNPRTVWXY", "2345679"

// newCode has digits between its letters, so that no word reads as a code.
func newCode() string {
	var code [5]byte
	rand.Read(code[:])
	for i, random := range code {
		alphabet := []string{codeLetters, codeDigits}[i%2]
		code[i] = alphabet[int(random)%len(alphabet)]
	}
	return string(code[:])
}

func cardWithID(tx store.RecordTx, id string) cardRecord {
	return findCard(tx, func(c card) bool { return c.ID == id })
}

// findCard returns a record without a key if none matches.
func findCard(tx store.RecordTx, matches func(card) bool) (r cardRecord) {
	all := cards.All(tx)
	if i := slices.IndexFunc(all, func(r cardRecord) bool { return matches(r.Value) }); i >= 0 {
		r = all[i]
	}
	return r
}

// addCard gives a card its code and its time.
func (s *Service) addCard(tx store.RecordTx, c card) cardRecord {
	c.State, c.Created, c.Expires = cardOpen, tx.Now(), tx.Now().Add(s.options.CardTTL)
	c.ID, c.Shown = rand.Text(), map[channels.ID]channels.Timestamp{}
	r := cardRecord{Channel: c.To.Address, Due: c.Expires, Value: c}
	for r.Key == "" || cards.Has(tx, r.Key) {
		r.Key = newCode()
	}
	cards.Put(tx, r)
	return r
}

// updateCard changes a card, if it is still there.
func updateCard(tx store.RecordTx, code string, change func(*card)) {
	if r, found := cards.Get(tx, code); found {
		change(&r.Value)
		cards.Put(tx, r)
	}
}

// closeCard keeps the outcome for a while, and nothing of the content.
func closeCard(tx store.RecordTx, r cardRecord, outcome outbound.Outcome) {
	r.Value.State, r.Value.Outcome, r.Due = cardClosed, outcome, tx.Now().Add(outcomeTTL)
	eraseAction(tx, r.Key)
	unsentCards.Delete(tx, r.Key)
	if r.Value.isStrangers() {
		for _, message := range held.In(tx, r.Channel) {
			eraseHeld(tx, message)
		}
	}
	cards.Put(tx, r)
}

// withdrawCard erases a card that no owner has seen.
func withdrawCard(tx store.RecordTx, code string) {
	cards.Delete(tx, code)
	eraseAction(tx, code)
}

// show sends a card to each owner who lacks it. If nobody gets it, it is withdrawn.
func (s *Service) show(ctx context.Context, r cardRecord, text string, files []attachments.File) error {
	files = slices.Clone(files)
	for i, file := range files {
		files[i].MIME = file.Sniff() // a document that is called a picture would show as a broken one
	}
	problem, err := s.sendCard(ctx, s.owners, r, outbound.Action{Text: text, Files: files}, nil)
	if err != nil {
		return err
	}
	shown, err := store.Write(s.log(), func(tx store.RecordTx) bool { return finishShowing(tx, r.Key) })
	if err == nil && !shown {
		err = errors.New("it needs an owner's approval, and no owner could be reached (" + cmp.Or(problem, "the call was cancelled") + ")")
	}
	return err
}

// sendCard sends a card's message to each owner, at most once, and records who has it as
// soon as they do. The problem is why one of them doesn't, and the error is the log's.
func (s *Service) sendCard(
	ctx context.Context, owners []string, r cardRecord, message outbound.Action, stillNeeded func() bool,
) (problem string, err error) {
	message.Verb, message.Key, message.SharedKey = outbound.Send, "card:"+r.Value.ID, true
	var queues async.JobQueues
	var mu sync.Mutex
	for _, owner := range owners {
		queues.Add(ctx, owner, "", func() error {
			outcome := s.sendAsSystem(ctx, owner, message, stillNeeded)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case outcome.Status == outbound.Failed:
				problem = outcome.Reason
			case !showsAll(outcome, len(message.Files)):
				problem = "some of the card's files may not have arrived"
			default:
				err = cmp.Or(err, s.recordShown(r.Key, cmp.Or(outcome.Chat, channels.ID(owner)), outcome))
			}
			return nil
		})
	}
	queues.Wait()
	return problem, err
}

// showsAll reports whether an owner who has a card surely has its files too.
// Several may take several messages, of which the card is the last.
func showsAll(outcome outbound.Outcome, files int) bool {
	return outcome.Status == outbound.Sent || (outcome.Status == outbound.Unknown && files <= 1)
}

// recordShown takes an owner's address for their chat while that is not known.
func (s *Service) recordShown(code string, chat channels.ID, outcome outbound.Outcome) error {
	return store.Update(s.log(), func(tx store.RecordTx) {
		updateCard(tx, code, func(c *card) { c.Shown[chat] = slices.Max(append(messagesOf(outcome), 0)) })
	})
}

// finishShowing reports whether any owner has a card, and withdraws it if not.
func finishShowing(tx store.RecordTx, code string) (shown bool) {
	r, _ := cards.Get(tx, code)
	if len(r.Value.Shown) == 0 {
		withdrawCard(tx, code)
		return false
	}
	r.Value.Sending = pendingSend{}
	cards.Put(tx, r)
	return true
}

// awaitCard returns a card once it is closed, or as it stands when ctx ends. Its key is empty if it is gone.
func (s *Service) awaitCard(ctx context.Context, id string) (cardRecord, error) {
	for {
		changed := s.log().Changed()
		r, err := store.Read(s.log(), func(tx store.RecordTx) cardRecord { return cardWithID(tx, id) })
		if r.Key == "" || r.Value.State == cardClosed || !s.wait(ctx, changed) {
			return r, err
		}
	}
}

func (s *Service) isCard(chat channels.ID, message channels.Timestamp) bool {
	all, err := store.Read(s.log(), cards.All)
	return err != nil || slices.ContainsFunc(all, func(r cardRecord) bool { return r.Value.Shown[chat] == message })
}
