// Package delivery gives agents what the log holds.
//
// A consumer is a name with a queue of the messages that it has not accepted. A
// [Session] is one host's connection to it, and drains the queue in one of three ways:
//
//   - [Session.Push] offers each message to a [Host], and again if it is refused.
//   - [Session.Wait] leases messages to a host that asks, until [Session.Ack].
//   - [Session.Announce] tells a host that acknowledges nothing.
//
// A message gets its read receipt once some agent has accepted it.
// [Session.History] reads what was said, and leaves the queue alone.
package delivery

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.mau.fi/util/exsync"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/logging"
)

// Options configure a [Service].
type Options struct {
	// Zone is that in which a late message says when it was sent. With nil, none does.
	Zone *time.Location
	// ReadReceipts marks a message read once an agent has accepted it. Run [Service.SendReceipts] too.
	ReadReceipts bool
	// Debounce is how long a chat must be quiet before its messages are handed over, together.
	Debounce time.Duration
	// AutoTyping shows typing while an agent owes an answer, unless its host does.
	AutoTyping bool
}

// A Service is what the sessions of one process share.
type Service struct {
	options  Options
	accounts *account.Manager
	rules    *access.Rules
	enricher *enrich.Enricher
	logger   *logging.Logger
	started  time.Time

	// open ends at Close.
	open  context.Context
	close context.CancelFunc

	receipts   receiptQueue
	debouncer  debouncer
	typing     autoTyping
	enrichJobs *exsync.Map[enrichJobKey, *enrichJob]
	enriched   async.Signal // at the end of each job
	// unanswered is the weight of all sessions' running batches.
	unanswered atomic.Int64
}

// NewService returns a service. Close it when done.
func NewService(accounts *account.Manager, rules *access.Rules, enricher *enrich.Enricher, options Options, logger *logging.Logger) *Service {
	s := &Service{
		options: options, accounts: accounts, rules: rules, enricher: enricher, logger: logger, started: time.Now(),
		receipts:   receiptQueue{pending: map[channels.UUID][]channels.Timestamp{}, sending: map[channels.UUID]bool{}},
		debouncer:  debouncer{quiet: options.Debounce, firstSeen: map[int64]time.Time{}},
		typing:     autoTyping{showing: map[consumerChat]*typingIndicator{}},
		enrichJobs: exsync.NewMap[enrichJobKey, *enrichJob](),
	}
	s.open, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends what the sessions are doing, and sends the last read receipts.
// Unless wait is set, it gives up on those after a moment.
func (s *Service) Close(wait bool) {
	s.close()
	s.typing.stop(func(*typingIndicator) bool { return true })
	limit := lastReceiptsTime
	if wait {
		limit = receiptTimeout
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var calls sync.WaitGroup
	s.startReceipts(ctx, &calls)
	calls.Wait()
}
