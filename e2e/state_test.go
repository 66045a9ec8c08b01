package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestStateFolderIsFoundAndPrivate(t *testing.T) {
	for name, tc := range map[string]struct {
		variables []string // Each names a folder of its own name in the home folder.
		want      string
	}{
		"own setting": {[]string{"SIGNAL_STATE_DIR", "STATE_DIRECTORY", "XDG_STATE_HOME"}, "SIGNAL_STATE_DIR"},
		"systemd":     {[]string{"STATE_DIRECTORY", "XDG_STATE_HOME"}, "STATE_DIRECTORY"},
		"XDG":         {[]string{"XDG_STATE_HOME"}, "XDG_STATE_HOME/signal-mcpl"},
		"home":        {nil, ".local/state/signal-mcpl"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			env := settings{"SIGNAL_STATE_DIR": unset}
			for _, variable := range tc.variables {
				env[variable] = filepath.Join(w.home, variable)
			}
			w.stateDir = filepath.Join(w.home, tc.want)

			w.start(setup{env: env}).hear(signalsim.Text(senderA, "kept on disk"))

			assert.True(t, w.stored("kept on disk"))
			assertMode(t, 0o700, w.stateDir)
			for _, file := range w.filesIn(w.stateDir) {
				assertMode(t, 0o600, file)
			}
		})
	}
}

func TestNothingIsWrittenWithoutPersistence(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{env: settings{"SIGNAL_PERSIST": "False"}})

	b.hear(signalsim.Text(senderA, "hello"))
	b.send(senderA.UUID, "hello yourself")

	assert.NoDirExists(t, w.stateDir)
	assert.Empty(t, w.filesIn(w.home))
	assert.Empty(t, w.filesIn(w.temp))
}

func TestRestartRepeatsNothingAndMissesNothing(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	w.awaitReceipt(w.signal.Emit(signalsim.GroupText(senderB, groupOne, "before")))

	b = b.restart()
	assert.Equal(t, "Signal group: Group One", b.awaitChannel(group(groupOne)).Label)
	b.stop()
	one, two := w.signal.Emit(signalsim.Text(senderC, "one")), w.signal.Emit(signalsim.Text(senderC, "two"))

	assert.Equal(t, ids(one, two), messageIDs(w.start(setup{}).settle()))
}

func TestUnansweredMessagesSurviveAKill(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{script: hostsim.Always(hostsim.Hold())})
	first := w.signal.Emit(signalsim.Text(senderB, "offered"))
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })
	second := w.signal.Emit(signalsim.Text(senderB, "stored while the host stalls"))
	w.eventually("the message to be stored", func() bool { return w.stored("stored while the host stalls") })
	// Text shows in the file before its commit ends; a later write shows that it has.
	w.signal.Emit(signalsim.Text(senderA, sentinel))
	w.eventually("the next message to be stored", func() bool { return w.stored(sentinel) })

	b.kill()

	got := w.start(setup{}).settle()
	require.Equal(t, ids(first, second), messageIDs(got))
	assert.Equal(t, b.Held()[0].Message, got[0].Message)
}

func TestTwoHostsShareOneLog(t *testing.T) {
	w := newWorld(t)
	first, second := w.start(setup{}), w.start(setup{host: &hostsim.Plugin})

	message := w.signal.Emit(signalsim.Text(senderB, "for both"))

	assert.Equal(t, ids(message), messageIDs(first.settle()))
	assert.Equal(t, ids(message), messageIDs(second.settle()))
}
