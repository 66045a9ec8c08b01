package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// replayingOnStart is a daemon that goes on receiving while no bridge is there, so only a replay can save a message.
func replayingOnStart(o *signalsim.Options) { o.Replay, o.ReceiveMode = true, signalsim.OnStart }

// resumedFrom returns the Last-Event-ID of the subscription with an index.
func (w *world) resumedFrom(index int) string {
	w.t.Helper()
	stream, err := w.signal.WaitStream(w.ctx, index, nil)
	require.NoError(w.t, err)
	return stream.LastEventID
}

// emitWhileAway has the daemon take events for which no bridge is waiting.
func (w *world) emitWhileAway(count int, event signalsim.Event) (timestamps []int64) {
	w.t.Helper()
	for range count {
		timestamps = append(timestamps, w.signal.Emit(event))
	}
	require.NoError(w.t, w.signal.WaitDrained(w.ctx))
	return timestamps
}

// deliverOne has Sender B write, and returns the event's id once the delivery is recorded.
func (b *bridge) deliverOne() string {
	b.t.Helper()
	b.awaitReceipt(b.signal.Emit(signalsim.Text(senderB, "before")))
	return b.signal.LastEventID()
}

// missedLine returns what status says of events that the daemon no longer had.
func (w *world) missedLine(env settings) string {
	w.t.Helper()
	status := w.run(env, "status")
	require.NotEmpty(w.t, status.stdout, status.stderr)
	for line := range strings.Lines(status.stdout) {
		if strings.Contains(line, "missed") {
			return line
		}
	}
	return ""
}

func TestRestartResumesAfterTheLastCommittedEvent(t *testing.T) {
	for name, end := range map[string]func(*bridge){"stopped": (*bridge).stop, "killed": (*bridge).kill} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, replayingOnStart)
			first := w.start(setup{})
			last := first.deliverOne()
			end(first)
			away := w.emitWhileAway(3, signalsim.Text(senderB, "meanwhile"))

			second := w.start(setup{})

			assert.Equal(t, last, w.resumedFrom(second.stream))
			assert.Equal(t, ids(away...), messageIDs(second.settle()))
			assert.Empty(t, w.missedLine(nil))
		})
	}
}

func TestKillBeforeTheFirstEventLosesNothing(t *testing.T) {
	w := newWorld(t, replayingOnStart)
	first := w.start(setup{})
	first.kill()
	away := w.emitWhileAway(2, signalsim.Text(senderB, "meanwhile"))

	assert.Equal(t, ids(away...), messageIDs(w.start(setup{}).settle()))
}

func TestEveryReconnectResumes(t *testing.T) {
	w := newWorld(t, replayingOnStart)
	b := w.start(setup{})
	for i, cut := range []signalsim.Cut{signalsim.Reset, signalsim.CleanEnd, signalsim.Reset} {
		last := b.deliverOne()
		w.signal.CutStreams(signalsim.Silence)
		unheard := w.emitWhileAway(1, signalsim.Text(senderB, "into a dead connection"))

		w.signal.CutStreams(cut)

		assert.Equal(t, last, w.resumedFrom(i+1))
		b.await(unheard[0])
	}
	assert.Len(t, b.settle(), 6)
}

func TestPositionMovesPastEventsThatAreNotStored(t *testing.T) {
	w := newWorld(t, replayingOnStart)
	b := w.start(setup{env: settings{"SIGNAL_GROUP_WHITELIST": groupOne.ID}})
	w.emitWhileAway(1, signalsim.GroupText(senderA, groupTwo, "dropped"))
	w.emitWhileAway(1, signalsim.Typing{From: senderA})

	b = b.restart()

	assert.Equal(t, w.signal.LastEventID(), w.resumedFrom(b.stream))
}

func TestReplayedMessageIsDeliveredOnce(t *testing.T) {
	w := newWorld(t, replayingOnStart)
	first := w.start(setup{})
	earlier := first.deliverOne()
	original := w.signal.Emit(signalsim.Text(senderB, "original"))
	first.await(original)
	first.hear(signalsim.Message{From: senderB, EditOf: original, Text: "edited"})
	first.deliverOne()
	first.stop()
	w.editLog("UPDATE streams SET last_id = ?", earlier)

	second := w.start(setup{})

	assert.Empty(t, texts(second.settle()))
	assert.Equal(t, 3, w.signal.Streams()[second.stream].Replayed)
}

func TestStricterProcessDoesNotMoveALooserOnesPosition(t *testing.T) {
	for name, stricter := range map[string]settings{
		"a list of groups": {"SIGNAL_GROUP_WHITELIST": groupOne.ID},
		"a list of people": {"SIGNAL_DM_USERS": senderA.UUID},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, replayingOnStart)
			loose := w.start(setup{})
			last := loose.deliverOne()
			loose.stop()
			strict := w.start(setup{env: stricter})
			dropped := w.signal.Emit(signalsim.Text(senderB, "not for the stricter one"))
			require.NotContains(t, messageIDs(strict.settleWith(signalsim.GroupText(senderA, groupOne, ""))), id(dropped))
			strict.stop()
			strictLast := w.signal.LastEventID()

			loose = w.start(setup{})

			assert.Equal(t, last, w.resumedFrom(loose.stream))
			assert.Equal(t, ids(dropped), messageIDs(loose.settle()))
			loose.stop()
			assert.Equal(t, strictLast, w.resumedFrom(w.start(setup{env: stricter}).stream))
		})
	}
}

