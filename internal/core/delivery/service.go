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
	"time"

	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/logging"
)

// A Service is what the sessions of one process share.
type Service struct {
	accounts *account.Manager
	rules    *access.Rules
	enricher *enrich.Enricher
	logger   *logging.Logger
	started  time.Time

	readReceipts bool
	receipts     receiptQueue
}

// NewService returns a service. With readReceipts, run [Service.SendReceipts] too.
func NewService(accounts *account.Manager, rules *access.Rules, enricher *enrich.Enricher, readReceipts bool, logger *logging.Logger) *Service {
	return &Service{accounts: accounts, rules: rules, enricher: enricher, readReceipts: readReceipts, logger: logger, started: time.Now()}
}
