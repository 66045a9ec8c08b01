// Package consent keeps people in charge of an agent. It puts the agent's
// questions to them, asks the owners to approve what the send policy leaves to
// them and to let strangers in, and carries out their commands. Silence is never consent.
//
// All state is in the log's records, so any process can take an answer or carry
// out an approval, and only one does. Whatever is sent has an idempotency key,
// so a step that was cut short can be repeated.
package consent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"log/slog"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// maxNotices may wait for each chat.
const maxNotices = 64

const noticeDropped = "too many replies to commands are waiting; dropping one"

// Options configure a [Service].
type Options struct {
	Owners []channels.Person
	// CardTTL is how long an approval card stays open.
	CardTTL time.Duration
	// AskAboutStrangers holds a stranger's direct messages, and makes a card.
	AskAboutStrangers bool
	// GuestTime is how long somebody is heard after a send that an owner approved.
	GuestTime time.Duration
	// Zone is the owners' time zone.
	Zone   *time.Location
	Logger *slog.Logger
}

// Parts are what a [Service] uses.
type Parts struct {
	Accounts *account.Manager
	Rules    *access.Rules
	Outbound *outbound.Service
	// Delivery sends the read receipts of answers.
	Delivery *delivery.Service
}

// A Service is the [inbound.Interceptor] and the [outbound.Approver] of a process.
type Service struct {
	options Options
	parts   Parts
	logger  *logging.Logger
	// owners are spelt as recipients.
	owners []string
	// notices are replies to commands. One that is lost changes nothing.
	notices chan notice
	closed  chan struct{}
}

type notice struct {
	chat channels.ID
	text string
}

// New returns a service, which has to be connected to the parts that it supervises, and run.
func New(parts Parts, options Options) *Service {
	s := &Service{options: options, parts: parts, logger: logging.New(options.Logger), notices: make(chan notice, maxNotices), closed: make(chan struct{})}
	for _, owner := range options.Owners {
		s.owners = append(s.owners, cmp.Or(string(owner.UUID), owner.Number))
	}
	return s
}

func (s *Service) log() *store.Log { return s.parts.Accounts.Log() }

func (s *Service) view() access.View { return s.parts.Rules.View(access.Scope{}) }

// HasOwner reports whether there is anybody to approve things.
func (s *Service) HasOwner() bool { return len(s.owners) > 0 }

// Run does what has fallen due, and replies to commands, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	defer close(s.closed)
	jobs := []func(context.Context){
		s.whenDue("following up on questions", nextDue(questions), s.sweepQuestions),
		s.whenDue("following up on approvals", nextDue(cards), s.sweepCards),
		s.sendNotices,
	}
	if s.HasOwner() {
		jobs = append(jobs,
			s.whenDue("carrying out commands", nextDue(queuedCommands), s.runCommands),
			s.whenDue("following up on cards about access", nextAccessWork, s.sweepAccessCards))
	}
	async.RunAll(ctx, jobs...)
}

// nextDue takes a record to be in progress while a job has its key.
func nextDue[T any](records store.Records[T]) account.DueFunc {
	return func(tx store.RecordTx, queues *async.JobQueues) (next time.Time) {
		if upcoming := records.Upcoming(tx, queues.Has); len(upcoming) > 0 {
			next = upcoming[0].Due
		}
		return next
	}
}

func (s *Service) whenDue(description string, next account.DueFunc, sweep account.Sweep) func(context.Context) {
	return func(ctx context.Context) { s.parts.Accounts.RunWhenDue(ctx, description, next, sweep) }
}

func (s *Service) sendNotices(ctx context.Context) {
	var queues async.JobQueues
	defer queues.Wait()
	for ctx.Err() == nil {
		select {
		case n := <-s.notices:
			if queues.Len(string(n.chat)) >= maxNotices {
				s.logger.Warn(noticeDropped)
				continue
			}
			queues.Add(ctx, string(n.chat), "", func() error {
				s.sendAsSystem(ctx, string(n.chat), outbound.Action{Verb: outbound.Send, Text: n.text}, nil)
				return nil
			})
		case <-ctx.Done():
		}
	}
}

// Take implements [inbound.Interceptor].
func (s *Service) Take(a inbound.Arrival) (inbound.Handling, error) {
	cmd, isCommand := readCommand(a)
	_, isSlash := readSlashCommand(a)
	if (isCommand || isSlash) && a.Owner == contacts.Undecided {
		return inbound.Deferred, nil
	}
	fromOwner := a.Owner == contacts.Heard && a.Channel.Person() == a.Author
	var handlers []handler
	if fromOwner {
		handlers = []handler{handleCommand, hideCodes, queueSlashCommand, takeAmbiguousDecision}
	}
	if !s.view().IsOff(a.Channel, channels.Person{UUID: a.Author}) {
		handlers = append(handlers, takeAnswer)
	}
	if fromOwner {
		handlers = append(handlers, unescape)
	}
	r, err := store.Write(s.log(), func(tx store.RecordTx) (r response) {
		for i := 0; i < len(handlers) && r == (response{}); i++ {
			r = handlers[i](tx, a)
		}
		return r
	})
	if err != nil && fromOwner {
		r = withoutRecords(a, isSlash || (isCommand && cmd.typed), err)
	}
	switch {
	case r.text == "":
	case fromOwner:
		s.notifyOwner(a.Channel, r.text)
	default:
		s.notify(a.Channel, r.text)
	}
	return r.handling, err
}

// A handler gives the zero response to a message that is not for it.
type handler func(store.RecordTx, inbound.Arrival) response

// A response is what the service makes of a message, and what it says in return.
type response struct {
	handling inbound.Handling
	text     string
}

func (s *Service) notifyOwner(chat channels.ID, text string) {
	s.notify(chat, inbound.NoticeMark+" "+text)
}

func (s *Service) notify(chat channels.ID, text string) {
	select {
	case s.notices <- notice{chat, text}:
	default:
		s.logger.Warn(noticeDropped)
	}
}

// sendAsSystem sends as the bridge itself, not as an agent. It takes stillNeeded as [outbound.SenderOptions] does.
func (s *Service) sendAsSystem(ctx context.Context, recipient string, action outbound.Action, stillNeeded func() bool) outbound.Outcome {
	outcome := s.parts.Outbound.Sender(outbound.SenderOptions{Role: outbound.System, StillNeeded: stillNeeded}).Do(ctx, recipient, action)
	if outcome.Status != outbound.Sent && ctx.Err() == nil {
		s.logger.Warn("a card or a reply to a command did not go out whole", "status", outcome.Status)
	}
	return outcome
}

// neededWhile ties a send to the state of a record. If that can't be read, the send is not needed.
func neededWhile[T any](s *Service, records store.Records[T], key string, holds func(T, store.RecordTx) bool) func() bool {
	return func() bool {
		needed, _ := store.Read(s.log(), func(tx store.RecordTx) bool { r, _ := records.Get(tx, key); return holds(r.Value, tx) })
		return needed
	}
}

func (s *Service) approvedSender(agent string) *outbound.Sender {
	return s.parts.Outbound.Sender(outbound.SenderOptions{Name: agent, Role: outbound.Approved})
}

// wait reports whether the log changed before ctx ended or the service closed.
func (s *Service) wait(ctx context.Context, changed <-chan struct{}) bool {
	select {
	case <-changed:
		return ctx.Err() == nil
	case <-ctx.Done():
	case <-s.closed:
	}
	return false
}

// digest is the same for the same call made again.
func digest(call []string) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(call) // strings always encode
	return hex.EncodeToString(hash.Sum(nil))
}
