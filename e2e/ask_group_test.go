package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

// startInGroup runs a bridge that hears Senders A and B in Group One, and not Sender C.
func (w *world) startInGroup() *bridge {
	w.t.Helper()
	b := w.start(supervised(nil))
	b.hear(signalsim.GroupText(senderB, groupOne, "hello"))
	return b
}

func voteOn(poll signalsim.Sent, from signalsim.Person, options ...int) signalsim.Message {
	return signalsim.Message{From: from, Group: poll.Group, Vote: &signalsim.Vote{Author: account, Timestamp: poll.Timestamp, Options: options, Count: 1}}
}

func TestGroupQuestionIsAPollThatEndsWhenAllHaveVoted(t *testing.T) {
	b := newWorld(t).startInGroup()
	b.start(supervised(settings{"SIGNAL_CONSUMER": "other"}))
	b.inquire(lunch.to(group(groupOne))) // votes that overtake the daemon's report keep only each voter's order
	call, poll := b.pose(lunch.to(group(groupOne)))

	for _, vote := range []signalsim.Message{
		voteOn(poll, senderC, 2), voteOn(poll, senderA, 2), voteOn(poll, senderA), voteOn(poll, senderB, 1), voteOn(poll, senderB, 0), voteOn(poll, senderA, 0),
	} {
		b.signal.Emit(vote)
	}

	got := b.answerOf(call)
	assert.Equal(t, "answered", got.Status)
	assert.Equal(t, []optionTally{{"Soup", 2, []string{senderA.Name, senderB.Name}}, {"Green salad", 0, nil}, {"🍕", 0, nil}}, got.Tally)
	assert.Equal(t, lunch.Options, poll.Poll.Options)
	assert.Equal(t, poll.Timestamp, b.onlySent(signalsim.KindClosePoll).Target)
	assert.Len(t, b.settle(), 1, "only the hello")
}

func TestPollsTimeoutGivesTheTallySoFar(t *testing.T) {
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			b, q := newWorld(t).startInGroup(), lunch.to(group(groupOne))
			b.inquire(q)
			poll := b.onlySent(signalsim.KindPoll)
			b.logged(signalsim.GroupText(senderB, groupOne, "1"), voteOn(poll, senderB, 7), voteOn(poll, senderB, 0, 1), voteOn(poll, senderA, 1))
			interrupt(b)
			b = b.start(b.setup)

			got := b.inquire(q)

			assert.Equal(t, "timeout", got.Status)
			assert.Contains(t, got.Note, "No decision was made: 1 of 2 have voted")
			assert.Equal(t, []optionTally{{"Soup", 0, nil}, {"Green salad", 1, []string{senderA.Name}}, {"🍕", 0, nil}}, got.Tally)

			late := b.await(b.signal.Emit(voteOn(poll, senderB, 2)))
			assert.Contains(t, late.Text(), "Sender B voted for 🍕")
			assert.Subset(t, late.Tags, []string{"chat:addressed", "chat:reply"})
			assert.Equal(t, "answered", b.inquire(q).Status)
			b.onlySent(signalsim.KindPoll)
		})
	}
}

func TestOnlyAnAdmittedMemberAnswersForAGroup(t *testing.T) {
	b := newWorld(t).startInGroup()
	call, question := b.pose(deploy.to(group(groupOne)))

	b.signal.Emit(quoting(question, senderC, "somebody who isn't heard"))
	b.signal.Emit(signalsim.GroupText(account, groupOne, "the account's phone"))
	b.ownerSays("in another chat")
	b.signal.Emit(signalsim.GroupText(senderB, groupOne, "a member"))

	got := b.answerOf(call)
	assert.Equal(t, []string{"a member", senderB.UUID}, []string{got.Answer, got.By.UUID})
	assert.False(t, b.stored("somebody who isn't heard"))
}
