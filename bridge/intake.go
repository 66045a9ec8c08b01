package bridge

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/signalcli"
	"signal-mcpl/internal/store"
)

const (
	maxIntakeBatch = 512
	storeRetry     = 250 * time.Millisecond
)

// An arrival is an event from the stream, or the reason why one was skipped.
type arrival struct {
	signalcli.Event
	skipped error
	// missed is how many events before it the daemon could no longer replay.
	missed int
}

// An intake admits arrivals and commits them. It waits for nothing but the log:
// what can't be decided yet is committed as undecided.
type intake struct {
	*Bridge
	batch store.Batch
	// position is the last one that was put in a batch.
	position *store.Position

	undecided undecidedIndex
	indexed   *account // that undecided belongs to
	lookedUp  throttle // senders who have caused a lookup

	// These are read from the log at most once for each batch.
	expecting *[]channels.ID
	writtenTo *writtenTo
}

// intake runs until arrivals is closed. Each commit takes whatever has piled up
// during the one before, so a lone message waits for no timer.
func (b *Bridge) intake(ctx context.Context, arrivals <-chan arrival) {
	in := &intake{Bridge: b, batch: store.Batch{Reader: b.streamReader()}, lookedUp: throttle{every: lookupPerSender}}
	chatsChanged := b.chatsChanged.next()
	for {
		a := in.currentAccount(ctx)
		if closed(chatsChanged) {
			chatsChanged = b.chatsChanged.next()
			in.reviewIdentified(a)
		}
		in.reviewDeferred(ctx, a)
		in.commit(ctx)
		var retry <-chan time.Time
		if len(in.undecided.deferred) > 0 {
			retry = time.After(undecidedRetry)
		}
		select {
		case first, open := <-arrivals:
			if !open {
				return
			}
			in.take(ctx, first)
			for range len(arrivals) {
				in.take(ctx, <-arrivals)
			}
			in.commit(ctx)
		case <-chatsChanged:
		case <-a.replaced:
		case <-retry:
		}
	}
}

// currentAccount also keeps the index of undecided messages true to the log, which evicts some by itself.
func (in *intake) currentAccount(ctx context.Context) *account {
	a := in.account()
	if a != in.indexed || len(in.undecided.unidentified) > 2*store.MaxUnidentified {
		in.commit(ctx)
		in.loadUndecided(ctx, a)
	}
	return a
}

func (in *intake) take(ctx context.Context, arrived arrival) {
	if arrived.skipped != nil {
		in.count(store.Skipped, arrived.skipped.Error(), "skipped an event", 1)
		return
	}
	if !in.account().agrees(arrived.Account) {
		in.commit(ctx)
		in.insist(ctx, "storing the account", func() error { return in.identify(arrived.Account) })
	}
	if arrived.Sender.Number != "" {
		in.checkSetUUID(arrived.Sender)
	}
	if arrived.missed > 0 {
		in.count(store.Missed, "more came than the daemon keeps for replay", "missed events", arrived.missed)
	}
	if arrived.Exception != "" {
		in.count(store.Exception, arrived.Exception, "the daemon could not read a message; run `signal-mcpl doctor`", 1)
	}
	in.admit(ctx, in.currentAccount(ctx), arrived.Event)
	if position := (store.Position{EventID: string(arrived.ID)}); in.position == nil || position != *in.position {
		in.position, in.batch.Position = &position, &position
	}
}

// admit adds an event to the batch, drops it, or keeps it until it can be decided.
func (in *intake) admit(ctx context.Context, a *account, e signalcli.Event) {
	e = withUUIDs(a.dir, e)
	if e.Chat.ID == "" || e.Sender.UUID == "" {
		if e.Message != nil {
			in.drop("sender without a UUID")
		}
		return
	}
	in.observe(ctx, a, e)
	verdict := a.dir.Hears(e.Chat.ID, e.Sender, e.Peer)
	if e.Message == nil {
		in.note(a, e, verdict)
		if _, waiting := in.undecided.unidentified[speakerOf(e)]; waiting && e.Receipt == nil {
			in.discovery.request() // it may have brought their profile key
		}
		return
	}
	d := deferred
	if !in.undecided.has(speakerOf(e)) || (verdict != contacts.Heard && !a.isOwner(e.Sender.UUID)) {
		d = in.decide(a, e)
	}
	if d == unidentified {
		in.discovery.request()
	}
	if d == unidentified || d == deferred {
		in.keep(e, d)
	}
}

