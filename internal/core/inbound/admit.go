package inbound

import (
	"context"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

// A decision is what becomes of a message.
type decision int

const (
	admitted  decision = iota
	discarded          // dropped, or taken by the interceptor
	// deferred messages wait for a moment, behind a send or a lookup.
	deferred
	// unidentified messages wait until the listed numbers have their UUIDs.
	unidentified
)

// handleEnvelope adds a message to the batch, drops it, or keeps it until it can be decided.
func (in *intake) handleEnvelope(ctx context.Context, e signalcli.Event) {
	e = withUUIDs(in.view.Dir, e)
	if e.Chat.ID == "" || e.Sender.UUID == "" {
		if e.Message != nil {
			in.drop("sender without a UUID")
		}
		return
	}
	in.observe(ctx, e)
	verdict := in.view.Hears(e.Chat.ID, e.Sender, e.Peer)
	if m := e.Message; m != nil && (m.Kind == channels.KindTimer || m.Kind == channels.KindStory) && !in.view.Dir.Known(e.Chat.ID) {
		e.Message = nil // not worth a channel
	}
	if e.Message == nil {
		in.updateKnownChat(e, verdict)
		if e.Typing != nil && verdict == contacts.Heard {
			in.noteTyping(e)
		}
		if _, waiting := in.undecided.unidentified[senderKeyOf(e)]; waiting && e.Receipt == nil {
			in.accounts.RequestDiscovery() // it may have brought their profile key
		}
		return
	}
	if in.defersAll() {
		in.deferEvent(e)
		return
	}
	d := deferred // behind the sender's earlier messages
	if !in.undecided.has(senderKeyOf(e)) || (verdict != contacts.Heard && !in.view.IsOwner(e.Sender)) {
		d = in.decide(e)
	}
	if d == unidentified {
		in.accounts.RequestDiscovery()
	}
	if d == unidentified || d == deferred {
		in.batch.Undecided = append(in.batch.Undecided, undecidedOf(e, d))
		in.undecided.add(e, d)
	}
}

// withUUIDs names by UUID those whom an envelope names only by number.
func withUUIDs(dir *contacts.Directory, e signalcli.Event) signalcli.Event {
	if e.Sender.UUID == "" {
		e.Sender = dir.Complete(e.Sender)
	}
	if e.Chat.ID == "" {
		if e.Peer = dir.Complete(e.Peer); e.Peer.UUID != "" {
			e.Chat.ID = channels.Direct(e.Peer.UUID)
		}
	}
	if m := e.Message; m != nil {
		m.Channel, m.Author = e.Chat.ID, e.Sender.UUID
	}
	return e
}

// observe takes from an envelope what holds whether or not its sender is heard.
func (in *intake) observe(ctx context.Context, e signalcli.Event) {
	if e.GroupChanged && in.view.IsGroupListed(e.Chat.ID) {
		in.accounts.MarkGroupsStale() // the account may have joined or left
	}
	if r := e.Receipt; r != nil {
		in.batch.Receipts = append(in.batch.Receipts, store.ReceivedReceipt{From: e.Sender.UUID, Messages: r.Messages, Read: r.Read})
	}
	if e.Chat.ID.IsGroup() {
		in.view.InvalidateCache(e.Sender, nil)
	} else {
		in.view.InvalidateCache(e.Peer, e.Chat.Timer)
	}
	chat, number := channels.Direct(e.Sender.UUID), e.Sender.Number
	if number != "" && in.view.Dir.Chat(chat).Number != number && slices.Contains(in.wantedNumbers().Numbers, number) {
		// At once, since the message may answer a question that is kept under the number.
		in.learn(channels.Chat{ID: chat, Number: number})
		in.commit(ctx)
	}
}

// decide adds a message to the batch if it is admitted.
func (in *intake) decide(e signalcli.Event) decision {
	m, verdict := e.Message, in.view.Hears(e.Chat.ID, e.Sender, e.Peer)
	if m.ByAdmin && verdict != contacts.Heard && in.view.HearsStored(*m) == contacts.Heard {
		m.Author = m.Target.Author // the admin stays unnamed
		in.batch.Messages = append(in.batch.Messages, *m)
		return admitted
	}
	hideQuotedNotice(m)
	if in.view.MayBeListed(e) {
		// A number may stay without a UUID for days, and no stranger's card waits for that.
		if in.offerStranger(e) != Taken {
			in.recordNotHeard(e, contacts.Undecided)
		}
		return unidentified
	}
	owner := in.view.OwnerVerdict(e.Sender)
	if verdict == contacts.Heard {
		lookup := in.lookupFor(e)
		if lookup.Immediate {
			return deferred
		}
		if lookup.Done != nil && owner != contacts.Heard && in.view.HasOwnerWithoutUUID() {
			owner = contacts.Undecided // only their commands wait for a rate-limited lookup
		}
	}
	if in.mayBeEcho(e) {
		return deferred
	}
	in.view.MarkArrival(m)
	handling := in.intercept(e, owner)
	if handling == Unescaped {
		m.Body, handling = withoutFirstSlash(m.Body), Passed
	}
	if handling == Passed && verdict != contacts.Heard {
		handling = in.offerStranger(e)
	}
	switch {
	case handling == Deferred:
		return deferred
	case verdict != contacts.Heard:
		if handling == Passed {
			in.updateKnownChat(e, verdict)
			in.drop(string(verdict))
			in.recordNotHeard(e, verdict)
			if m.Kind == channels.KindMessage && m.Channel.IsGroup() && in.view.Admits(m.Channel) {
				in.batch.Messages = append(in.batch.Messages, channels.Message{Kind: store.KindWithheld, Channel: m.Channel, Timestamp: m.Timestamp})
			}
		}
		return discarded
	}
	in.learnSpeaker(e)
	if handling == Taken {
		return discarded
	}
	in.countRound(m)
	in.recordHeard(*m)
	in.batch.Messages = append(in.batch.Messages, *m)
	return admitted
}

// mayBeEcho reports whether a Note to Self may be the echo of a send, whose
// timestamp is known only when the call returns.
func (in *intake) mayBeEcho(e signalcli.Event) bool {
	if e.Message.Origin != channels.FromPhone || e.Peer.UUID != e.Sender.UUID {
		return false
	}
	sending, _ := in.view.Log.Sending(e.Chat.ID)
	return sending
}

// learnSpeaker learns the people and the chat of a message that is heard.
func (in *intake) learnSpeaker(e signalcli.Event) {
	in.learn(account.DirectChat(e.Sender))
	if e.Chat.ID.IsGroup() {
		e.Chat.Speakers = []channels.UUID{e.Sender.UUID}
	} else {
		e.Chat.Speakers, e.Chat.Number = []channels.UUID{e.Peer.UUID}, e.Peer.Number
	}
	in.learn(e.Chat)
}

// updateKnownChat keeps a known chat current from an envelope that isn't stored.
func (in *intake) updateKnownChat(e signalcli.Event, verdict contacts.Verdict) {
	if !in.view.Dir.Known(e.Chat.ID) {
		return
	}
	if verdict == contacts.Heard {
		in.learn(account.DirectChat(e.Sender))
	}
	in.learn(e.Chat)
	if e.GroupChanged && e.Chat.Name == "" {
		in.accounts.MarkGroupsStale()
	}
}
