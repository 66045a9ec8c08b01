package inbound

import (
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
)

// These bound the events that wait for intake, and so those of one commit.
const (
	maxBatch      = 512
	maxBatchBytes = 2 << 20
)

// An intake gathers events in a batch, and commits it. One goroutine owns it.
type intake struct {
	*Receiver
	// view is that of the account which the batch and the index belong to.
	view  access.View
	batch store.Batch
	// position is the last one that was put in a batch.
	position *store.Position
	// commandPending is set if an owner's message was taken, and no event has come since.
	commandPending bool

	undecided undecidedIndex
	lookedUp  async.Throttle // senders who have caused a lookup

	// These are read from the log at most once for each batch.
	expecting *[]channels.ID
	wanted    *account.WantedNumbers
	rounds    map[channels.ID]store.Rounds
}

// run returns when events is closed. Each commit takes whatever has arrived
// during the one before, so a lone message waits for no timer.
func (in *intake) run(ctx context.Context, events <-chan streamEvent) {
	chatsChanged := in.accounts.ChatsChanged()
	for {
		in.followAccount(ctx)
		if async.IsClosed(chatsChanged) {
			chatsChanged = in.accounts.ChatsChanged()
			in.reviewIdentified()
		}
		logChanged, lookupEnded := in.view.Log.Changed(), in.accounts.LookupEnded()
		in.reviewDeferred(ctx)
		in.commit(ctx)
		var retry <-chan time.Time
		if len(in.undecided.deferred) > 0 {
			retry = time.After(undecidedRetry)
		} else {
			logChanged = nil
		}
		select {
		case first, open := <-events:
			if !open {
				return
			}
			in.view.Sync() // another process may just have stored a mode
			in.handleEvent(ctx, first)
			for range len(events) {
				in.handleEvent(ctx, <-events)
			}
			in.commit(ctx)
		case <-chatsChanged:
		case <-in.view.Replaced():
		case <-logChanged:
		case <-lookupEnded:
		case <-retry:
		}
	}
}

// followAccount also keeps the index of undecided messages true to the log, which evicts some by itself.
func (in *intake) followAccount(ctx context.Context) {
	if view := in.rules.View(access.Scope{}); view.Account != in.view.Account || len(in.undecided.unidentified) > 2*store.MaxUnidentified {
		in.view = view
		in.commit(ctx)
		in.loadUndecided(ctx)
	}
}

func (in *intake) handleEvent(ctx context.Context, e streamEvent) {
	e.budgetShare.Release()
	if e.skipped != nil {
		in.count(store.Skipped, e.skipped.Error(), "skipped an event", 1)
		return
	}
	in.awaitCommands(ctx)
	if !in.accounts.Current().Is(e.Account) {
		in.commit(ctx)
		in.logger.RetryWrite(ctx, "storing the account", func() error { return in.accounts.Identify(e.Account) })
	}
	if e.Sender.Number != "" {
		in.accounts.CheckSelfUUID(e.Sender)
	}
	in.followAccount(ctx)
	if e.missed > 0 {
		in.count(store.Missed, "more came than the daemon keeps for replay", "missed events", e.missed)
	}
	if e.Exception != "" {
		in.count(store.Exception, e.Exception, "the daemon could not read a message; run `signal-mcpl doctor`", 1)
	}
	in.handleEnvelope(ctx, e.Event)
	if position := store.Position(e.ID); in.position == nil || position != *in.position {
		in.position, in.batch.Position = &position, &position
	}
}

// learn adds a chat's update to the directory and the batch.
func (in *intake) learn(update channels.Chat) {
	if !in.view.Dir.Learn(update) {
		return
	}
	// A group's speakers are stored together, so its updates are gathered.
	if update.ID.IsGroup() {
		if i := slices.IndexFunc(in.batch.Chats, func(c channels.Chat) bool { return c.ID == update.ID }); i >= 0 {
			in.batch.Chats[i], _ = in.batch.Chats[i].Merge(update)
			return
		}
	}
	in.batch.Chats = append(in.batch.Chats, update)
}

func (in *intake) drop(reason string) { in.count(store.Dropped, reason, "dropped a message", 1) }

func (in *intake) count(kind store.CountKind, reason, warning string, n int) {
	in.logger.WarnRarely(warning, "reason", reason)
	i := slices.IndexFunc(in.batch.Counts, func(c store.Count) bool { return c.Kind == kind && c.Reason == reason })
	if i < 0 {
		i = len(in.batch.Counts)
		in.batch.Counts = append(in.batch.Counts, store.Count{Kind: kind, Reason: reason})
	}
	in.batch.Counts[i].Count += n
}

// commit retries until it works. That stalls the daemon, which leaves further
// messages safe on Signal's server.
func (in *intake) commit(ctx context.Context) {
	batch := in.batch
	in.expecting, in.wanted, in.rounds = nil, nil, nil
	if batch.Empty() {
		return
	}
	a := in.accounts.Current()
	in.logger.RetryWrite(ctx, "storing messages", func() error { return a.Log.Append(batch) })
	if len(batch.Chats) > 0 {
		a.ChatsStored()
	}
	in.logger.Debug("stored", "messages", len(batch.Messages))
	clear(batch.Messages)
	in.batch = store.Batch{Reader: batch.Reader, Messages: batch.Messages[:0]}
}
