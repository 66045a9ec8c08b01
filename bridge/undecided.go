package bridge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/signalcli"
	"signal-mcpl/internal/store"
)

const (
	undecidedRetry = 20 * time.Millisecond
	reviewChunk    = 100
	// lookupPerSender is how often somebody who is heard anyway can cause a lookup.
	lookupPerSender = time.Hour
)

// A decision is what becomes of a message.
type decision int

const (
	admitted  decision = iota
	discarded          // dropped, or taken by the supervisor
	// deferred messages wait for a moment, behind a send or a lookup.
	deferred
	// unidentified messages wait until the listed numbers have their UUIDs.
	unidentified
)

// A speaker is a sender in one chat, whose messages keep their order.
type speaker struct {
	chat   channels.ID
	author channels.UUID
}

func speakerOf(e signalcli.Event) speaker { return speaker{e.Chat.ID, e.Sender.UUID} }

// An undecidedIndex says whose messages are committed as undecided, so that
// they are read again only when there is reason to.
type undecidedIndex struct {
	// unidentified has each speaker's first message, without its content.
	unidentified map[speaker]signalcli.Event
	deferred     map[speaker]bool
	// lookups has the lookup that a heard sender has caused, until it ends.
	lookups map[speaker]senderLookup
}

type senderLookup struct {
	done      <-chan struct{}
	immediate bool
}

func (x undecidedIndex) has(s speaker) bool {
	_, found := x.unidentified[s]
	return found || x.deferred[s]
}

func (x undecidedIndex) add(e signalcli.Event, d decision) {
	s := speakerOf(e)
	if d == deferred {
		x.deferred[s] = true
	} else if _, found := x.unidentified[s]; !found {
		e.Message = &channels.Message{Origin: e.Message.Origin}
		x.unidentified[s] = e
	}
}

func eventOf(u store.Undecided) signalcli.Event {
	return signalcli.Event{Message: &u.Message, Sender: u.Sender, Peer: u.Peer, Chat: u.Chat, Posted: u.Posted}
}

// keep adds a message to the batch as undecided.
func (in *intake) keep(e signalcli.Event, d decision) {
	in.batch.Undecided = append(in.batch.Undecided, store.Undecided{
		Unidentified: d == unidentified, Message: *e.Message, Sender: e.Sender, Peer: e.Peer, Chat: e.Chat, Posted: e.Posted,
	})
	in.undecided.add(e, d)
}

// loadUndecided takes over what earlier runs have left in an account's log.
func (in *intake) loadUndecided(ctx context.Context, a *account) {
	in.indexed = a
	in.undecided = undecidedIndex{map[speaker]signalcli.Event{}, map[speaker]bool{}, map[speaker]senderLookup{}}
	var waiting []store.Undecided
	in.insist(ctx, "reading undecided messages", func() (err error) {
		waiting, err = a.log.AdoptUndecided(in.batch.Reader.Name)
		return err
	})
	for _, first := range waiting {
		if e := eventOf(first); in.mayBeListed(a, e) {
			in.undecided.add(e, unidentified)
			in.discovery.request()
		} else {
			in.undecided.add(e, deferred)
		}
	}
}

// reviewIdentified marks for review the senders who can be decided on by now.
func (in *intake) reviewIdentified(a *account) {
	for s, first := range in.undecided.unidentified {
		if !in.mayBeListed(a, first) {
			delete(in.undecided.unidentified, s)
			in.undecided.deferred[s] = true
		}
	}
}

// reviewDeferred decides again on each speaker's messages, up to the first that still has to wait.
func (in *intake) reviewDeferred(ctx context.Context, a *account) {
	for s := range in.undecided.deferred {
		waiting, err := a.log.UndecidedFrom(in.batch.Reader.Name, s.chat, s.author, reviewChunk)
		if !in.check("reading undecided messages", err) {
			return
		}
		if len(waiting) < reviewChunk {
			delete(in.undecided.deferred, s)
		}
		for _, u := range waiting {
			d := in.decide(a, eventOf(u))
			if d == admitted {
				in.batch.Admitted = append(in.batch.Admitted, u.ID)
			} else if d == discarded {
				in.batch.Discarded = append(in.batch.Discarded, u.ID)
			} else {
				delete(in.undecided.deferred, s)
				in.undecided.add(eventOf(u), d)
				break
			}
		}
		if len(in.batch.Messages) >= maxIntakeBatch {
			in.commit(ctx)
		}
	}
}

// mayBeListed reports whether a message is not heard only because a listed
// number, which may be its sender's, has no UUID yet.
func (in *intake) mayBeListed(a *account, e signalcli.Event) bool {
	person, policy := e.Sender, in.options.Policy
	if e.Message != nil && e.Message.Origin == channels.FromPhone {
		person = e.Peer // the phone is heard in the chats of those who are
	}
	verdict, owner := a.dir.Hears(e.Chat.ID, e.Sender, e.Peer), a.dir.Owner(e.Sender)
	switch {
	case verdict == contacts.Undecided:
		return true
	case verdict == contacts.Heard || owner == contacts.Heard || person.UUID == "" || a.dir.Complete(person).Number != "":
		return false
	case verdict == contacts.Unlisted && len(a.withoutUUID(policy.Users)) > 0:
		return true
	}
	return e.Chat.ID.Person() == e.Sender.UUID && (owner == contacts.Undecided || len(a.withoutUUID(policy.Owners)) > 0)
}

// lookupFor returns the lookup that may show a heard sender to be an owner, or
// somebody who was written to by number. Its channel is nil if none is under way.
func (in *intake) lookupFor(a *account, e signalcli.Event) senderLookup {
	s := speakerOf(e)
	if lookup, found := in.undecided.lookups[s]; found && !closed(lookup.done) {
		return lookup
	}
	delete(in.undecided.lookups, s)
	if s.chat.Person() != s.author || a.dir.Complete(e.Sender).Number != "" {
		return senderLookup{}
	}
	numbers, latestSend := in.numbersWithoutUUID(a)
	if len(numbers) == 0 {
		return senderLookup{}
	}
	if _, due := in.lookedUp.allow(fmt.Sprint(s.author, latestSend)); due {
		done, immediate := in.discovery.request()
		in.undecided.lookups[s] = senderLookup{done, immediate}
	}
	return in.undecided.lookups[s]
}

// numbersWithoutUUID is read once for each batch.
func (in *intake) numbersWithoutUUID(a *account) (numbers []string, latestSend int64) {
	if in.writtenTo == nil {
		numbers, latestSend, err := a.log.NumbersWrittenTo()
		in.check("reading the sent log", err)
		in.writtenTo = &writtenTo{numbers, latestSend}
	}
	policy := in.options.Policy
	return slices.Concat(in.writtenTo.numbers, a.withoutUUID(policy.Users), a.withoutUUID(policy.Owners)), in.writtenTo.latestSend
}

type writtenTo struct {
	numbers    []string
	latestSend int64
}
