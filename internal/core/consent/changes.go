package consent

import (
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// applyAnswerChange keeps an answer that no call has returned in step with what its
// author does to it. The change itself goes to the agent as any other.
func applyAnswerChange(tx store.RecordTx, asked []questionRecord, a inbound.Arrival) (changed bool) {
	for _, r := range asked {
		q := &r.Value
		if !q.Answered || q.Collected || q.Poll || !q.isAnswerChangedBy(a) {
			continue
		}
		if text, valid := q.read(a); valid && a.Kind != channels.KindDelete {
			q.Replies[0].Text, q.Replies[0].Revision = text, a.Timestamp
		} else {
			tx.MarkSeen(q.Uncollected)
			q.Answered, q.Replies, q.Uncollected, q.Expires = false, nil, nil, q.Asked.Add(questionTTL)
		}
		saveQuestion(tx, r)
		return true
	}
	return false
}

func (q question) isAnswerChangedBy(a inbound.Arrival) bool {
	reply := q.Replies[0]
	switch {
	case a.Timestamp <= max(reply.Message, reply.Revision):
		return false
	case reply.Reaction:
		return a.Kind == channels.KindReaction && a.Author == reply.From && slices.Contains(q.Messages, a.Target.Timestamp)
	}
	// An edit points to the version before it.
	return (a.Kind == channels.KindEdit || a.Kind == channels.KindDelete) && a.Target.Author == reply.From &&
		(a.Target.Timestamp == reply.Message || a.Target.Timestamp == reply.Revision)
}

// Ended implements [outbound.Approver]. A question ends with its message. The votes
// of a closed poll stand, but an empty tally must not pass for an answer.
func (s *Service) Ended(chat channels.ID, message channels.Timestamp, by outbound.Verb) {
	s.logger.LogIfError("ending a question", store.Update(s.log(), func(tx store.RecordTx) {
		for _, r := range questions.In(tx, chat) {
			q := &r.Value
			if slices.Index(q.Messages, message) != 0 {
				continue
			}
			q.Closed = true
			switch {
			case q.Answered:
			case by == outbound.ClosePoll && slices.ContainsFunc(q.Audience, q.hasVoted):
				q.markAnswered(tx.Now())
			default:
				q.Expires = tx.Now()
			}
			saveQuestion(tx, r)
		}
	}))
}
