package consent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

const (
	maxOpenQuestions = 50
	maxQuestionBytes = 4000
	// questionKey starts the idempotency key of a question's own message.
	questionKey = "question:"
)

var errEnded = errors.New("no decision was made: the question has expired, or was deleted or closed; the same call would ask it anew")

// A Question is what an agent asks.
type Question struct {
	// Recipient is the first owner if empty.
	Recipient string
	Text      string
	Options   []string
	Timeout   time.Duration
	// RemindEvery is zero for no reminders.
	RemindEvery time.Duration
}

func (q Question) check() error {
	switch {
	case strings.TrimSpace(q.Text) == "" || len(q.Text) > maxQuestionBytes:
		return fmt.Errorf("a question has from 1 to %d bytes", maxQuestionBytes)
	case len(q.Options) > 0:
		return channels.Poll{Question: q.Text, Options: q.Options}.Check()
	}
	return nil
}

func (q Question) action(asPoll bool) outbound.Action {
	if asPoll {
		return outbound.Action{Verb: outbound.CreatePoll, Text: q.Text, Options: q.Options}
	}
	lines := []string{q.Text}
	if len(q.Options) > 0 {
		lines = append(lines, "")
		for i, option := range q.Options {
			lines = append(lines, fmt.Sprintf("%d. %s", i+1, option))
		}
		lines = append(lines, "", "Reply with a number, or with the option's text.")
	}
	return outbound.Action{Verb: outbound.Send, Text: strings.Join(lines, "\n")}
}

// An Answer is how a question stands when a call returns.
type Answer struct {
	Chat channels.ID
	// Message is zero if the question's id is unknown.
	Message channels.Timestamp
	// Unapproved is set while the question itself waits for an owner's approval.
	Unapproved bool
	// Answered is set once somebody has answered or, in a poll, everybody has.
	Answered bool
	Poll     bool
	Audience int
	Replies  []Reply
}

// Ask sends a question, unless the same one is open, and waits for its answer.
// A timeout is no error. It fails if the question is invalid or can't be sent, if
// nobody could answer it, if it has ended without an answer, or if ctx ends.
func (s *Service) Ask(ctx context.Context, agent *outbound.Sender, q Question) (Answer, error) {
	waiting, cancel := context.WithTimeout(ctx, q.Timeout)
	defer cancel()
	r, err := s.openQuestion(ctx, agent, q)
	if err != nil {
		return Answer{}, fmt.Errorf("nothing was asked: %w", err)
	}
	if !r.Value.Posted {
		action := q.action(r.Value.Poll)
		action.Key = questionKey + r.Key
		switch outcome := s.Await(waiting, s.send(ctx, agent, r.Channel, action)); outcome.Status {
		case outbound.Failed:
			return Answer{}, errors.New(outcome.Reason)
		case outbound.Pending:
			return Answer{Chat: r.Channel, Unapproved: true}, nil
		}
	}
	for {
		if ctx.Err() != nil { // nobody would get an answer that this call took
			return Answer{}, ctx.Err()
		}
		changed := s.log().Changed()
		if r, err = s.collect(r.Key); err != nil {
			return Answer{}, err
		}
		if r.Key == "" {
			return Answer{}, errEnded
		}
		if r.Value.Answered || !s.wait(waiting, changed) {
			break
		}
	}
	if r.Value.Answered {
		s.acknowledge(ctx, r)
	}
	return answerOf(r), nil
}

// acknowledge shows the chat that the agent has the answer, which counts even if this fails.
func (s *Service) acknowledge(ctx context.Context, r questionRecord) {
	if r.Value.Poll {
		s.closePoll(ctx, r)
		return
	}
	reply := r.Value.Replies[0]
	s.logger.LogIfError("marking an answer read", s.parts.Delivery.MarkRead(r.Channel, channels.Ref{Author: reply.From, Timestamp: reply.Message}))
}

func (s *Service) closePoll(ctx context.Context, r questionRecord) {
	if !r.Value.Closed {
		closing := outbound.Action{Verb: outbound.ClosePoll, Target: r.Value.Messages[0], Key: "close:" + r.Key}
		s.approvedSender(r.Value.Agent).Do(ctx, string(r.Channel), closing)
	}
}

func answerOf(r questionRecord) Answer {
	q := r.Value
	answer := Answer{Chat: r.Channel, Answered: q.Answered, Poll: q.Poll, Audience: len(q.Audience), Replies: q.Replies}
	if len(q.Messages) > 0 {
		answer.Message = q.Messages[0]
	}
	return answer
}

