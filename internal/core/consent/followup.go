package consent

import (
	"context"
	"time"

	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// sweepQuestions delivers late answers, closes their polls, sends reminders, and drops what has expired.
func (s *Service) sweepQuestions(ctx context.Context) error {
	if !questions.AnyDue(s.log()) {
		return nil
	}
	type chores struct{ reminders, polls []questionRecord }
	due, err := store.Change(s.log(), func(l store.Ledger) (due chores) {
		for _, r := range questions.Due(l) {
			q, expired := &r.Value, !l.Now().Before(r.Value.Expires)
			if expired || !l.Now().Before(q.LateAt) {
				for _, seq := range q.Unclaimed {
					l.Deliver(seq)
				}
				q.Unclaimed = nil
			}
			if q.Poll && q.Answered {
				due.polls = append(due.polls, r)
			}
			if expired {
				questions.Delete(l, r.Key)
				continue
			}
			if q.takeReminder(l.Now()) {
				due.reminders = append(due.reminders, r)
			}
			saveQuestion(l, r)
		}
		return due
	})
	for _, r := range due.polls {
		s.closePoll(ctx, r)
	}
	for _, r := range due.reminders {
		s.remind(ctx, r)
	}
	return err
}

// takeReminder reports whether one is due, and counts it as sent.
func (q *question) takeReminder(now time.Time) bool {
	if !q.isOpen(now) || q.NextReminder.IsZero() || now.Before(q.NextReminder) {
		return false
	}
	q.NextReminder = now.Add(q.RemindEvery)
	if q.Reminders++; q.Reminders == maxReminders {
		q.NextReminder = time.Time{}
	}
	return len(q.Messages) > 0
}

// remind is bound by the send policy, but not worth a card.
func (s *Service) remind(ctx context.Context, r questionRecord) {
	agent := s.sender(r.Value.Agent, outbound.Assistant)
	reminder := outbound.Action{Verb: outbound.Send, Text: "Reminder: this is still waiting for an answer.", Target: r.Value.Messages[0]}
	if needsApproval, err := agent.Vet(ctx, string(r.Channel), reminder); needsApproval || err != nil {
		return
	}
	s.check("recording a reminder", s.amendQuestion(r.Key, func(q *question, l store.Ledger) { q.Posting = beginPosting(l) }))
	sent := messagesOf(agent.Do(ctx, string(r.Channel), reminder))
	s.check("recording a reminder", s.amendQuestion(r.Key, func(q *question, _ store.Ledger) {
		q.Posting, q.Messages = posting{}, append(q.Messages, sent...)
	}))
}