// observe takes from an envelope what holds whether or not its sender is heard.
func (in *intake) observe(ctx context.Context, a *account, e signalcli.Event) {
	if e.GroupChanged && in.options.Policy.Names(e.Chat.ID) {
		in.groupsStale.Store(true) // the account may have joined or left
	}
	if r := e.Receipt; r != nil {
		in.batch.Receipts = append(in.batch.Receipts, store.Confirmation{From: e.Sender.UUID, Messages: r.Messages, Read: r.Read})
	}
	if e.Chat.ID.IsGroup() {
		a.contacts.observe(e.Sender, nil)
	} else {
		a.contacts.observe(e.Peer, e.Chat.Timer)
	}
	if number := e.Sender.Number; number != "" && a.dir.Chat(channels.Direct(e.Sender.UUID)).Number != number {
		if wanted, _ := in.numbersWithoutUUID(a); slices.Contains(wanted, number) {
			// At once, since the message may answer a question that is kept under the number.
			in.learn(a, channels.Chat{ID: channels.Direct(e.Sender.UUID), Number: number})
			in.commit(ctx)
		}
	}
}

// decide adds a message to the batch if it is admitted.
func (in *intake) decide(a *account, e signalcli.Event) decision {
	m, verdict := e.Message, a.dir.Hears(e.Chat.ID, e.Sender, e.Peer)
	if m.ByAdmin && verdict != contacts.Heard && a.judge(*m) == contacts.Heard {
		m.Author = m.Target.Author // the admin stays unnamed
		in.batch.Messages = append(in.batch.Messages, *m)
		return admitted
	}
	hideClerksWords(m)
	if in.mayBeListed(a, e) {
		return unidentified
	}
	owner := a.dir.Owner(e.Sender)
	if verdict == contacts.Heard {
		lookup := in.lookupFor(a, e)
		if lookup.immediate {
			return deferred
		}
		if lookup.done != nil && len(a.withoutUUID(in.options.Policy.Owners)) > 0 && owner != contacts.Heard {
			owner = contacts.Undecided // only their commands wait for a rationed lookup
		}
	}
	if mayBeEcho(a, e) {
		return deferred
	}
	handling := in.consult(a, e, owner)
	switch {
	case handling == Deferred:
		return deferred
	case verdict != contacts.Heard:
		if handling == Passed {
			in.note(a, e, verdict)
			in.drop(string(verdict))
		}
		return discarded
	}
	in.hear(a, e)
	if handling == Taken {
		return discarded
	}
	if m.Channel.IsGroup() {
		m.Addressing = in.reader(a).Addressing(*m)
	}
	in.batch.Messages = append(in.batch.Messages, *m)
	return admitted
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

// mayBeEcho reports whether a Note to Self may be the echo of a send, whose
// timestamp is known only when the call returns.
func mayBeEcho(a *account, e signalcli.Event) bool {
	if e.Message.Origin != channels.FromPhone || e.Peer.UUID != e.Sender.UUID {
		return false
	}
	sending, _ := a.log.Sending(e.Chat.ID)
	return sending
}

// hear learns the people and the chat of a message that will be stored.
func (in *intake) hear(a *account, e signalcli.Event) {
	in.learn(a, about(e.Sender))
	if e.Chat.ID.IsGroup() {
		e.Chat.Speakers = []channels.UUID{e.Sender.UUID}
	} else {
		e.Chat.Speakers, e.Chat.Number = []channels.UUID{e.Peer.UUID}, e.Peer.Number
	}
	in.learn(a, e.Chat)
}

// note keeps a known chat current from an envelope that isn't stored.
func (in *intake) note(a *account, e signalcli.Event, verdict contacts.Verdict) {
	if !a.dir.Known(e.Chat.ID) {
		return
	}
	if verdict == contacts.Heard {
		in.learn(a, about(e.Sender))
	}
	in.learn(a, e.Chat)
	if e.GroupChanged && e.Chat.Name == "" {
		in.groupsStale.Store(true)
	}
}

func (in *intake) learn(a *account, news channels.Chat) {
	if a.dir.Learn(news) {
		in.batch.Chats = append(in.batch.Chats, news)
	}
}

func (in *intake) drop(reason string) { in.count(store.Dropped, reason, "dropped a message", 1) }

func (in *intake) count(kind store.CountKind, reason, warning string, n int) {
	in.warn(warning, "reason", reason)
	i := slices.IndexFunc(in.batch.Counts, func(c store.Count) bool { return c.Kind == kind && c.Reason == reason })
	if i < 0 {
		i = len(in.batch.Counts)
		in.batch.Counts = append(in.batch.Counts, store.Count{Kind: kind, Reason: reason})
	}
	in.batch.Counts[i].Count += n
}

func (in *intake) commit(ctx context.Context) {
	batch, a := in.batch, in.account()
	in.expecting, in.writtenTo = nil, nil
	if batch.Empty() {
		return
	}
	in.insist(ctx, "storing messages", func() error { return a.log.Append(batch) })
	if len(batch.Messages)+len(batch.Chats) > 0 {
		in.arrived.notify()
	}
	if len(batch.Chats) > 0 {
		in.sync(a)
		in.chatsChanged.notify()
	}
	in.logger.Debug("stored", "messages", len(batch.Messages))
	clear(batch.Messages)
	in.batch = store.Batch{Reader: batch.Reader, Messages: batch.Messages[:0]}
}
