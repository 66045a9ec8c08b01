package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// leaveOpen asks the owner, and returns the question once no call waits for its answer.
func (b *bridge) leaveOpen(q inquiry) signalsim.Sent {
	b.t.Helper()
	require.Equal(b.t, "timeout", b.inquire(q).Status)
	return b.told(senderA, q.Question)
}

func TestAnUncollectedAnswerFollowsItsEdits(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	b.leaveOpen(deploy)
	reply := b.ownerSays("yes")

	first := b.signal.Emit(signalsim.Message{From: senderA, EditOf: reply, Text: "maybe"})
	b.signal.Emit(signalsim.Message{From: senderA, EditOf: first, Text: "no"})
	b.settle()

	got := b.inquire(deploy)
	assert.Equal(t, []string{"no", id(reply)}, []string{got.Answer, got.MessageID})
}

func TestAnUncollectedReactionFollowsItsReplacement(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	question := b.leaveOpen(deploy)

	b.signal.Emit(reacting(question, senderA, "👍"))
	b.signal.Emit(reacting(question, senderA, "👎"))
	b.settle()

	assert.Equal(t, "👎", b.inquire(deploy).Answer)
}

func TestAnAnswerThatIsTakenBackOpensTheQuestionAgain(t *testing.T) {
	for name, takeBack := range map[string]func(*bridge, signalsim.Sent){
		"deleted": func(b *bridge, _ signalsim.Sent) {
			b.signal.Emit(signalsim.Message{From: senderA, Delete: b.ownerSays("1")})
		},
		"edited to no option": func(b *bridge, _ signalsim.Sent) {
			b.signal.Emit(signalsim.Message{From: senderA, EditOf: b.ownerSays("1"), Text: "not sure"})
		},
		"reaction removed": func(b *bridge, question signalsim.Sent) {
			b.signal.Emit(reacting(question, senderA, "🍕"))
			removal := reacting(question, senderA, "🍕")
			removal.Reaction.Remove = true
			b.signal.Emit(removal)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			takeBack(b, b.leaveOpen(lunch))
			b.settle()

			assert.Equal(t, "timeout", b.inquire(lunch).Status)

			call := b.waitOn(lunch)
			b.ownerSays("2")
			assert.Equal(t, "Green salad", b.answerOf(call).Answer)
			assert.Len(t, b.sentTexts(), 1)
		})
	}
}

func TestDeletingAQuestionWithdrawsIt(t *testing.T) {
	b := newWorld(t).start(supervised(nil))
	call, question := b.pose(deploy)
	b.inquire(deploy) // returns once the question is on record

	b.call("signal_delete", amendment{ChannelID: dm(senderA), MessageID: id(question.Timestamp)})

	result, err := call.Result(b.ctx)
	require.NoError(t, err)
	assert.True(t, result.IsError)
	assert.Contains(t, result.Text(), "no decision was made")
	assert.Contains(t, b.hear(signalsim.Text(senderA, "yes")).Text(), "Sender A: yes\n[id ", "an ordinary message")
}

func TestClosingAQuestionsPollEndsItWithTheVotesSoFar(t *testing.T) {
	b, q := newWorld(t).startInGroup(), lunch.to(group(groupOne))
	b.inquire(q)
	poll := b.onlySent(signalsim.KindPoll)
	b.logged(voteOn(poll, senderA, 1))

	b.call("signal_poll", map[string]string{"action": "close", "channelId": group(groupOne), "messageId": id(poll.Timestamp)})

	got := b.inquire(q)
	assert.Equal(t, "answered", got.Status)
	assert.Equal(t, []optionTally{{"Soup", 0, nil}, {"Green salad", 1, []string{senderA.Name}}, {"🍕", 0, nil}}, got.Tally)
	b.onlySent(signalsim.KindClosePoll)
}

func TestAPollIsClosedWhenItsLastVoteComesLate(t *testing.T) {
	b := newWorld(t).startInGroup()
	b.inquire(lunch.to(group(groupOne)))
	poll := b.onlySent(signalsim.KindPoll)

	b.signal.Emit(voteOn(poll, senderA, 1))
	b.signal.Emit(voteOn(poll, senderB, 1))

	assert.Equal(t, poll.Timestamp, b.awaitSent(func(s signalsim.Sent) bool { return s.Kind == signalsim.KindClosePoll }).Target)
}

func TestAReplyThatQuotesAQuestionIsNoCommand(t *testing.T) {
	for _, reply := range []string{"pending", "Revoke access", "approve"} {
		t.Run(reply, func(t *testing.T) {
			b := newWorld(t).start(supervised(nil))
			b.propose("hello")
			call, question := b.pose(deploy)

			b.ownerSays("approve")
			b.told(senderA, "Nothing was decided")
			b.signal.Emit(quoting(question, senderA, reply))

			assert.Equal(t, reply, b.answerOf(call).Answer)
			assert.Empty(t, b.writtenTo(senderC))
		})
	}
}
