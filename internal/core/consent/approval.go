package consent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// retryInterval is when an approved action is tried again, by any process. Its key keeps that safe.
const retryInterval = 5 * time.Second

var (
	errExpired = errors.New("no owner decided before the approval card expired, and silence is not consent")
	errGone    = errors.New("the approval card is gone, and no decision is known")
)

// Review implements [outbound.Approver].
func (s *Service) Review(ctx context.Context, p outbound.Proposal) (outbound.Outcome, bool) {
	p.Action = asShown(p.Action)
	content := p.Action
	content.Phone = false // the same call is the same whichever process renders it
	digest, err := content.Digest(sha256.New())
	if err != nil {
		return outbound.Refusal(err), true
	}
	wanted := card{Agent: p.Agent, To: p.To, Summary: summary(p), Digest: digest}
	type review struct {
		card                     cardRecord
		approved, added, unshown bool
	}
	cardErr := checkCardSize(p)
	found, err := store.Write(s.log(), func(tx store.RecordTx) review {
		// The card comes first, or a repeat after "always" would send again.
		if r := findCard(tx, wanted.repeats); r.Key != "" {
			return review{card: r, unshown: r.Value.isOpen(tx) && len(r.Value.Shown) == 0 && !r.Value.Sending.inProgress(tx)}
		}
		if !slices.ContainsFunc(p.Untrusted, func(to outbound.Recipient) bool { return !standingApprovals.Has(tx, string(to.Address)) }) {
			return review{approved: true}
		}
		if cardErr != nil || len(actions.Channels(tx)) >= maxOpenCards {
			return review{}
		}
		wanted.Sending = beginSend(tx)
		r := s.addCard(tx, wanted)
		if cardErr = putAction(tx, r, p.Action); cardErr != nil {
			withdrawCard(tx, r.Key)
			return review{}
		}
		return review{card: r, added: true, unshown: true}
	})
	switch r := found.card; {
	case err != nil:
	case found.approved:
		return outbound.Outcome{}, false
	case r.Key == "":
		err = cmp.Or(cardErr, fmt.Errorf("%d approval cards are open already; wait for the owner", maxOpenCards))
	case found.unshown:
		p.Agent = r.Value.Agent // the text has to be that of the first attempt
		err = s.show(ctx, r, cardText(r, details(p)), p.Action.Files)
	}
	if err != nil {
		return outbound.Refusal(err), true
	}
	outcome := outcomeOf(found.card)
	outcome.Repeat = !found.added
	return outcome, true
}

// repeats reports whether c asks the same as an earlier card, whose number may have turned out to be c's chat.
func (c card) repeats(earlier card) bool {
	to := c.To.Address
	return c.Digest == earlier.Digest && (to == earlier.To.Address || (to != "" && to == earlier.Outcome.Chat))
}

func outcomeOf(r cardRecord) outbound.Outcome {
	switch {
	case r.Key == "":
		return outbound.Refusal(errGone)
	case r.Value.State == cardClosed || r.Value.State == cardRefused:
		return r.Value.Outcome
	}
	return outbound.Outcome{
		Status: outbound.Pending, Approval: r.Value.ID,
		Reason: "Not sent yet: the owner has been asked, and it goes out by itself if they approve. " +
			"The same call again waits for their decision, and asks nothing new; signal_sent_log shows the outcome later.",
	}
}

// Await returns what has become of a pending action by the time ctx ends. Any
// other outcome is returned as it is.
func (s *Service) Await(ctx context.Context, outcome outbound.Outcome) outbound.Outcome {
	if outcome.Status != outbound.Pending {
		return outcome
	}
	r, err := s.awaitCard(ctx, outcome.Approval)
	if err != nil {
		return outcome
	}
	return outcomeOf(r)
}

// A task is a card that needs attention, with its action.
type task struct {
	cardRecord
	action storedAction
}

// sweepCards carries out what is approved, and closes and drops the other cards in their time.
func (s *Service) sweepCards(ctx context.Context, queues *async.JobQueues) error {
	due, err := store.Read(s.log(), cards.Due)
	for _, r := range due {
		queues.Add(ctx, cmp.Or(string(r.Channel), r.Key), r.Key, func() error {
			t, err := store.Write(s.log(), func(tx store.RecordTx) task { return claimCard(tx, r.Key) })
			if t.Key == "" {
				return err
			}
			return s.execute(ctx, t)
		})
	}
	return err
}

// claimCard returns a task without a key if the card is no longer due, or has no action.
func claimCard(tx store.RecordTx, code string) task {
	r, found := cards.Get(tx, code)
	if !found || r.Due.After(tx.Now()) {
		return task{}
	}
	switch action, pending := actions.Get(tx, code); {
	case r.Value.State == cardClosed:
		cards.Delete(tx, code)
	case !pending:
		closeCard(tx, r, outbound.Refusal(errExpired))
	default:
		if r.Value.State == cardOpen {
			r.Value.State, r.Value.Outcome = cardRefused, outbound.Refusal(errExpired)
		}
		r.Due = tx.Now().Add(retryInterval)
		cards.Put(tx, r)
		return task{r, withoutContent(tx, r, action.Value)}
	}
	return task{}
}

func (s *Service) execute(ctx context.Context, t task) error {
	c, agent := t.Value, s.approvedSender(t.Value.Agent)
	outcome := c.Outcome
	if c.State == cardApproved {
		t.action.Key = cmp.Or(t.action.Key, "approved:"+c.ID)
		if action, err := s.openAction(t.Key, t.action); err != nil {
			outcome = outbound.Refusal(err) // if the disk is the cause, closing fails too, and the card stays approved
		} else {
			outcome = s.send(ctx, agent, c.To.Address, action)
		}
		outcome.Repeat = false
		if ctx.Err() != nil || (outcome.Temporary && time.Since(c.Expires) < outcomeTTL) {
			return nil //nolint:nilerr // the card stays approved, for the next sweep
		}
	}
	closed, err := store.Write(s.log(), func(tx store.RecordTx) bool {
		r, found := cards.Get(tx, t.Key)
		if found = found && r.Value.State != cardClosed; found {
			closeCard(tx, r, outcome)
			moveStandingApproval(tx, c.To.Address, outcome.Chat)
			s.admitGuest(tx, t, outcome)
		}
		return found
	})
	switch {
	case !closed:
		return err
	case c.State == cardRefused:
		return agent.RecordRefusal(c.To, t.action.Action, outcome)
	}
	s.notifyOwner(c.DecidedIn, outcomeText(t.Key, outcome))
	return nil
}
