// Package schedule sends messages later, once or by a cron rule.
//
// Schedules are in the log's records, and any process may fire them. Each firing
// has its own idempotency key, so it happens once whoever tries it, and a process
// that dies in the middle loses none.
package schedule

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/account"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

const (
	maxSchedules    = 500
	maxMessageBytes = 256 << 10
	// summaryChars of a message are more than a list shows.
	summaryChars = 1000
	// pastTolerance lets "now" be a time.
	pastTolerance = 5 * time.Second
)

const plans store.Records[plan] = "schedule"

type record = store.Record[plan]

// A plan is the stored form of a schedule.
type plan struct {
	Agent   string `json:"agent"`
	Message string `json:"message"`
	// Cron is empty for a one-off.
	Cron string `json:"cron,omitempty"`
	Zone string `json:"zone,omitempty"`
	// Next is the earliest firing that hasn't been dealt with.
	Next time.Time `json:"next"`
	// Wake gives the message to the agent, instead of sending it.
	Wake bool `json:"wake,omitempty"`
	// NeedsApproval is set if it needed approval when it was made.
	NeedsApproval bool `json:"gated,omitempty"`
}

// A Scheduler keeps an account's schedules.
type Scheduler struct {
	accounts     *account.Manager
	outbound     *outbound.Service
	rules        *access.Rules
	live         func() bool
	zone         *time.Location
	longMessages async.Budget
}

// New returns a scheduler. It fires only while live reports a stream from the daemon,
// which shows that the daemon is up and the account is known. The zone is for requests that name none.
func New(accounts *account.Manager, out *outbound.Service, rules *access.Rules, live func() bool, zone *time.Location) *Scheduler {
	return &Scheduler{accounts: accounts, outbound: out, rules: rules, live: live, zone: zone, longMessages: async.Budget{Total: maxFiringBytes}}
}

func (s *Scheduler) log() *store.Log { return s.accounts.Log() }

// A Request asks for a message at one time, or by a rule.
type Request struct {
	Recipient, Message string
	At, Cron, Zone     string
	// Wake asks for a reminder to the agent in that chat, and no send.
	Wake bool
}

// A Schedule is what an agent is told of one.
type Schedule struct {
	ID        string      `json:"id"`
	Recipient channels.ID `json:"recipient"`
	Message   string      `json:"message"`
	Cron      string      `json:"cron,omitempty"`
	Zone      string      `json:"timezone,omitempty"`
	Wake      bool        `json:"wake,omitempty"`
	// Next has up to three firings.
	Next []time.Time `json:"next"`
	// NeedsApproval is set on a new schedule whose firings will each go to an owner first.
	NeedsApproval bool `json:"needsApproval,omitempty"`
}

// plan reads a request that names no zone in that of now.
func (r Request) plan(now time.Time) (p plan, err error) {
	at := strings.TrimSpace(r.At)
	p = plan{Message: r.Message, Cron: strings.Join(strings.Fields(r.Cron), " "), Zone: strings.TrimSpace(r.Zone), Wake: r.Wake}
	if _, needsZone := parseTime(at, ""); p.Zone == "" && needsZone != nil {
		p.Zone = now.Location().String()
	}
	if zone, err := loadZone(p.Zone); err == nil {
		now = now.In(zone)
	}
	switch {
	case len(p.Message) > maxMessageBytes:
		return p, errors.New("the message is over 256 KiB; shorten it, and give a picture by its path")
	case (at == "") == (p.Cron == ""):
		return p, errors.New("give either at or cron")
	case at != "":
		if p.Next, err = parseTime(at, p.Zone); err == nil && p.Next.Before(now.Add(-pastTolerance)) {
			err, now = errors.New("that time has passed"), now.In(p.Next.Location())
		}
		if err != nil {
			return p, fmt.Errorf("%w; it is now %s", err, now.Format("Monday "+time.RFC3339))
		}
		if _, err := p.Next.MarshalJSON(); err != nil {
			return p, errors.New("that time's year or offset is out of range")
		}
		return p, nil
	}
	rule, err := parseRule(p.Cron, p.Zone)
	if err != nil {
		return p, err
	}
	if p.Next = rule.next(now); p.Next.IsZero() {
		err = errors.New("that rule never fires")
	}
	return p, err
}

