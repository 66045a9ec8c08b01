package server_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestStateFolderIsFoundAndPrivate(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, tc := range map[string]struct {
		variables []string // Each names a folder of its own name in the home folder.
		want      string
	}{
		"own setting": {[]string{"SIGNAL_STATE_DIR", "STATE_DIRECTORY", "XDG_STATE_HOME"}, "SIGNAL_STATE_DIR"},
		"systemd":     {[]string{"STATE_DIRECTORY", "XDG_STATE_HOME"}, "STATE_DIRECTORY"},
		"XDG":         {[]string{"XDG_STATE_HOME"}, "XDG_STATE_HOME/signal-mcpl"},
		"home":        {nil, ".local/state/signal-mcpl"},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t)
			env := Settings{"SIGNAL_STATE_DIR": Unset}
			for _, variable := range tc.variables {
				env[variable] = filepath.Join(w.Home, variable)
			}
			w.StateDir = filepath.Join(w.Home, tc.want)

			w.Start(Setup{Env: env}).Hear(signalsim.Text(SenderA, "kept on disk"))

			assert.True(t, w.Stored("kept on disk"))
			AssertMode(t, 0o700, w.StateDir)
			for _, file := range w.FilesIn(w.StateDir) {
				AssertMode(t, 0o600, file)
			}
		})
	}
}

func TestNothingIsWrittenWithoutPersistence(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{Env: Settings{"SIGNAL_PERSIST": "False"}})

		b.Hear(signalsim.Text(SenderA, "hello"))
		b.Send(SenderA.UUID, "hello yourself")

		assert.NoDirExists(t, w.StateDir)
		assert.Empty(t, w.FilesIn(w.Home))
		assert.Empty(t, w.FilesIn(w.Temp))
	})
}

func TestRestartRepeatsNothingAndMissesNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{})
		w.AwaitReceipt(w.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "before")))

		b = b.Restart()
		assert.Equal(t, "Signal group: Group One", b.AwaitChannel(Group(GroupOne)).Label)
		b.Stop()
		one, two := w.Signal.Emit(signalsim.Text(SenderC, "one")), w.Signal.Emit(signalsim.Text(SenderC, "two"))

		assert.Equal(t, IDs(one, two), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
	})
}

func TestTwoHostsShareOneLog(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		first, second := w.Start(Setup{}), w.Start(Setup{Host: &hostsim.Plugin})

		message := w.Signal.Emit(signalsim.Text(SenderB, "for both"))

		assert.Equal(t, IDs(message), MessageIDs(first.OfferedSoFar()))
		assert.Equal(t, IDs(message), MessageIDs(second.OfferedSoFar()))
	})
}
