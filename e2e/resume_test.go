package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// missedLine returns what status says of events that the daemon no longer had.
func missedLine(w *World, env Settings) string {
	w.T.Helper()
	status := w.Run(env, "status")
	require.NotEmpty(w.T, status.Stdout, status.Stderr)
	for line := range strings.Lines(status.Stdout) {
		if strings.Contains(line, "missed") {
			return line
		}
	}
	return ""
}

func TestRestartResumesAfterTheLastCommittedEvent(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Bridge){"stopped": (*Bridge).Stop, "killed": (*Bridge).Kill} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t, ReplayingOnStart)
			first := w.Start(Setup{})
			last := first.DeliverOne()
			end(first)
			away := w.EmitWhileAway(3, signalsim.Text(SenderB, "meanwhile"))

			second := w.Start(Setup{})

			assert.Equal(t, last, w.ResumedFrom(second.Stream))
			assert.Equal(t, IDs(away...), MessageIDs(second.OfferedSoFar()))
			assert.Empty(t, missedLine(w, nil))
		})
	}
}

func TestKillBeforeTheFirstEventLosesNothing(t *testing.T) {
	w := NewWorld(t, ReplayingOnStart)
	first := w.Start(Setup{})
	first.Kill()
	away := w.EmitWhileAway(2, signalsim.Text(SenderB, "meanwhile"))

	assert.Equal(t, IDs(away...), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
}

func TestEachAccountHasItsOwnPosition(t *testing.T) {
	w := NewWorld(t, ReplayingOnStart, func(o *signalsim.Options) {
		o.MultiAccount, o.Accounts = true, []signalsim.Person{Account, SenderC}
	})
	own, other := Settings{"SIGNAL_ACCOUNT": Account.Number}, Settings{"SIGNAL_ACCOUNT": SenderC.Number}
	first := w.Start(Setup{Env: own})
	last := first.DeliverOne()
	first.Stop()
	away := w.EmitWhileAway(1, signalsim.Text(SenderB, "meanwhile"))
	second := w.Start(Setup{Env: other})
	second.Await(w.Signal.EmitTo(SenderC, signalsim.Text(SenderB, "for the other account")))

	first = w.Start(Setup{Env: own})

	assert.Equal(t, last, w.ResumedFrom(first.Stream))
	assert.Equal(t, IDs(away...), MessageIDs(first.OfferedSoFar()))
	assert.Empty(t, missedLine(w, own), "the other account's events are no gap")
}

func TestEachDaemonHasItsOwnPosition(t *testing.T) {
	w := NewWorld(t, ReplayingOnStart)
	env := Settings{"SIGNAL_ACCOUNT": Account.Number}
	first := w.Start(Setup{Env: env})
	last := first.DeliverOne()
	first.Stop()
	away := w.EmitWhileAway(1, signalsim.Text(SenderB, "meanwhile"))
	elsewhere := *w
	var err error
	elsewhere.Signal, err = signalsim.Start(signalsim.Options{Replay: true})
	require.NoError(t, err)
	t.Cleanup(elsewhere.Signal.Close)
	second := elsewhere.Start(Setup{Env: env})
	assert.NotEqual(t, last, elsewhere.ResumedFrom(0))
	elsewhere.AwaitReceipt(elsewhere.Signal.Emit(signalsim.Text(SenderC, "from the other daemon")))
	second.Flush()
	require.NoError(t, Terminate(second.Process))
	require.NoError(t, second.Process.Wait(w.Ctx))

	first = w.Start(Setup{Env: env})

	assert.Equal(t, last, w.ResumedFrom(first.Stream))
	assert.Equal(t, IDs(away...), MessageIDs(first.OfferedSoFar()))
}

func TestIDFromTheDaemonsEarlierRunGetsAllOfTheNewRun(t *testing.T) {
	w := NewWorld(t, ReplayingOnStart)
	first := w.Start(Setup{})
	for range 3 {
		first.DeliverOne()
	}
	first.Stop()
	require.NoError(t, w.Signal.Restart())
	w.Start(Setup{Env: Settings{"SIGNAL_STATE_DIR": t.TempDir()}}).Stop() // recording begins with a subscription
	away := w.EmitWhileAway(2, signalsim.Text(SenderB, "meanwhile"))

	assert.Equal(t, IDs(away...), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
	assert.Empty(t, missedLine(w, nil))
}

func TestGapBeyondTheBufferIsCounted(t *testing.T) {
	t.Parallel()
	for name, beyond := range map[string]int{"a full buffer": 0, "seven more": 7} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t, ReplayingOnStart)
			first := w.Start(Setup{})
			first.DeliverOne()
			first.Stop()
			w.EmitWhileAway(beyond, signalsim.Text(SenderB, "gone"))
			kept := w.EmitWhileAway(1, signalsim.Text(SenderB, "the oldest that is kept"))
			w.EmitWhileAway(signalsim.ReplayBufferSize-1, signalsim.Typing{From: SenderB})

			second := w.Start(Setup{})

			assert.Equal(t, IDs(kept...), MessageIDs(second.OfferedSoFar()))
			second.Restart().OfferedSoFar()
			if beyond == 0 {
				assert.Empty(t, missedLine(w, nil))
			} else {
				assert.Regexp(t, `\b7\b`, missedLine(w, nil))
			}
		})
	}
}

func TestDaemonWithoutIDsHasNothingToResume(t *testing.T) {
	w := NewWorld(t)
	first := w.Start(Setup{})
	first.DeliverOne()
	first.Stop()
	waiting := w.Signal.Emit(signalsim.Text(SenderB, "waiting on the server"))

	assert.Equal(t, IDs(waiting), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
	assert.Empty(t, missedLine(w, nil))
}

func TestDoctorSaysWhetherTheDaemonReplaysWithoutSubscribing(t *testing.T) {
	t.Parallel()
	for said, replay := range map[string]bool{"has seen event ids": true, "has seen no event ids": false} {
		t.Run(said, func(t *testing.T) {
			w := NewWorld(t, func(o *signalsim.Options) { o.Replay = replay })
			assert.Contains(t, w.Run(nil, "doctor").Stdout, "no receiver has seen an event yet")
			b := w.Start(Setup{})
			b.DeliverOne()
			b.Stop()

			assert.Contains(t, w.Run(nil, "doctor").Stdout, said)
			assert.Len(t, w.Signal.Streams(), 1)
		})
	}
}

func TestSkippedEventIsNoGap(t *testing.T) {
	w := NewWorld(t, ReplayingOnStart)
	first := w.Start(Setup{})
	first.DeliverOne()
	first.Stop()
	w.Signal.EmitJSON([]byte("not JSON"))
	away := w.EmitWhileAway(1, signalsim.Text(SenderB, "meanwhile"))

	assert.Equal(t, IDs(away...), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
	assert.Empty(t, missedLine(w, nil))
}
