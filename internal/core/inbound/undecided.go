package inbound

import (
	"context"
	"fmt"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

const (
	// undecidedRetry is for a wait that ends without a change, as when a send runs out of time.
	undecidedRetry = time.Second
	reviewChunk    = 100
	// lookupPerSender is how often somebody who is heard anyway can cause a lookup.
	lookupPerSender = time.Hour
)

// A senderKey is a sender in one chat, whose messages keep their order.
type senderKey struct {
	chat   channels.ID
	author channels.UUID
}

func senderKeyOf(e signalcli.Event) senderKey { return senderKey{e.Chat.ID, e.Sender.UUID} }

// An undecidedIndex says whose messages are committed as undecided, so that
// they are read again only when there is reason to.
type undecidedIndex struct {
	// unidentified has each sender's first message, without its content.
	unidentified map[senderKey]signalcli.Event
	deferred     map[senderKey]bool
	// lookups has the lookup that a heard sender has caused, until it ends.
	lookups map[senderKey]account.Lookup
}

func (x undecidedIndex) has(s senderKey) bool {
	_, found := x.unidentified[s]
	return found || x.deferred[s]
}

func (x undecidedIndex) add(e signalcli.Event, d decision) {
	s := senderKeyOf(e)
	if d == deferred {
		x.deferred[s] = true
	} else if _, found := x.unidentified[s]; !found {
		e.Message = &channels.Message{Origin: e.Message.Origin}
		x.unidentified[s] = e
	}
}

func eventOf(u store.Undecided) signalcli.Event {
	return signalcli.Event{Message: &u.Message, Sender: u.Sender, Peer: u.Peer, Chat: u.Chat, ServerTime: u.ServerTime}
}

func undecidedOf(e signalcli.Event, d decision) store.Undecided {
	return store.Undecided{
		Unidentified: d == unidentified, Message: *e.Message, Sender: e.Sender, Peer: e.Peer, Chat: e.Chat, ServerTime: e.ServerTime,
	}
}

// loadUndecided takes over what earlier runs have left in the account's log.
func (in *intake) loadUndecided(ctx context.Context) {
	in.undecided = undecidedIndex{map[senderKey]signalcli.Event{}, map[senderKey]bool{}, map[senderKey]account.Lookup{}}
	if in.defersAll() {
		return
	}
	var waiting []store.Undecided
	in.logger.RetryWrite(ctx, "reading undecided messages", func() (err error) {
		waiting, err = in.view.Log.AdoptUndecided(in.batch.Reader.Name)
		return err
	})
	for _, first := range waiting {
		if e := eventOf(first); in.view.MayBeListed(e) {
			in.undecided.add(e, unidentified)
			in.accounts.RequestDiscovery()
		} else {
			in.undecided.add(e, deferred)
		}
	}
}

// reviewIdentified marks for review the senders who can be decided on by now.
func (in *intake) reviewIdentified() {
	for s, first := range in.undecided.unidentified {
		if !in.view.MayBeListed(first) {
			delete(in.undecided.unidentified, s)
			in.undecided.deferred[s] = true
		}
	}
}

func (in *intake) reviewDeferred(ctx context.Context) {
	bytes := 0
	for s := range in.undecided.deferred {
		if bytes += in.review(s); len(in.batch.Messages) >= maxBatch || bytes >= maxBatchBytes {
			in.commit(ctx)
			bytes = 0
		}
	}
}

// review decides again on a sender's messages, up to the first that still has to wait.
// It returns the size of those that it has looked at.
func (in *intake) review(s senderKey) (bytes int) {
	waiting, more, err := in.view.Log.UndecidedFrom(in.batch.Reader.Name, s.chat, s.author, reviewChunk)
	if in.logger.LogIfError("reading undecided messages", err) {
		return 0
	}
	for _, u := range waiting {
		bytes += u.Bytes
		switch in.decide(eventOf(u)) {
		case admitted:
			in.batch.Admitted = append(in.batch.Admitted, u.ID)
		case discarded:
			in.batch.Discarded = append(in.batch.Discarded, u.ID)
		case unidentified:
			delete(in.undecided.deferred, s)
			in.undecided.add(eventOf(u), unidentified)
			return bytes
		case deferred:
			return bytes
		}
	}
	if !more {
		delete(in.undecided.deferred, s)
	}
	return bytes
}

// lookupFor returns the lookup that may show a heard sender to be an owner, or
// somebody who was blocked or written to by number. It is zero if none is under way.
func (in *intake) lookupFor(e signalcli.Event) account.Lookup {
	s := senderKeyOf(e)
	if lookup, found := in.undecided.lookups[s]; found && !async.IsClosed(lookup.Done) {
		return lookup
	}
	delete(in.undecided.lookups, s)
	matters := s.chat.Person() == s.author || (s.chat.IsGroup() && in.view.BlocksNumberWithoutUUID())
	if !matters || in.view.Dir.Complete(e.Sender).Number != "" || len(in.wantedNumbers().Numbers) == 0 {
		return account.Lookup{}
	}
	if _, due := in.lookedUp.Allow(fmt.Sprint(s.author, in.wantedNumbers().LatestSend)); due {
		in.undecided.lookups[s] = in.accounts.RequestDiscovery()
	}
	return in.undecided.lookups[s]
}

func (in *intake) wantedNumbers() account.WantedNumbers {
	if in.wanted == nil {
		in.wanted = new(in.view.WantedNumbers())
	}
	return *in.wanted
}
