package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
)

// findOne returns the action's target, among the messages that accept lets through.
func (op *sendOp) findOne(accept func(store.Entry) error) (store.Entry, error) {
	found, err := op.view.Find(op.to.key(), op.action.Target)
	if accept != nil {
		found = slices.DeleteFunc(found, func(entry store.Entry) bool {
			why := accept(entry)
			err = cmp.Or(err, why)
			return why != nil
		})
	}
	switch len(found) {
	case 0:
		return store.Entry{}, err
	case 1:
		return found[0], nil
	}
	return store.Entry{}, fmt.Errorf("%d people wrote a message with that id; leave replyTo out, or name the targetAuthor", len(found))
}

func byAgent(e store.Entry) error {
	if e.Origin != channels.FromAgent {
		return errors.New("only messages that you sent can be changed")
	}
	return nil
}

// targetRef returns the action's target and how to name its author to the daemon.
func (op *sendOp) targetRef(ctx context.Context) (ref channels.Ref, author string, err error) {
	person := op.view.Dir.Complete(op.action.TargetAuthor)
	if person.UUID == "" && person.Number != "" {
		found, _ := op.view.Contacts(ctx, person.Number) // the daemon gets the number anyway
		if len(found) > 0 {
			person.UUID = found[0].UUID
		}
	}
	ref = channels.Ref{Author: person.UUID, Timestamp: op.action.Target}
	if op.action.TargetAuthor == (channels.Person{}) {
		target, err := op.findOne(nil)
		if err != nil {
			return ref, "", fmt.Errorf("%w; for a message from before the history, give targetAuthor", err)
		}
		ref, person = target.Subject(), channels.Person{UUID: target.Author, Number: op.view.Dir.Self().Number}
	} else if op.isByAnother(ref) {
		return ref, "", errors.New("that message is by somebody else than the targetAuthor, so phones would ignore a reaction; leave it out")
	}
	if author = cmp.Or(op.action.TargetAuthor.Number, string(person.UUID), person.Number); author == "" {
		err = errors.New("your own messages can't be reacted to until the account is known; " +
			"try again once a message has come in, or ask the operator to set SIGNAL_ACCOUNT")
	}
	return ref, author, err
}

// isByAnother reports whether the log has a message under an id, and surely none by that author.
func (op *sendOp) isByAnother(message channels.Ref) bool {
	found, _ := op.view.Find(op.to.key(), message.Timestamp)
	return len(found) > 0 && message.Author != "" &&
		!slices.ContainsFunc(found, func(m store.Entry) bool { return m.Author == message.Author || m.Author == "" })
}

// findDeletable also finds a message that is erased here, since a phone may
// have missed the first delete, or not have started the timer yet.
func (op *sendOp) findDeletable() (store.Entry, error) {
	found, _ := op.view.Log.Find(op.to.key(), op.action.Target) // findOne reports a failure
	if i := slices.IndexFunc(found, func(m store.Entry) bool { return byAgent(m) == nil }); i >= 0 {
		return found[i], nil
	}
	return op.findOne(byAgent)
}

// keptQuote returns the quote of a reply. An edit replaces the whole message, so it has to repeat that.
func (op *sendOp) keptQuote(reply store.Entry) *channels.Quote {
	if reply.Quote == nil {
		return nil
	}
	found, _ := op.view.Find(op.to.key(), reply.Quote.Timestamp) // what has gone is quoted without its text
	if i := slices.IndexFunc(found, func(m store.Entry) bool { return m.Author == reply.Quote.Author }); i >= 0 {
		return quoteOf(found[i].Message)
	}
	return &channels.Quote{Ref: reply.Quote.Ref}
}

// isErased reports whether the agent could have seen a message that is now deleted or expired.
func (op *sendOp) isErased(message channels.Ref) bool {
	found, _ := op.view.Log.Find(op.to.key(), message.Timestamp) // in doubt, it may still be there
	return slices.ContainsFunc(found, func(m store.Entry) bool {
		return m.Erased && m.Author == message.Author && op.view.MayRead(m.Message)
	})
}
