package consent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// leaveOpen asks the owner, and returns the question once no call waits for its answer.
func leaveOpen(b *Bridge, q AskRequest) signalsim.Sent {
	b.T.Helper()
	require.Equal(b.T, "timeout", b.CallAsk(q).Status)
	return b.AwaitTextTo(SenderA, q.Question)
}

func TestAnUncollectedAnswerFollowsItsEdits(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		leaveOpen(b, DeployQuestion)
		reply := b.OwnerSays("yes")

		first := b.Signal.Emit(signalsim.Message{From: SenderA, EditOf: reply, Text: "maybe"})
		b.Signal.Emit(signalsim.Message{From: SenderA, EditOf: first, Text: "no"})
		b.OfferedSoFar()

		got := b.CallAsk(DeployQuestion)
		assert.Equal(t, []string{"no", ID(reply)}, []string{got.Answer, got.MessageID})
	})
}

func TestAnUncollectedReactionFollowsItsReplacement(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(nil))
		question := leaveOpen(b, DeployQuestion)

		b.Signal.Emit(Reacting(question, SenderA, "👍"))
		b.Signal.Emit(Reacting(question, SenderA, "👎"))
		b.OfferedSoFar()

		assert.Equal(t, "👎", b.CallAsk(DeployQuestion).Answer)
	})
}

func TestAnAnswerThatIsTakenBackOpensTheQuestionAgain(t *testing.T) {
	t.Parallel()
	for name, takeBack := range map[string]func(*Bridge, signalsim.Sent){
		"deleted": func(b *Bridge, _ signalsim.Sent) {
			b.Signal.Emit(signalsim.Message{From: SenderA, Delete: b.OwnerSays("1")})
		},
		"edited to no option": func(b *Bridge, _ signalsim.Sent) {
			b.Signal.Emit(signalsim.Message{From: SenderA, EditOf: b.OwnerSays("1"), Text: "not sure"})
		},
		"reaction removed": func(b *Bridge, question signalsim.Sent) {
			b.Signal.Emit(Reacting(question, SenderA, "🍕"))
			removal := Reacting(question, SenderA, "🍕")
			removal.Reaction.Remove = true
			b.Signal.Emit(removal)
		},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			takeBack(b, leaveOpen(b, LunchQuestion))
			b.OfferedSoFar()

			assert.Equal(t, "timeout", b.CallAsk(LunchQuestion).Status)

			call := b.BeginAsk(LunchQuestion)
			b.OwnerSays("2")
			assert.Equal(t, "Green salad", b.AnswerOf(call).Answer)
			assert.Len(t, b.SentTexts(), 1)
		})
	}
}

func TestClosingAQuestionsPollEndsItWithTheVotesSoFar(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b, q := NewWorld(t).StartInGroup(), LunchQuestion.To(Group(GroupOne))
		b.CallAsk(q)
		poll := b.OnlySent(signalsim.KindPoll)
		b.EmitAndAwaitCommit(VoteOn(poll, SenderA, 1))

		b.Call("signal_poll", map[string]string{"action": "close", "channelId": Group(GroupOne), "messageId": ID(poll.Timestamp)})

		got := b.CallAsk(q)
		assert.Equal(t, "answered", got.Status)
		assert.Equal(t, []OptionTally{{Option: "Soup", Votes: 0, Voters: nil}, {Option: "Green salad", Votes: 1, Voters: []string{SenderA.Name}}, {Option: "🍕", Votes: 0, Voters: nil}}, got.Tally)
		b.OnlySent(signalsim.KindClosePoll)
	})
}

func TestAPollIsClosedWhenItsLastVoteComesLate(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartInGroup()
		b.CallAsk(LunchQuestion.To(Group(GroupOne)))
		poll := b.OnlySent(signalsim.KindPoll)

		b.Signal.Emit(VoteOn(poll, SenderA, 1))
		b.Signal.Emit(VoteOn(poll, SenderB, 1))

		assert.Equal(t, poll.Timestamp, b.AwaitSent(func(s signalsim.Sent) bool { return s.Kind == signalsim.KindClosePoll }).Target)
	})
}

func TestAReplyThatQuotesAQuestionIsNoCommand(t *testing.T) {
	t.Parallel()
	for _, reply := range []string{"pending", "Revoke access", "approve"} {
		FakeClockRun(t, reply, func(t *testing.T) {
			b := NewWorld(t).Start(Supervised(nil))
			b.Propose("hello")
			call, question := b.BeginAskAndAwait(DeployQuestion)

			b.OwnerSays("approve")
			b.AwaitTextTo(SenderA, "Nothing was decided")
			b.Signal.Emit(Quoting(question, SenderA, reply))

			assert.Equal(t, reply, b.AnswerOf(call).Answer)
			assert.Empty(t, b.WrittenTo(SenderC))
		})
	}
}
