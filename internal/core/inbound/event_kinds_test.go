package inbound_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// The usual line for each kind of message is in e2e/testdata/envelopes.golden.

func TestPollIsNamedAsClosedOnlyByItsAuthor(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		poll := b.EmitAndAwait(signalsim.Message{From: SenderA, Group: GroupOne.ID, Poll: &signalsim.Poll{Question: "Lunch?", Options: []string{"Yes", "No"}}})

		b.Signal.Emit(signalsim.Message{From: SenderB, Group: GroupOne.ID, ClosePoll: poll})

		assert.NotRegexp(t, `closed[^\]]*Lunch`, Texts(b.OfferedSoFar()))
		assert.Contains(t, b.Hear(signalsim.Message{From: SenderA, Group: GroupOne.ID, ClosePoll: poll}).Text(), "closed their poll (ts "+ID(poll)+"): Lunch?")
	})
}

func TestPinOfAnEditedMessageNamesItsFirstID(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.EmitAndAwait(signalsim.GroupText(SenderB, GroupOne, "at six"))
		edit := b.EmitAndAwait(GroupEdit(SenderB, first, "at seven"))

		got := b.Hear(signalsim.Message{From: SenderA, Group: GroupOne.ID, Pin: &signalsim.Ref{Author: SenderB, Timestamp: edit}})

		assert.Equal(t, "[Group One] [pin] Sender A pinned a message from Sender B (ts "+ID(first)+")", got.Text())
	})
}

func TestControlEventsWakeNobodyAndOpenNoChannel(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, event := range []signalsim.Event{
			signalsim.Typing{From: SenderB},
			signalsim.Typing{From: SenderB, Group: GroupOne.ID, Stop: true},
			signalsim.Receipt{From: SenderB, Type: signalsim.Read, Timestamps: []int64{1790000000000}},
			signalsim.Message{From: SenderB, TimerUpdate: true, ExpiresIn: 3600},
			signalsim.Message{From: SenderB, Group: GroupOne.ID, GroupUpdate: true},
			signalsim.Message{From: SenderB},
		} {
			b.Signal.Emit(event)
		}

		assert.Empty(t, b.OfferedSoFar())
		assert.Equal(t, []string{DM(SenderA)}, b.Listed())
	})
}

func TestControlEventsInAKnownChatAreNeitherInTheHistoryNorMarkedRead(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.EmitAndAwait(signalsim.Text(SenderB, "hi"))

		b.Signal.Emit(signalsim.Typing{From: SenderB})
		b.Signal.Emit(signalsim.Receipt{From: SenderB, Type: signalsim.Delivered, Timestamps: []int64{first}})
		timer := b.Signal.Emit(signalsim.Message{From: SenderB, TimerUpdate: true, ExpiresIn: 3600})
		b.Signal.Emit(signalsim.Message{From: SenderB})
		last := b.EmitAndAwait(signalsim.Text(SenderB, "bye"))

		b.AwaitReceipt(last)
		assert.Equal(t, IDs(first, timer, last), MessageIDs(b.Offered()))
		assert.Contains(t, b.Await(timer).Tags, "chat:ambient")
		assert.Equal(t, []int64{first, last}, b.Receipted())
		assert.Len(t, b.StoredTexts(DM(SenderB)), 2)
	})
}
