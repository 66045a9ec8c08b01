// Package outbound is the one way out to Signal. [Sender.Do] checks an action,
// formats it, keeps its order, records it, and carries it out at most once. Only
// read receipts and the typing indicator go another way.
package outbound

import (
	"cmp"
	"context"
	"errors"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/signalcli"
)

// Options configure a [Service].
type Options struct {
	// SplitBytes is where sent text is split. Zero means Signal's inline limit.
	SplitBytes int
	// SendPerMinute is how many actions one chat may get. Zero is no limit.
	SendPerMinute int
	// Phone renders the Markdown of assistants for a phone, and sends its images as pictures.
	Phone bool
	// SendDirs are the folders that such an image may be in.
	SendDirs []string
}

// A Service is what the senders of one process share.
type Service struct {
	options  Options
	accounts *account.Manager
	rules    *access.Rules
	logger   *logging.Logger
	approver Approver // may be nil

	// sending ends at Stop. A call to the daemon outlives whoever asked for it,
	// so that its result can be recorded.
	sending context.Context
	stop    context.CancelFunc

	queues queues
	typing typingRequests
}

// NewService returns a service. Run [Service.ShowTyping] beside it, and stop it when done.
func NewService(accounts *account.Manager, rules *access.Rules, options Options, logger *logging.Logger) *Service {
	options.SplitBytes = cmp.Or(options.SplitBytes, signalcli.MaxInlineBytes)
	s := &Service{options: options, accounts: accounts, rules: rules, logger: logger}
	s.queues.waiting, s.typing.latest = map[string][]*queueSlot{}, map[channels.ID]bool{}
	s.sending, s.stop = context.WithCancel(context.Background())
	return s
}

// Stop gives up on the sends that the daemon has yet to answer, which end as
// [Unknown], and fails all later ones.
func (s *Service) Stop() { s.stop() }

// An Approver gets the owners' approval for what the send policy leaves to them.
type Approver interface {
	// Check may refuse an action in an owner's direct chat.
	Check(chat channels.ID, action Action) error
	// Review returns an outcome unless the action may go ahead.
	Review(context.Context, Proposal) (outcome Outcome, held bool)
	// Ended is told once an agent has deleted a message of its own, or closed a poll.
	Ended(chat channels.ID, message channels.Timestamp, by Verb)
}

// SetApprover connects an approver. Call it before anything is sent.
func (s *Service) SetApprover(a Approver) { s.approver = a }

// SubmitCaptcha sends the solution of the captcha that a send met, and lifts the
// pause. It fails if no captcha is pending, or if Signal refuses the solution.
func (s *Service) SubmitCaptcha(ctx context.Context, solution string) error {
	log := s.accounts.Log()
	limit, err := log.RateLimit()
	if err != nil {
		return err
	}
	if limit.CaptchaToken == "" {
		return errors.New("no send has met a captcha in the last day; send again to get one, " +
			"or run signal-mcpl retry to lift a rate limit's pause")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.accounts.Daemon().SubmitCaptcha(ctx, limit.CaptchaToken, solution); err != nil {
		return err
	}
	return errors.Join(log.ClearCaptcha(), log.ResumeSends())
}
