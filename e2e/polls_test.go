package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

type pollRequest struct {
	Action    string   `json:"action"`
	ChannelID string   `json:"channelId"`
	MessageID string   `json:"messageId,omitempty"`
	Question  string   `json:"question,omitempty"`
	Options   []string `json:"options,omitempty"`
	Multiple  bool     `json:"multiple,omitempty"`
}

func newPoll(question string, options ...string) pollRequest {
	return pollRequest{Action: "create", ChannelID: group(groupOne), Question: question, Options: options}
}

func voteIn(poll string, options ...string) pollRequest {
	return pollRequest{Action: "vote", ChannelID: group(groupOne), MessageID: poll, Options: options}
}

func closing(poll string) pollRequest {
	return pollRequest{Action: "close", ChannelID: group(groupOne), MessageID: poll}
}

func (b *bridge) usePoll(request pollRequest) sendReport {
	b.t.Helper()
	return b.reportOf(b.BeginTool("signal_poll", request))
}

func pollOfA(multiple bool, options ...string) signalsim.Message {
	return signalsim.Message{From: senderA, Group: groupOne.ID, Poll: &signalsim.Poll{Question: "When?", Options: options, AllowMultiple: multiple}}
}

func TestOwnPollIsCreatedVotedInAndClosed(t *testing.T) {
	b := newWorld(t).start(setup{})

	poll := b.usePoll(newPoll(" Which **day**? ", "Friday ", "👍", "👎")).MessageID

	sent := b.onlySent(signalsim.KindPoll)
	assert.Equal(t, &signalsim.Poll{Question: "Which day?", Options: []string{"Friday", "👍", "👎"}}, sent.Poll)
	assert.Equal(t, id(sent.Timestamp), poll)
	assert.Contains(t, b.callFailing("signal_poll", voteIn(poll, "1")), "until the account is known")
	vote := &signalsim.Vote{Author: account, Timestamp: sent.Timestamp, Options: []int{0}, Count: 1}
	assert.Contains(t, b.hear(signalsim.Message{From: senderB, Group: groupOne.ID, Vote: vote}).Text(), "Friday")
	b = b.restart()
	b.usePoll(voteIn(poll, "👎"))
	assert.Equal(t, account.UUID, b.onlySent(signalsim.KindVote).TargetAuthor.UUID)
	b.usePoll(closing(poll))
	assert.Equal(t, sent.Timestamp, b.onlySent(signalsim.KindClosePoll).Target)
	assert.Contains(t, b.callFailing("signal_poll", voteIn(poll, "1")), "closed")
	assert.Equal(t, []string{poll}, b.found("friday"))
	b.usePoll(pollRequest{Action: "create", ChannelID: senderA.Number, Question: "Which?", Options: []string{"a", "b"}, Multiple: true})
	assert.True(t, b.lastSent(signalsim.KindPoll).Poll.AllowMultiple)
}

func TestEachVoteOutranksTheOneBeforeAcrossProcesses(t *testing.T) {
	w := newWorld(t)
	b, other := w.start(setup{}), w.startPulling(nil)
	poll := w.logged(pollOfA(true, "Friday", "Saturday", "1"))[0]
	w.logged(signalsim.Message{From: senderB, Group: groupOne.ID, Vote: &signalsim.Vote{Author: senderA, Timestamp: poll, Options: []int{0}, Count: 1}})

	b.usePoll(voteIn(id(poll), " SATURDAY", "friday", "2"))
	other.call("signal_poll", json.RawMessage(fmt.Sprintf(`{"action":"Vote","channelId":%q,"messageId":%d,"options":[2]}`, group(groupOne), poll)))
	b.restart().usePoll(voteIn(id(poll), "1")) // text comes before number

	votes := w.signal.Sent(signalsim.KindVote)
	assert.Equal(t, [][]int{{1, 0}, {1}, {2}}, each(votes, func(s signalsim.Sent) []int { return s.Votes }))
	for i, vote := range votes {
		assert.Equal(t, i+1, vote.VoteCount)
		assert.Equal(t, poll, vote.Target)
		assert.Equal(t, senderA.UUID, vote.TargetAuthor.UUID)
	}
}

func TestOnlyItsAuthorClosesAPoll(t *testing.T) {
	b := newWorld(t).start(setup{})
	poll := b.logged(pollOfA(false, "Friday", "Saturday"))[0]

	assert.Contains(t, b.callFailing("signal_poll", closing(id(poll))), "that you sent")
	b.logged(signalsim.Message{From: senderB, Group: groupOne.ID, ClosePoll: poll}, signalsim.Text(senderA, sentinel))
	b.usePoll(voteIn(id(poll), "1"))
	b.logged(signalsim.Message{From: senderA, Group: groupOne.ID, ClosePoll: poll})

	assert.Contains(t, b.callFailing("signal_poll", voteIn(id(poll), "2")), "closed")
	assert.Len(t, b.signal.Sent(signalsim.KindVote, signalsim.KindClosePoll), 1)
}

func TestBadPollsNameTheCause(t *testing.T) {
	b := newWorld(t).start(setup{})
	heard := ids(b.logged(pollOfA(false, "Friday", "Saturday"), signalsim.GroupText(senderA, groupOne, "no poll"))...)

	for _, tc := range []struct {
		request pollRequest
		cause   string
	}{
		{pollRequest{Action: "tally"}, "close, create, vote"},
		{newPoll(" ", "a", "b"), "question is empty"},
		{newPoll(strings.Repeat("?", 201), "a", "b"), "over 200"},
		{newPoll("?", "a"), "from 2 to 10"},
		{newPoll("?", strings.Split("abcdefghijk", "")...), "from 2 to 10"},
		{newPoll("?", "a", strings.Repeat("🎻", 51)), "1 to 100"},
		{newPoll("?", "a", "b\nc"), "one line"},
		{newPoll("?", "Yes", "yes."), "twice"},
		{voteIn("", "1"), "id is missing"},
		{voteIn("1790000000000", "1"), "there is no message"},
		{voteIn(heard[1], "1"), "not a poll"},
		{voteIn(heard[0]), "name the option"},
		{voteIn(heard[0], "0"), "from 1 to 2"},
		{voteIn(heard[0], "Sunday"), "not an option"},
		{voteIn(heard[0], "1", "2"), "one choice"},
		{closing(heard[1]), "not a poll"},
	} {
		assert.Contains(t, b.callFailing("signal_poll", tc.request), tc.cause)
	}
	assert.Empty(t, b.signal.Calls("sendPollCreate", "sendPollVote", "sendPollTerminate"))
}
