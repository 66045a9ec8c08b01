package consent

import (
	"context"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// sweepQuestions delivers late answers, closes their polls, sends reminders, and drops what has expired.
func (s *Service) sweepQuestions(ctx context.Context, queues *async.JobQueues) error {
	due, err := store.Write(s.log(), func(tx store.RecordTx) (due []questionRecord) {
		for _, r := range questions.Due(tx) {
			q, expired := &r.Value, !tx.Now().Before(r.Value.Expires)
			if expired || !tx.Now().Before(q.LateAt) {
				for _, seq := range q.Uncollected {
					tx.Enqueue(seq)
				}
				q.Uncollected = nil
			}
			if (q.Poll && q.Answered) || q.takeReminder(tx) {
				due = append(due, r)
			}
			if expired {
				questions.Delete(tx, r.Key)
			} else {
				saveQuestion(tx, r)
			}
		}
		return due
	})
	for _, r := range due {
		if r.Value.Answered {
			queues.Add(ctx, string(r.Channel), "close:"+r.Key, func() error { s.closePoll(ctx, r); return nil })
		} else {
			queues.Add(ctx, string(r.Channel), "remind:"+r.Key, func() error { s.remind(ctx, r); return nil })
		}
	}
	return err
}

// takeReminder reports whether one is due, and counts it as sent.
func (q *question) takeReminder(tx store.RecordTx) bool {
	if !q.isOpen(tx) || q.NextReminder.IsZero() || tx.Now().Before(q.NextReminder) {
		return false
	}
	q.NextReminder = tx.Now().Add(q.RemindEvery)
	if q.Reminders++; q.Reminders == maxReminders {
		q.NextReminder = time.Time{}
	}
	return len(q.Messages) > 0
}

// remind is bound by the send policy, but not worth a card.
func (s *Service) remind(ctx context.Context, r questionRecord) {
	isOpen := neededWhile(s, questions, r.Key, question.isOpen)
	agent := s.parts.Outbound.Sender(outbound.SenderOptions{Name: r.Value.Agent, Role: outbound.Assistant, StillNeeded: isOpen})
	reminder := outbound.Action{Verb: outbound.Send, Text: "Reminder: this is still waiting for an answer.", Target: r.Value.Messages[0]}
	if needsApproval, err := agent.DryRun(ctx, string(r.Channel), reminder); needsApproval || err != nil {
		return
	}
	s.logger.LogIfError("recording a reminder", s.updateQuestion(r.Key, func(q *question, tx store.RecordTx) { q.Sending = beginSend(tx) }))
	sent := messagesOf(agent.Do(ctx, string(r.Channel), reminder))
	s.logger.LogIfError("recording a reminder", s.updateQuestion(r.Key, func(q *question, _ store.RecordTx) {
		q.Sending, q.Messages = pendingSend{}, append(q.Messages, sent...)
	}))
}
