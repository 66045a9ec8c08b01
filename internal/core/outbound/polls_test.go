package outbound_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func newPoll(question string, options ...string) PollRequest {
	return PollRequest{Action: "create", ChannelID: Group(GroupOne), Question: question, Options: options}
}

func closing(poll string) PollRequest {
	return PollRequest{Action: "close", ChannelID: Group(GroupOne), MessageID: poll}
}

func TestOwnPollIsCreatedVotedInAndClosed(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		poll := b.CallPoll(newPoll(" Which **day**? ", "Friday ", "👍", "👎")).MessageID

		sent := b.OnlySent(signalsim.KindPoll)
		assert.Equal(t, &signalsim.Poll{Question: "Which day?", Options: []string{"Friday", "👍", "👎"}}, sent.Poll)
		assert.Equal(t, ID(sent.Timestamp), poll)
		assert.Contains(t, b.CallFailing("signal_poll", VoteIn(poll, "1")), "until the account is known")
		vote := &signalsim.Vote{Author: Account, Timestamp: sent.Timestamp, Options: []int{0}, Count: 1}
		assert.Contains(t, b.Hear(signalsim.Message{From: SenderB, Group: GroupOne.ID, Vote: vote}).Text(), "Friday")
		b = b.Restart()
		b.CallPoll(VoteIn(poll, "👎"))
		assert.Equal(t, Account.UUID, b.OnlySent(signalsim.KindVote).TargetAuthor.UUID)
		b.CallPoll(closing(poll))
		assert.Equal(t, sent.Timestamp, b.OnlySent(signalsim.KindClosePoll).Target)
		assert.Contains(t, b.CallFailing("signal_poll", VoteIn(poll, "1")), "closed")
		assert.Equal(t, []string{poll}, b.SearchIDs("friday"))
		b.CallPoll(PollRequest{Action: "create", ChannelID: SenderA.Number, Question: "Which?", Options: []string{"a", "b"}, Multiple: true})
		assert.True(t, b.LastSent(signalsim.KindPoll).Poll.AllowMultiple)
	})
}

func TestOnlyItsAuthorClosesAPoll(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		poll := b.EmitAndAwaitCommit(PollOfA(false, "Friday", "Saturday"))[0]

		assert.Contains(t, b.CallFailing("signal_poll", closing(ID(poll))), "that you sent")
		b.EmitAndAwaitCommit(signalsim.Message{From: SenderB, Group: GroupOne.ID, ClosePoll: poll}, signalsim.Text(SenderA, Sentinel))
		b.CallPoll(VoteIn(ID(poll), "1"))
		b.EmitAndAwaitCommit(signalsim.Message{From: SenderA, Group: GroupOne.ID, ClosePoll: poll})

		assert.Contains(t, b.CallFailing("signal_poll", VoteIn(ID(poll), "2")), "closed")
		assert.Len(t, b.Signal.Sent(signalsim.KindVote, signalsim.KindClosePoll), 1)
	})
}

func TestBadPollsNameTheCause(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		heard := IDs(b.EmitAndAwaitCommit(PollOfA(false, "Friday", "Saturday"), signalsim.GroupText(SenderA, GroupOne, "no poll"))...)

		for _, tc := range []struct {
			request PollRequest
			cause   string
		}{
			{PollRequest{Action: "tally"}, "close, create, vote"},
			{newPoll(" ", "a", "b"), "question is empty"},
			{newPoll(strings.Repeat("?", 201), "a", "b"), "over 200"},
			{newPoll("?", "a"), "from 2 to 10"},
			{newPoll("?", strings.Split("abcdefghijk", "")...), "from 2 to 10"},
			{newPoll("?", "a", strings.Repeat("🎻", 51)), "1 to 100"},
			{newPoll("?", "a", "b\nc"), "one line"},
			{newPoll("?", "Yes", "yes."), "twice"},
			{VoteIn("", "1"), "id is missing"},
			{VoteIn("1790000000000", "1"), "there is no message"},
			{VoteIn(heard[1], "1"), "not a poll"},
			{VoteIn(heard[0]), "name the option"},
			{VoteIn(heard[0], "0"), "from 1 to 2"},
			{VoteIn(heard[0], "Sunday"), "not an option"},
			{VoteIn(heard[0], "1", "2"), "one choice"},
			{closing(heard[1]), "not a poll"},
		} {
			assert.Contains(t, b.CallFailing("signal_poll", tc.request), tc.cause)
		}
		assert.Empty(t, b.Signal.Calls("sendPollCreate", "sendPollVote", "sendPollTerminate"))
	})
}
