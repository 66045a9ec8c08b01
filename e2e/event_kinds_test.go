package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestVoteIsReadableWhateverItHolds(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	poll := b.EmitAndAwait(signalsim.Message{
		From: SenderA, Group: GroupOne.ID, Timestamp: 1790000000000, Poll: &signalsim.Poll{Question: "Lunch?", Options: []string{"Soup", "Salad"}},
	})

	for line, vote := range map[string]signalsim.Vote{
		"voted for Salad in a poll from Sender A (ts 1790000000000): Lunch?":     {Author: SenderA, Timestamp: poll, Options: []int{1}},
		"withdrew their vote in a poll from Sender A (ts 1790000000000): Lunch?": {Author: SenderA, Timestamp: poll},
		"voted for option 8 in a poll from Sender A (ts 1790000000000): Lunch?":  {Author: SenderA, Timestamp: poll, Options: []int{7}},
		"voted for option 1 in your poll (ts 1790000000001)":                     {Author: Account, Timestamp: poll + 1, Options: []int{0}},
	} {
		got := b.Hear(signalsim.Message{From: SenderB, Group: GroupOne.ID, Vote: &vote})

		assert.Equal(t, "[Group One] [poll] Sender B "+line, got.Text())
		assert.Contains(t, got.Tags, "chat:ambient")
	}
}
