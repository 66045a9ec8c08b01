package delivery

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
)

const (
	maxReceiptsPerCall = 1000
	// maxOwedReceipts bounds what is kept for an author while the daemon is away.
	maxOwedReceipts  = 100 * maxReceiptsPerCall
	receiptTimeout   = 30 * time.Second
	lastReceiptsTime = 200 * time.Millisecond
	// The first receipt goes out at once. Those of a burst then gather until no more
	// come, since each call is a round trip to Signal's servers.
	receiptQuiet   = 25 * time.Millisecond
	maxReceiptWait = 500 * time.Millisecond
	receiptRetry   = time.Second
)

// A receiptQueue holds the read receipts that this process has claimed.
type receiptQueue struct {
	mu    sync.Mutex
	owed  map[channels.UUID][]channels.Timestamp
	added async.Signal
}

func (q *receiptQueue) add(receipts []store.Receipt) {
	if len(receipts) == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.owed == nil {
		q.owed = map[channels.UUID][]channels.Timestamp{}
	}
	for _, r := range receipts {
		if len(q.owed[r.Author]) < maxOwedReceipts {
			q.owed[r.Author] = append(q.owed[r.Author], r.Timestamp)
		}
	}
	q.added.Notify()
}

func (q *receiptQueue) take() map[channels.UUID][]channels.Timestamp {
	q.mu.Lock()
	defer q.mu.Unlock()
	owed := q.owed
	q.owed = nil
	return owed
}

// SendReceipts sends the read receipts that are owed, until ctx ends.
func (s *Service) SendReceipts(ctx context.Context) {
	for {
		added := s.receipts.added.Next()
		if !s.flushReceipts(ctx) {
			async.Sleep(ctx, receiptRetry)
		}
		if !s.receipts.added.AwaitQuiet(ctx, receiptQuiet, maxReceiptWait) || !async.Wait(ctx, added) {
			return
		}
	}
}

// flushReceipts makes one call per author. It keeps the receipts that never
// reached the daemon, and reports false if there are any.
func (s *Service) flushReceipts(ctx context.Context) bool {
	var unsent []store.Receipt
	for author, owed := range s.receipts.take() {
		slices.Sort(owed)
		for messages := range slices.Chunk(owed, maxReceiptsPerCall) {
			if unsent == nil && ctx.Err() == nil && s.sendReceipt(ctx, author, messages) {
				continue
			}
			for _, timestamp := range messages {
				unsent = append(unsent, store.Receipt{Author: author, Timestamp: timestamp})
			}
		}
	}
	s.receipts.add(unsent)
	return unsent == nil
}

// sendReceipt reports whether the daemon was reached.
func (s *Service) sendReceipt(ctx context.Context, author channels.UUID, messages []channels.Timestamp) bool {
	ctx, cancel := async.WithGrace(ctx, lastReceiptsTime/2)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, receiptTimeout)
	defer cancel()
	_, err := s.accounts.Daemon().MarkRead(ctx, author, messages)
	s.logger.LogIfError("sending a read receipt", err)
	return !errors.Is(err, signalcli.ErrUnreachable)
}

// MarkRead queues the read receipt of a message that reached an agent outside
// its queue, unless it has had one or receipts are off.
func (s *Service) MarkRead(chat channels.ID, message channels.Ref) error {
	if !s.readReceipts {
		return nil
	}
	receipts, err := s.accounts.Log().ClaimReceipt(chat, message)
	s.receipts.add(receipts)
	return err
}

// Close sends the last read receipts. Unless wait is set, it gives up after a moment.
func (s *Service) Close(wait bool) {
	limit := lastReceiptsTime
	if wait {
		limit = receiptTimeout
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	s.flushReceipts(ctx)
}