// openQuestion returns the record of a question, which it makes if there is none.
func (s *Service) openQuestion(ctx context.Context, agent *outbound.Sender, q Question) (questionRecord, error) {
	if err := q.check(); err != nil {
		return questionRecord{}, err
	}
	chat, audience, err := s.findAudience(ctx, agent, q.Recipient)
	if err != nil {
		return questionRecord{}, err
	}
	fresh := questionRecord{Key: rand.Text(), Channel: chat, Value: question{
		Digest: digest(append([]string{agent.Name(), q.Text}, q.Options...)), Agent: agent.Name(), Options: q.Options,
		Poll: chat.IsGroup() && len(q.Options) > 0, Audience: audience, RemindEvery: q.RemindEvery, Expires: time.Now().Add(questionTTL),
	}}
	r, err := store.Write(s.log(), func(tx store.RecordTx) questionRecord {
		for _, r := range questions.In(tx, chat) {
			if r.Value.Digest == fresh.Value.Digest && !r.Value.Collected && tx.Now().Before(r.Value.Expires) {
				return r
			}
		}
		if len(slices.DeleteFunc(questions.All(tx), func(r questionRecord) bool { return r.Value.Answered })) >= maxOpenQuestions {
			return questionRecord{}
		}
		saveQuestion(tx, fresh)
		return fresh
	})
	if err == nil && r.Key == "" {
		err = fmt.Errorf("%d questions are open already; wait for their answers", maxOpenQuestions)
	}
	return r, err
}

func (s *Service) findAudience(ctx context.Context, agent *outbound.Sender, recipient string) (channels.ID, []channels.UUID, error) {
	if strings.TrimSpace(recipient) == "" {
		if !s.HasOwner() {
			return "", nil, errors.New("no owner is set, so name a recipient")
		}
		recipient = s.owners[0]
	}
	to, err := agent.Locate(ctx, recipient)
	if err != nil {
		return "", nil, err
	}
	audience := s.parts.Rules.View(agent.Scope()).Audience(ctx, to.Address)
	switch {
	case len(audience) > 0:
	case to.Address.IsGroup():
		err = errors.New("no answer from there could reach you: the group is not admitted, or none of its members is heard")
	default:
		err = errors.New("no answer from there could reach you; ask somebody who is heard, or an owner")
	}
	return to.Address, audience, err
}

// send carries out an action. If that is a question's message, it keeps the
// question's record in step, so that no answer can come too early to be known.
func (s *Service) send(ctx context.Context, agent *outbound.Sender, to channels.ID, action outbound.Action) outbound.Outcome {
	key, isQuestion := strings.CutPrefix(action.Key, questionKey)
	if !isQuestion {
		return agent.Do(ctx, string(to), action)
	}
	if err := s.updateQuestion(key, (*question).beginAsking); err != nil {
		return outbound.Refusal(err)
	}
	outcome := agent.Do(ctx, string(to), action)
	s.logger.LogIfError("recording a question", s.updateQuestion(key, func(q *question, tx store.RecordTx) {
		q.Sending = pendingSend{}
		switch {
		case q.Posted:
		case outcome.Status == outbound.Pending:
			q.Expires = tx.Now().Add(s.options.CardTTL + outcomeTTL)
		case outcome.Status != outbound.Failed:
			q.open(tx.Now(), messagesOf(outcome))
		// A question that has a card stays, so that the same call finds that card.
		case !outcome.Repeat && agent.Role() != outbound.Approved:
			q.Expires = tx.Now()
		}
	}))
	return outcome
}

// beginAsking dates a question by the first of several calls at once. The others
// send nothing, and may begin after a quick answer was written.
func (q *question) beginAsking(tx store.RecordTx) {
	if !q.Posted && !q.Sending.inProgress(tx) {
		q.Asked = tx.Now()
	}
	q.Sending = beginSend(tx)
}

// open starts a question's time, once a send that began earlier has reported back.
func (q *question) open(now time.Time, messages []channels.Timestamp) {
	q.Posted, q.Messages, q.Expires = true, messages, now.Add(questionTTL)
	// The id says when it really left, unless the daemon's clock disagrees with this one.
	if len(messages) > 0 && messages[0].Time().After(q.Asked) && messages[0].Time().Before(now) {
		q.Asked = messages[0].Time()
	}
	if q.RemindEvery > 0 {
		q.NextReminder = now.Add(q.RemindEvery)
	}
}

func messagesOf(outcome outbound.Outcome) (messages []channels.Timestamp) {
	for _, id := range slices.Compact(append([]string{outcome.MessageID}, outcome.Parts...)) {
		if timestamp, err := channels.ParseTimestamp(id); err == nil {
			messages = append(messages, timestamp)
		}
	}
	return messages
}

// collect returns a question as it now stands, without a key if it is gone,
// and keeps what has come in for it from being delivered as well.
func (s *Service) collect(key string) (questionRecord, error) {
	r, err := questions.Read(s.log(), key)
	if err != nil || (len(r.Value.Uncollected) == 0 && r.Value.Answered == r.Value.Collected) {
		return r, err
	}
	return store.Write(s.log(), func(tx store.RecordTx) questionRecord {
		r, found := questions.Get(tx, key)
		if found {
			tx.MarkSeen(r.Value.Uncollected)
			r.Value.Uncollected, r.Value.Collected = nil, r.Value.Answered
			saveQuestion(tx, r)
		}
		return r
	})
}