func TestEachAccountHasItsOwnPosition(t *testing.T) {
	w := newWorld(t, replayingOnStart, func(o *signalsim.Options) {
		o.MultiAccount, o.Accounts = true, []signalsim.Person{account, senderC}
	})
	own, other := settings{"SIGNAL_ACCOUNT": account.Number}, settings{"SIGNAL_ACCOUNT": senderC.Number}
	first := w.start(setup{env: own})
	last := first.deliverOne()
	first.stop()
	away := w.emitWhileAway(1, signalsim.Text(senderB, "meanwhile"))
	second := w.start(setup{env: other})
	second.await(w.signal.EmitTo(senderC, signalsim.Text(senderB, "for the other account")))

	first = w.start(setup{env: own})

	assert.Equal(t, last, w.resumedFrom(first.stream))
	assert.Equal(t, ids(away...), messageIDs(first.settle()))
	assert.Empty(t, w.missedLine(own), "the other account's events are no gap")
}

func TestEachDaemonHasItsOwnPosition(t *testing.T) {
	w := newWorld(t, replayingOnStart)
	env := settings{"SIGNAL_ACCOUNT": account.Number}
	first := w.start(setup{env: env})
	last := first.deliverOne()
	first.stop()
	away := w.emitWhileAway(1, signalsim.Text(senderB, "meanwhile"))
	elsewhere := *w
	var err error
	elsewhere.signal, err = signalsim.Start(signalsim.Options{Replay: true})
	require.NoError(t, err)
	t.Cleanup(elsewhere.signal.Close)
	second := elsewhere.start(setup{env: env})
	assert.NotEqual(t, last, elsewhere.resumedFrom(0))
	elsewhere.awaitReceipt(elsewhere.signal.Emit(signalsim.Text(senderC, "from the other daemon")))
	second.Flush()
	require.NoError(t, askToEnd(second.process))
	require.NoError(t, second.process.Wait(w.ctx))

	first = w.start(setup{env: env})

	assert.Equal(t, last, w.resumedFrom(first.stream))
	assert.Equal(t, ids(away...), messageIDs(first.settle()))
}

func TestIDFromTheDaemonsEarlierRunGetsAllOfTheNewRun(t *testing.T) {
	w := newWorld(t, replayingOnStart)
	first := w.start(setup{})
	for range 3 {
		first.deliverOne()
	}
	first.stop()
	require.NoError(t, w.signal.Restart())
	w.start(setup{env: settings{"SIGNAL_STATE_DIR": t.TempDir()}}).stop() // recording begins with a subscription
	away := w.emitWhileAway(2, signalsim.Text(senderB, "meanwhile"))

	assert.Equal(t, ids(away...), messageIDs(w.start(setup{}).settle()))
	assert.Empty(t, w.missedLine(nil))
}

func TestGapBeyondTheBufferIsCounted(t *testing.T) {
	for name, beyond := range map[string]int{"a full buffer": 0, "seven more": 7} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, replayingOnStart)
			first := w.start(setup{})
			first.deliverOne()
			first.stop()
			w.emitWhileAway(beyond, signalsim.Text(senderB, "gone"))
			kept := w.emitWhileAway(1, signalsim.Text(senderB, "the oldest that is kept"))
			w.emitWhileAway(signalsim.ReplayBufferSize-1, signalsim.Typing{From: senderB})

			second := w.start(setup{})

			assert.Equal(t, ids(kept...), messageIDs(second.settle()))
			second.restart().settle()
			if beyond == 0 {
				assert.Empty(t, w.missedLine(nil))
			} else {
				assert.Regexp(t, `\b7\b`, w.missedLine(nil))
			}
		})
	}
}

func TestDaemonWithoutIDsHasNothingToResume(t *testing.T) {
	w := newWorld(t)
	first := w.start(setup{})
	first.deliverOne()
	first.stop()
	waiting := w.signal.Emit(signalsim.Text(senderB, "waiting on the server"))

	assert.Equal(t, ids(waiting), messageIDs(w.start(setup{}).settle()))
	assert.Empty(t, w.missedLine(nil))
}

func TestDoctorSaysWhetherTheDaemonReplaysWithoutSubscribing(t *testing.T) {
	for said, replay := range map[string]bool{"has seen event ids": true, "has seen no event ids": false} {
		t.Run(said, func(t *testing.T) {
			w := newWorld(t, func(o *signalsim.Options) { o.Replay = replay })
			assert.Contains(t, w.run(nil, "doctor").stdout, "no receiver has seen an event yet")
			b := w.start(setup{})
			b.deliverOne()
			b.stop()

			assert.Contains(t, w.run(nil, "doctor").stdout, said)
			assert.Len(t, w.signal.Streams(), 1)
		})
	}
}

func TestSkippedEventIsNoGap(t *testing.T) {
	w := newWorld(t, replayingOnStart)
	first := w.start(setup{})
	first.deliverOne()
	first.stop()
	w.signal.EmitJSON([]byte("not JSON"))
	away := w.emitWhileAway(1, signalsim.Text(senderB, "meanwhile"))

	assert.Equal(t, ids(away...), messageIDs(w.start(setup{}).settle()))
	assert.Empty(t, w.missedLine(nil))
}
