package inbound_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestEveryReconnectResumes(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, ReplayingOnStart)
		b := w.Start(Setup{})
		for i, cut := range []signalsim.Cut{signalsim.Reset, signalsim.CleanEnd, signalsim.Reset} {
			last := b.DeliverOne()
			w.Signal.CutStreams(signalsim.Silence)
			unheard := w.EmitWhileAway(1, signalsim.Text(SenderB, "into a dead connection"))

			w.Signal.CutStreams(cut)

			assert.Equal(t, last, w.ResumedFrom(i+1))
			b.Await(unheard[0])
		}
		assert.Len(t, b.OfferedSoFar(), 6)
	})
}

func TestPositionMovesPastEventsThatAreNotStored(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, ReplayingOnStart)
		b := w.Start(Setup{Env: Settings{"SIGNAL_GROUP_WHITELIST": GroupOne.ID}})
		w.EmitWhileAway(1, signalsim.GroupText(SenderA, GroupTwo, "dropped"))
		w.EmitWhileAway(1, signalsim.Typing{From: SenderA})

		b = b.Restart()

		assert.Equal(t, w.Signal.LastEventID(), w.ResumedFrom(b.Stream))
	})
}

func TestReplayedMessageIsDeliveredOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t, ReplayingOnStart)
		first := w.Start(Setup{})
		earlier := first.DeliverOne()
		original := w.Signal.Emit(signalsim.Text(SenderB, "original"))
		first.Await(original)
		first.Hear(signalsim.Message{From: SenderB, EditOf: original, Text: "edited"})
		first.DeliverOne()
		first.Stop()
		w.EditLog("UPDATE streams SET last_id = ?", earlier)

		second := w.Start(Setup{})

		assert.Empty(t, Texts(second.OfferedSoFar()))
		assert.Equal(t, 3, w.Signal.Streams()[second.Stream].Replayed)
	})
}

func TestStricterProcessDoesNotMoveALooserOnesPosition(t *testing.T) {
	t.Parallel()
	for name, stricter := range map[string]Settings{
		"a list of groups": {"SIGNAL_GROUP_WHITELIST": GroupOne.ID},
		"a list of people": {"SIGNAL_DM_USERS": SenderA.UUID},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t, ReplayingOnStart)
			loose := w.Start(Setup{})
			last := loose.DeliverOne()
			loose.Stop()
			strict := w.Start(Setup{Env: stricter})
			dropped := w.Signal.Emit(signalsim.Text(SenderB, "not for the stricter one"))
			require.NotContains(t, MessageIDs(strict.OfferedBefore(signalsim.GroupText(SenderA, GroupOne, ""))), ID(dropped))
			strict.Stop()
			strictLast := w.Signal.LastEventID()

			loose = w.Start(Setup{})

			assert.Equal(t, last, w.ResumedFrom(loose.Stream))
			assert.Equal(t, IDs(dropped), MessageIDs(loose.OfferedSoFar()))
			loose.Stop()
			assert.Equal(t, strictLast, w.ResumedFrom(w.Start(Setup{Env: stricter}).Stream))
		})
	}
}
