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

var errNoConsumer = errors.New("this connection gets no deliveries: it has no consumer, or is closed")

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
	// CannotAnswer is for an agent that has no way to send, so that no typing is shown for it.
	CannotAnswer bool
	// StandsBy is for a session that calls [Session.StandBy]. Its waits get nothing while another
	// connection is told of the consumer's messages, or both would act on them.
	StandsBy bool
}

// A Session is one host's connection to a consumer. It is safe for concurrent use.
type Session struct {
	service *Service
	options SessionOptions
	logger  *logging.Logger

	mu       sync.Mutex
	log      *store.Log // that listener belongs to
	listener *store.Listener

	// open ends when the session or the service is closed.
	open  context.Context
	close context.CancelFunc

	showTyping  func(channels.ID) (stop func()) // nil if none is to be shown
	dispatching atomic.Bool
	announcer   atomic.Pointer[announcer]
}

// Connect opens a session. From now on its consumer misses nothing. It fails only if the log does.
func (s *Service) Connect(options SessionOptions) (*Session, error) {
	if options.Since.IsZero() {
		options.Since = s.started
	}
	session := &Session{service: s, options: options, logger: s.logger}
	session.open, session.close = context.WithCancel(s.open)
	if options.Consumer == "" {
		return session, nil
	}
	_, err := session.listen(s.accounts.Log())
	return session, err
}

// View returns what the session may see right now.
// It reads the log first, since another process may just have stored a mode.
func (s *Session) View() access.View {
	view := s.service.rules.View(s.options.Scope)
	view.Sync()
	return view
}

// listen returns the session's listener in an account's log.
func (s *Session) listen(log *store.Log) (*store.Listener, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil || s.options.Consumer == "" {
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
	waiting, cancel := context.WithTimeout(ctx, takeoverWait)
	defer cancel()
	for last := false; !last; {
		changed := log.Changed()
		last = waiting.Err() != nil
		if claimed, err := listener.ClaimPushing(); claimed || err != nil || ctx.Err() != nil {
			return listener, err
		}
		async.Wait(waiting, changed)
	}
	s.logger.Warn("another live process is pushing under this name; following live traffic without touching its progress. "+
		"Give each its own SIGNAL_CONSUMER", "consumer", s.options.Consumer)
	if listener, err = log.Follow(s.options.Consumer, s.options.Since); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil {
		return nil, errors.Join(errNoConsumer, listener.Close())
	}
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

// Close disconnects the host, frees its leases, and makes its running calls
// return. Its consumer's messages go on being queued.
func (s *Session) Close() {
	s.close()
	if !s.options.Detached {
		s.service.typing.stop(func(i *typingIndicator) bool { return i.session == s })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replaceListener(nil, nil)
}

// ActedIn takes the agent's action in a chat as its answer, and as proof that it
// heard what was announced there.
func (s *Session) ActedIn(chat channels.ID) {
	s.service.typing.stopIn(s, chat)
	if a := s.announcer.Load(); a != nil {
		a.actedIn(chat)
	}
}

func (s *Session) sendsReceipts() bool {
	return s.service.options.ReadReceipts && s.options.Scope.MaySend()
}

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

// judge returns the verdict on a queued entry, and adds it to the results if it is not for the agent.
func judge(view access.View, e store.Entry, results *store.Results) contacts.Verdict {
	if e.Erased {
		results.Skipped = append(results.Skipped, e.Seq)
		return contacts.Excluded
	}
	verdict := view.MayDeliver(e.Message)
	if verdict != contacts.Heard && verdict != contacts.Undecided {
		results.NotHeard = append(results.NotHeard, e.Seq)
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
		s.service.queueReceipts(receipts)
		return err
	})
}
