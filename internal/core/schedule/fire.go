package schedule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

const (
	// grace is how late the latest missed firing of a rule is still sent.
	grace = time.Hour
	// claimTime is how long other processes leave a firing to the one that took it.
	claimTime = 5 * time.Second
	// Messages over shortBytes share maxFiringBytes while they are sent, which takes many times their size.
	shortBytes     = 8 << 10
	maxFiringBytes = 2 << 20
)

var errMissed = errors.New("it could not go out within an hour of its time")

// Run fires schedules until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	s.accounts.RunWhenDue(ctx, "firing schedules", s.nextDue, s.fireDue)
}

// nextDue returns when this process next has something to fire, or zero. The stream's coming up is a commit, too.
func (s *Scheduler) nextDue(tx store.RecordTx, queues *async.JobQueues) (next time.Time) {
	if !s.live() {
		return next
	}
	if soonest := plans.NextDue(tx); soonest.IsZero() || soonest.After(tx.Now()) {
		return soonest
	}
	for _, upcoming := range plans.Upcoming(tx, queues.Has) {
		if r, _ := plans.Get(tx, upcoming.Key); !s.isForAnother(r) {
			return upcoming.Due
		}
	}
	return next
}

// isForAnother leaves what needs approval to a process that would ask for it.
func (s *Scheduler) isForAnother(r record) bool {
	return r.Value.NeedsApproval && !s.rules.AsksOwners()
}

// fireDue puts what is due in its chat's queue.
func (s *Scheduler) fireDue(ctx context.Context, queues *async.JobQueues) error {
	due, err := s.summaries(func(r record) bool { return !r.Due.After(time.Now()) && !queues.Has(r.Key) })
	for _, d := range due {
		queues.Add(ctx, string(d.Channel), d.Key, func() error { return s.claimAndFire(ctx, d) })
	}
	return err
}

// claimAndFire reads a schedule only at its turn, so that none is sent long after it was cancelled.
func (s *Scheduler) claimAndFire(ctx context.Context, due summary) error {
	if due.messageBytes > shortBytes {
		share, err := s.longMessages.Take(ctx, due.messageBytes)
		if err != nil {
			return err
		}
		defer share.Release()
	}
	r, err := store.Write(s.log(), func(tx store.RecordTx) record { return s.claim(tx, due.Key) })
	if r.Key == "" {
		return err
	}
	return s.fire(ctx, r)
}

// claim returns a record without a key unless the schedule is still due, and this process's to fire.
func (s *Scheduler) claim(tx store.RecordTx, id string) record {
	r, found := plans.Get(tx, id)
	if !found || r.Due.After(tx.Now()) || s.isForAnother(r) {
		return record{}
	}
	// A reminder fires in one transaction. Unclaimed, it is not overtaken by a later one in another process.
	if !r.Value.Wake {
		r.Due = tx.Now().Add(claimTime)
		plans.Put(tx, r)
	}
	return r
}

// latest returns the firing to send now, which is zero if all are past the grace time.
func (p plan) latest(now time.Time) (firing time.Time) {
	next := p.Next
	if p.Cron == "" {
		return next
	}
	if now.Sub(next) > grace {
		next = p.after(now.Add(-grace))
	}
	for ; !next.IsZero() && !next.After(now); next = p.after(next) {
		firing = next
	}
	return firing
}

func (s *Scheduler) fire(ctx context.Context, r record) error {
	now := time.Now()
	firing, reminder := r.Value.latest(now), s.reminder(r)
	var retryIn time.Duration
	if !r.Value.Wake {
		var err error
		if retryIn, err = s.send(ctx, r, firing); err != nil {
			return err
		}
	}
	return store.Update(s.log(), func(tx store.RecordTx) {
		current, found := plans.Get(tx, r.Key)
		if !found || !current.Value.Next.Equal(r.Value.Next) {
			return // cancelled, or another process was quicker
		}
		if r.Value.Wake && !firing.IsZero() {
			tx.AppendFor(r.Value.Agent, reminder)
		}
		switch next := r.Value.after(now); {
		case retryIn > 0:
			current.Due = tx.Now().Add(retryIn)
			plans.Put(tx, current)
		case next.IsZero():
			plans.Delete(tx, r.Key)
		default:
			current.Due, current.Value.Next = next, next
			plans.Put(tx, current)
		}
	})
}

// send returns zero unless the firing should be tried again.
func (s *Scheduler) send(ctx context.Context, r record, firing time.Time) (retryIn time.Duration, err error) {
	notCancelled := func() bool { current, err := plans.Read(s.log(), r.Key); return err != nil || current.Key != "" }
	agent := s.outbound.Sender(outbound.SenderOptions{Name: r.Value.Agent, StillNeeded: notCancelled})
	if firing.IsZero() {
		missed := outbound.Action{Verb: outbound.Send, Due: r.Value.Next}
		return 0, agent.RecordRefusal(outbound.Recipient{Address: r.Channel}, missed, outbound.Refusal(errMissed))
	}
	key := fmt.Sprint("schedule:", r.Key, ":", firing.UnixMilli())
	outcome := agent.Do(ctx, string(r.Channel), outbound.Action{Verb: outbound.Send, Text: r.Value.Message, Key: key, Due: firing})
	if outcome.Temporary || ctx.Err() != nil {
		backOff := min(time.Since(firing)/4, 5*time.Minute)
		return max(time.Duration(outcome.RetryAfterSeconds)*time.Second, backOff, time.Second), nil //nolint:nilerr // an interrupted firing is tried again
	}
	return 0, nil
}