// id is the same for the same request, so that a repeated call makes no second schedule.
func (p plan) id(to channels.ID) string {
	when := p.Cron + " " + p.Zone
	if p.Cron == "" {
		when = p.Next.UTC().String()
	}
	if p.Wake {
		when += " wake"
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", p.Agent, to, when, p.Message)))
}

// Add makes a schedule, or returns the same one if it exists. It fails, in words for
// a model, if the time or rule is invalid, if the agent could not send the message
// now, or if there are too many schedules.
func (s *Scheduler) Add(ctx context.Context, agent *outbound.Sender, request Request) (Schedule, error) {
	p, err := request.plan(time.Now().In(s.zone))
	if err != nil {
		return Schedule{}, err
	}
	to, err := agent.Locate(ctx, request.Recipient)
	if err != nil {
		return Schedule{}, err
	}
	if p.Wake {
		err = s.checkReminder(agent, to.Address, p.Message)
	} else {
		p.NeedsApproval, err = agent.DryRun(ctx, request.Recipient, outbound.Action{Verb: outbound.Send, Text: p.Message})
	}
	if err != nil {
		return Schedule{}, err
	}
	p.Agent = agent.Name()
	fresh := record{Key: p.id(to.Address), Channel: to.Address, Due: p.Next, Value: p}
	r, err := store.Write(s.log(), func(tx store.RecordTx) record {
		if r, found := plans.Get(tx, fresh.Key); found || len(plans.Channels(tx)) >= maxSchedules {
			return r
		}
		plans.Put(tx, fresh)
		return fresh
	})
	if err != nil || r.Key == "" {
		return Schedule{}, cmp.Or(err, fmt.Errorf("there are %d schedules already; cancel some", maxSchedules))
	}
	schedule := describe(r)
	schedule.NeedsApproval = p.NeedsApproval
	return schedule, nil
}

func describe(r record) Schedule {
	p := r.Value
	schedule := Schedule{ID: r.Key, Recipient: r.Channel, Message: p.Message, Cron: p.Cron, Zone: p.Zone, Wake: p.Wake, Next: []time.Time{p.Next}}
	for next := p.after(p.Next); !next.IsZero() && len(schedule.Next) < 3; next = p.after(next) {
		schedule.Next = append(schedule.Next, next)
	}
	return schedule
}

// after returns the first firing after a time, or zero if there is none.
func (p plan) after(t time.Time) time.Time {
	if rule, err := parseRule(p.Cron, p.Zone); err == nil {
		return rule.next(t)
	}
	return time.Time{}
}

// A summary is a schedule with only the start of its message.
type summary struct {
	record
	messageBytes int64
}

// summaries returns the schedules that a filter keeps, the soonest first. The filter gets no values.
// It reads one at a time, since together they may have over 100 MiB.
func (s *Scheduler) summaries(filter func(record) bool) (summaries []summary, err error) {
	withoutValues, err := store.Read(s.log(), plans.WithoutValues)
	for _, listed := range withoutValues {
		if !filter(listed) {
			continue
		}
		r, err := plans.Read(s.log(), listed.Key)
		if err != nil {
			return nil, err
		}
		if r.Key != "" {
			size := int64(len(r.Value.Message))
			r.Value.Message = fmt.Sprintf("%.*s", summaryChars, r.Value.Message)
			summaries = append(summaries, summary{r, size})
		}
	}
	slices.SortStableFunc(summaries, func(a, b summary) int { return a.Value.Next.Compare(b.Value.Next) })
	return summaries, err
}

// List returns the schedules that an agent may know of, the soonest first, with only the start of their messages.
func (s *Scheduler) List(agent *outbound.Sender) ([]Schedule, error) {
	all, err := s.summaries(func(record) bool { return true })
	var schedules []Schedule
	for _, r := range all {
		if agent.MayKnowOf(r.Channel, r.Value.Agent) {
			schedules = append(schedules, describe(r.record))
		}
	}
	return schedules, err
}

// Cancel ends one of the schedules that [Scheduler.List] returns, and fails for any other id.
func (s *Scheduler) Cancel(agent *outbound.Sender, id string) error {
	id = strings.ToLower(strings.TrimSpace(id))
	r, err := plans.Read(s.log(), id)
	if err != nil || r.Key == "" || !agent.MayKnowOf(r.Channel, r.Value.Agent) {
		return cmp.Or(err, errors.New("there is no such schedule; it may have fired, and signal_list_schedules lists the rest"))
	}
	return store.Update(s.log(), func(tx store.RecordTx) { plans.Delete(tx, id) })
}
