package delivery

import (
	"context"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/store"
)

// An Inbox is one account's queue for a reader that chooses when to take each
// message. Entries are named by their [store.Entry.Seq]. It is safe for concurrent use.
type Inbox struct {
	session *Session
	view    access.View
	queue   *store.Listener
}

// Inbox makes the session its consumer's only reader, waiting for as long as
// another process is that. It fails only if ctx ends.
func (s *Session) Inbox(ctx context.Context) (*Inbox, error) {
	for started := time.Now(); ctx.Err() == nil; async.Sleep(ctx, logging.RetryDelay) {
		view, claimed := s.View(), false
		queue, err := s.listen(view.Log)
		if err == nil {
			claimed, err = queue.ClaimPushing()
		}
		switch {
		case s.logger.LogIfError("claiming the consumer", err):
		case claimed:
			return &Inbox{s, view, queue}, nil
		case time.Since(started) > takeoverWait:
			s.logger.WarnRarely("another live process answers under this name; waiting for it to end", "consumer", s.options.Consumer)
		}
	}
	return nil, ctx.Err()
}

// View returns the account that the inbox belongs to.
func (in *Inbox) View() access.View { return in.view }

// Watch reports each queued entry that the agent may see, once, and leaves it
// queued. It returns when ctx ends or the account is replaced.
func (in *Inbox) Watch(ctx context.Context, report func(store.Entry)) {
	w := watcher{Inbox: in, report: report, reported: map[int64]bool{}}
	for ctx.Err() == nil && !async.IsClosed(in.view.Replaced()) {
		changed := in.view.Log.Changed()
		var retry <-chan time.Time
		if undecided, err := w.scan(ctx); in.session.logger.LogIfError("reading the queue", err) || undecided {
			retry = time.After(time.Second)
		}
		select {
		case <-changed:
		case <-retry:
		case <-in.view.Replaced():
		case <-ctx.Done():
		}
	}
}

// A watcher is one call of [Inbox.Watch].
type watcher struct {
	*Inbox
	report func(store.Entry)
	// from is the oldest entry to look at again, and reported are those after it that need no second look.
	from     int64
	reported map[int64]bool
}

func (w *watcher) scan(ctx context.Context) (undecided bool, err error) {
	var skipped store.Results
	defer func() { w.session.record(ctx, w.queue, skipped) }()
	for next := w.from; ctx.Err() == nil; {
		entries, err := w.queue.From(next, scanChunk)
		if len(entries) > 0 {
			w.view.Sync() // another process may have changed a chat's mode
		}
		for _, e := range entries {
			switch verdict := judge(w.view, e, &skipped); {
			case verdict == contacts.Undecided:
				undecided = true
			case verdict == contacts.Heard && !w.reported[e.Seq]:
				w.reported[e.Seq] = true
				w.report(e)
			}
			if next = e.Seq + 1; !undecided {
				w.from = next
				delete(w.reported, e.Seq)
			}
		}
		if len(entries) < scanChunk {
			return undecided, err
		}
	}
	return undecided, nil
}

// Read returns an entry as it stands now, unless it has left the queue, been
// erased, or is no longer for the agent. Its pictures are scaled to share imageBytes bytes; with zero it has none.
func (in *Inbox) Read(ctx context.Context, seq int64, imageBytes int) (m Message, found bool, err error) {
	entries, err := in.queue.From(seq, 1)
	if len(entries) == 0 || entries[0].Seq != seq {
		return m, false, err
	}
	var skipped store.Results
	if judge(in.view, entries[0], &skipped) != contacts.Heard {
		in.session.record(ctx, in.queue, skipped)
		return m, false, nil
	}
	m = in.session.service.render(ctx, in.view, entries[0], renderOptions{imageBytes: imageBytes})
	m.releaseImages() // held through a turn, they would keep other chats' files waiting
	return m, true, nil
}

// Accept takes entries off the queue, and sends their read receipts. It tries until that works or ctx ends.
func (in *Inbox) Accept(ctx context.Context, seqs ...int64) {
	in.session.record(ctx, in.queue, store.Results{Accepted: seqs, Receipts: in.session.sendsReceipts()})
}

// Skip is like [Inbox.Accept] for entries that are left to the history unread.
func (in *Inbox) Skip(ctx context.Context, seqs ...int64) {
	in.session.record(ctx, in.queue, store.Results{Skipped: seqs})
}

// AwaitQuiet waits out a chat's debounce. It reports false if ctx ended first.
func (in *Inbox) AwaitQuiet(ctx context.Context, chat channels.ID, quiet time.Duration) bool {
	d := debouncer{quiet: quiet, firstSeen: map[int64]time.Time{}}
	for ctx.Err() == nil {
		changed := in.view.Log.Changed()
		_, due, err := d.ready(in.queue, store.ToLeaseAddressed, []channels.ID{chat})
		if in.session.logger.LogIfError("reading the queue", err) || due.IsZero() {
			return true
		}
		async.SleepUnless(ctx, changed, time.Until(due))
	}
	return false
}

// MarkAmbient leaves an entry queued, and out of its chat's debounce.
func (in *Inbox) MarkAmbient(ctx context.Context, seq int64) {
	in.session.record(ctx, in.queue, store.Results{Ambient: []int64{seq}})
}

// MayWakeLater reports whether a message that seems ambient has words that are yet to be fetched.
func (in *Inbox) MayWakeLater(m channels.Message) bool {
	return in.session.service.enricher.MayBeSlow(in.view, m)
}
