package consent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestGroupQuestionIsAPollThatEndsWhenAllHaveVoted(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartInGroup()
		b.Start(Supervised(Settings{"SIGNAL_CONSUMER": "other"}))
		b.CallAsk(LunchQuestion.To(Group(GroupOne))) // votes that overtake the daemon's report keep only each voter's order
		call, poll := b.BeginAskAndAwait(LunchQuestion.To(Group(GroupOne)))

		for _, vote := range []signalsim.Message{
			VoteOn(poll, SenderC, 2), VoteOn(poll, SenderA, 2), VoteOn(poll, SenderA), VoteOn(poll, SenderB, 1), VoteOn(poll, SenderB, 0), VoteOn(poll, SenderA, 0),
		} {
			b.Signal.Emit(vote)
		}

		got := b.AnswerOf(call)
		assert.Equal(t, "answered", got.Status)
		assert.Equal(t, []OptionTally{{Option: "Soup", Votes: 2, Voters: []string{SenderA.Name, SenderB.Name}}, {Option: "Green salad", Votes: 0, Voters: nil}, {Option: "🍕", Votes: 0, Voters: nil}}, got.Tally)
		assert.Equal(t, LunchQuestion.Options, poll.Poll.Options)
		assert.Equal(t, poll.Timestamp, b.OnlySent(signalsim.KindClosePoll).Target)
		assert.Len(t, b.OfferedSoFar(), 1, "only the hello")
	})
}

func TestOnlyAnAdmittedMemberAnswersForAGroup(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartInGroup()
		call, question := b.BeginAskAndAwait(DeployQuestion.To(Group(GroupOne)))

		b.Signal.Emit(Quoting(question, SenderC, "somebody who isn't heard"))
		b.Signal.Emit(signalsim.GroupText(Account, GroupOne, "the account's phone"))
		b.OwnerSays("in another chat")
		b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "a member"))

		got := b.AnswerOf(call)
		assert.Equal(t, []string{"a member", SenderB.UUID}, []string{got.Answer, got.By.UUID})
		assert.False(t, b.Stored("somebody who isn't heard"))
	})
}
