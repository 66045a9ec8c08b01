package delivery

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

const (
	maxReceiptsPerCall = 1000
	// maxReceiptCalls bounds the connections, and so the memory, that a slow daemon ties up.
	maxReceiptCalls = 256
	// maxPendingReceipts bounds what is kept for an author while the daemon is away.
	maxPendingReceipts = 100 * maxReceiptsPerCall
	receiptTimeout     = 30 * time.Second
	lastReceiptsTime   = 200 * time.Millisecond
	// The first receipt goes out at once. Those of a burst then gather until no more
	// come, since each call is a round trip to Signal's servers.
	receiptQuiet   = 25 * time.Millisecond
	maxReceiptWait = 500 * time.Millisecond
	receiptRetry   = time.Second
)

// A receiptQueue holds the read receipts that this process has claimed.
type receiptQueue struct {
	mu      sync.Mutex
	pending map[channels.UUID][]channels.Timestamp
	// sending has the authors whose call is under way.
	sending map[channels.UUID]bool
	added   async.Signal
}

// take returns what is pending for the authors who have no call under way, up to
// maxReceiptCalls. Each then has one, until done.
func (q *receiptQueue) take() map[channels.UUID][]channels.Timestamp {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := map[channels.UUID][]channels.Timestamp{}
	for author, pending := range q.pending {
		if len(q.sending) >= maxReceiptCalls {
			break
		}
		if !q.sending[author] {
			taken[author], q.sending[author] = pending, true
			delete(q.pending, author)
		}
	}
	return taken
}

// done ends an author's call, and puts back what it didn't send.
func (q *receiptQueue) done(author channels.UUID, unsent []channels.Timestamp) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.sending, author)
	if pending := slices.Concat(unsent, q.pending[author]); len(pending) > 0 {
		q.pending[author] = pending[:min(len(pending), maxPendingReceipts)]
	}
	if len(q.pending) > 0 {
		q.added.Notify()
	}
}

// queueReceipts queues the read receipts that may go out.
func (s *Service) queueReceipts(receipts []store.Receipt) {
	if len(receipts) == 0 {
		return
	}
	view := s.rules.View(access.Scope{})
	view.Sync()
	receipts = slices.DeleteFunc(receipts, func(r store.Receipt) bool { return !view.MayMarkRead(r.Chat, r.Author) })
	q := &s.receipts
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range receipts {
		if len(q.pending[r.Author]) < maxPendingReceipts {
			q.pending[r.Author] = append(q.pending[r.Author], r.Timestamp)
			q.added.Notify()
		}
	}
}

// SendReceipts sends the read receipts that are pending, until ctx ends.
func (s *Service) SendReceipts(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	for {
		added := s.receipts.added.Next()
		s.startReceipts(ctx, &calls)
		if !s.receipts.added.AwaitQuiet(ctx, receiptQuiet, maxReceiptWait) || !async.Wait(ctx, added) {
			return
		}
	}
}

// startReceipts makes one call per author: in turn while that is quick, and then side by side.
func (s *Service) startReceipts(ctx context.Context, calls *sync.WaitGroup) {
	inTurn, cancel := context.WithTimeout(ctx, slowDelivery)
	defer cancel()
	for author, pending := range s.receipts.take() {
		answered := make(chan struct{})
		calls.Go(func() {
			unsent := s.sendReceiptsTo(ctx, author, pending)
			close(answered)
			if len(unsent) > 0 {
				async.Sleep(ctx, receiptRetry)
			}
			s.receipts.done(author, unsent)
		})
		async.Wait(inTurn, answered)
	}
}

// sendReceiptsTo returns the receipts that never reached the daemon.
func (s *Service) sendReceiptsTo(ctx context.Context, author channels.UUID, pending []channels.Timestamp) []channels.Timestamp {
	withGrace, cancel := async.WithGrace(ctx, lastReceiptsTime/2)
	defer cancel()
	slices.Sort(pending)
	for len(pending) > 0 && ctx.Err() == nil {
		count := min(len(pending), maxReceiptsPerCall)
		call, cancel := context.WithTimeout(withGrace, receiptTimeout)
		_, err := s.accounts.Daemon().MarkRead(call, author, pending[:count])
		cancel()
		s.logger.LogIfError("sending a read receipt", err)
		if errors.Is(err, signalcli.ErrUnreachable) {
			break
		}
		pending = pending[count:]
	}
	return pending
}

// MarkRead queues the read receipt of a message that reached an agent outside
// its queue, unless it has had one or receipts are off.
func (s *Service) MarkRead(chat channels.ID, message channels.Ref) error {
	if !s.options.ReadReceipts {
		return nil
	}
	receipts, err := s.accounts.Log().ClaimReceipt(chat, message)
	s.queueReceipts(receipts)
	return err
}
