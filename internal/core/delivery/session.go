package delivery

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/store"
)

// takeoverWait is how long a process that was pushing gets to finish exiting.
const takeoverWait = 2500 * time.Millisecond

var errNoConsumer = errors.New("this connection gets no deliveries")

// SessionOptions say what a [Session] gets.
type SessionOptions struct {
	// Consumer is the name under which progress is kept. Without one, the
	// session can read the history but gets no deliveries.
	Consumer string
	// Since is where a new consumer starts. Zero means when the service was made.
	Since time.Time
	// Scope narrows what the settings admit. What it leaves out is passed over in
	// the consumer's queue, so sessions of one consumer should have one scope.
	Scope access.Scope
	// Detached leases outlive the session, for a host that connects anew for each request.
	Detached bool
}

// A Session is one host's connection to a consumer. It is safe for concurrent use.
type Session struct {
	service *Service
	options SessionOptions
	logger  *logging.Logger

	mu       sync.Mutex
	log      *store.Log // that listener belongs to
	listener *store.Listener
	closed   bool

	announcing atomic.Bool
	notifying  sync.Mutex
}

// Connect opens a session. From now on its consumer misses nothing. It fails only if the log does.
func (s *Service) Connect(options SessionOptions) (*Session, error) {
	if options.Since.IsZero() {
		options.Since = s.started
	}
	session := &Session{service: s, options: options, logger: s.logger}
	if options.Consumer == "" {
		return session, nil
	}
	_, err := session.listen(s.accounts.Log())
	return session, err
}

// View returns what the session may see right now.
func (s *Session) View() access.View { return s.service.rules.View(s.options.Scope) }

// listen returns the session's listener in an account's log.
func (s *Session) listen(log *store.Log) (*store.Listener, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.options.Consumer == "" {
		return nil, errNoConsumer
	}
	if s.log != log {
		listener, err := log.Listen(s.options.Consumer, s.service.rules.Fingerprint(s.options.Scope), s.options.Since)
		if err != nil {
			return nil, err
		}
		s.replaceListener(log, listener)
	}
	return s.listener, nil
}

// claim makes s the consumer's one pusher or, if it has one, a follower.
func (s *Session) claim(ctx context.Context, log *store.Log) (*store.Listener, error) {
	listener, err := s.listen(log)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(takeoverWait); time.Now().Before(deadline); {
		if claimed, err := listener.ClaimPushing(); claimed || err != nil || !async.Sleep(ctx, 50*time.Millisecond) {
			return listener, err
		}
	}
	s.logger.Warn("another live process is pushing under this name; following live traffic without touching its progress. "+
		"Give each its own SIGNAL_CONSUMER", "consumer", s.options.Consumer)
	if listener, err = log.Follow(s.options.Consumer, s.options.Since); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replaceListener(log, listener)
	_, err = listener.ClaimPushing()
	return listener, err
}

func (s *Session) replaceListener(log *store.Log, listener *store.Listener) {
	if s.listener != nil {
		s.logger.LogIfError("disconnecting a consumer", s.listener.Close())
	}
	s.log, s.listener = log, listener
}

// Close disconnects the host, and frees its leases. Its consumer's messages go on being queued.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.replaceListener(nil, nil)
}

func (s *Session) sendsReceipts() bool { return s.service.readReceipts && s.options.Scope.MaySend() }

// Backlog counts the messages that are queued for the session.
func (s *Session) Backlog() (int, error) {
	if s.options.Consumer == "" {
		return 0, nil
	}
	view := s.View()
	listener, err := s.listen(view.Log)
	if err != nil {
		return 0, err
	}
	counts, err := listener.Backlog()
	total := 0
	for _, c := range counts {
		if view.MayRead(channels.Message{Channel: c.Channel, Author: c.Author}) {
			total += c.Entries
		}
	}
	return total, err
}

// filter judges a queued entry, and adds it to the results if it is not for the agent.
func filter(view access.View, e store.Entry, results *store.Results) contacts.Verdict {
	if e.Erased {
		results.Skipped = append(results.Skipped, e.Seq)
		return contacts.Excluded
	}
	verdict := view.MayDeliver(e.Message)
	if verdict != contacts.Heard && verdict != contacts.Undecided {
		results.Unheard = append(results.Unheard, e.Seq)
	}
	return verdict
}

// record stores results, and queues the read receipts that they claim.
func (s *Session) record(ctx context.Context, queue *store.Listener, results store.Results) {
	if results.Empty() {
		return
	}
	s.logger.RetryWrite(ctx, "recording a delivery", func() error {
		receipts, err := queue.Settle(results)
		s.service.receipts.add(receipts)
		return err
	})
}
