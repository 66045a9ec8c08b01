package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestEachVoteOutranksTheOneBeforeAcrossProcesses(t *testing.T) {
	w := NewWorld(t)
	b, other := w.Start(Setup{}), w.StartPlainMCP(nil)
	poll := w.EmitAndAwaitCommit(PollOfA(true, "Friday", "Saturday", "1"))[0]
	w.EmitAndAwaitCommit(signalsim.Message{From: SenderB, Group: GroupOne.ID, Vote: &signalsim.Vote{Author: SenderA, Timestamp: poll, Options: []int{0}, Count: 1}})

	b.CallPoll(VoteIn(ID(poll), " SATURDAY", "friday", "2"))
	other.Call("signal_poll", json.RawMessage(fmt.Sprintf(`{"action":"Vote","channelId":%q,"messageId":%d,"options":[2]}`, Group(GroupOne), poll)))
	b.Restart().CallPoll(VoteIn(ID(poll), "1")) // text comes before number

	votes := w.Signal.Sent(signalsim.KindVote)
	assert.Equal(t, [][]int{{1, 0}, {1}, {2}}, Each(votes, func(s signalsim.Sent) []int { return s.Votes }))
	for i, vote := range votes {
		assert.Equal(t, i+1, vote.VoteCount)
		assert.Equal(t, poll, vote.Target)
		assert.Equal(t, SenderA.UUID, vote.TargetAuthor.UUID)
	}
}
