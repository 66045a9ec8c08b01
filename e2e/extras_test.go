package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

// The usual line for each kind of message is in testdata/envelopes.golden.

func TestVoteIsReadableWhateverItHolds(t *testing.T) {
	b := newWorld(t).start(setup{})
	poll := b.written(signalsim.Message{
		From: senderA, Group: groupOne.ID, Timestamp: 1790000000000, Poll: &signalsim.Poll{Question: "Lunch?", Options: []string{"Soup", "Salad"}},
	})

	for line, vote := range map[string]signalsim.Vote{
		"voted for Salad in a poll from Sender A (ts 1790000000000): Lunch?":     {Author: senderA, Timestamp: poll, Options: []int{1}},
		"withdrew their vote in a poll from Sender A (ts 1790000000000): Lunch?": {Author: senderA, Timestamp: poll},
		"voted for option 8 in a poll from Sender A (ts 1790000000000): Lunch?":  {Author: senderA, Timestamp: poll, Options: []int{7}},
		"voted for option 1 in your poll (ts 1790000000001)":                     {Author: account, Timestamp: poll + 1, Options: []int{0}},
	} {
		got := b.hear(signalsim.Message{From: senderB, Group: groupOne.ID, Vote: &vote})

		assert.Equal(t, "[Group One] [poll] Sender B "+line, got.Text())
		assert.Contains(t, got.Tags, "chat:ambient")
	}
}

func TestPollIsNamedAsClosedOnlyByItsAuthor(t *testing.T) {
	b := newWorld(t).start(setup{})
	poll := b.written(signalsim.Message{From: senderA, Group: groupOne.ID, Poll: &signalsim.Poll{Question: "Lunch?", Options: []string{"Yes", "No"}}})

	b.signal.Emit(signalsim.Message{From: senderB, Group: groupOne.ID, ClosePoll: poll})

	assert.NotRegexp(t, `closed[^\]]*Lunch`, texts(b.settle()))
	assert.Contains(t, b.hear(signalsim.Message{From: senderA, Group: groupOne.ID, ClosePoll: poll}).Text(), "closed their poll (ts "+id(poll)+"): Lunch?")
}

func TestPinOfAnEditedMessageNamesItsFirstID(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.written(signalsim.GroupText(senderB, groupOne, "at six"))
	edit := b.written(groupEdit(senderB, first, "at seven"))

	got := b.hear(signalsim.Message{From: senderA, Group: groupOne.ID, Pin: &signalsim.Ref{Author: senderB, Timestamp: edit}})

	assert.Equal(t, "[Group One] [pin] Sender A pinned a message from Sender B (ts "+id(first)+")", got.Text())
}

func TestHousekeepingWakesNobodyAndOpensNoChannel(t *testing.T) {
	b := newWorld(t).start(setup{})

	for _, event := range []signalsim.Event{
		signalsim.Typing{From: senderB},
		signalsim.Typing{From: senderB, Group: groupOne.ID, Stop: true},
		signalsim.Receipt{From: senderB, Type: signalsim.Read, Timestamps: []int64{1790000000000}},
		signalsim.Message{From: senderB, TimerUpdate: true, ExpiresIn: 3600},
		signalsim.Message{From: senderB, Group: groupOne.ID, GroupUpdate: true},
		signalsim.Message{From: senderB},
	} {
		b.signal.Emit(event)
	}

	assert.Empty(t, b.settle())
	assert.Equal(t, []string{dm(senderA)}, b.listed())
}

func TestHousekeepingInAKnownChatIsNeitherStoredNorMarkedRead(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.written(signalsim.Text(senderB, "hi"))

	b.signal.Emit(signalsim.Typing{From: senderB})
	b.signal.Emit(signalsim.Receipt{From: senderB, Type: signalsim.Delivered, Timestamps: []int64{first}})
	b.signal.Emit(signalsim.Message{From: senderB, TimerUpdate: true, ExpiresIn: 3600})
	b.signal.Emit(signalsim.Message{From: senderB})
	last := b.written(signalsim.Text(senderB, "bye"))

	b.awaitReceipt(last)
	assert.Equal(t, ids(first, last), messageIDs(b.Offered()))
	assert.Equal(t, []int64{first, last}, b.receipted())
	assert.Len(t, b.storedTexts(dm(senderB)), 2)
}
