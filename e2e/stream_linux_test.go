package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestShutdownStoresWhatHasArrivedAndResetsTheStream(t *testing.T) {
	w := newWorld(t, func(o *signalsim.Options) { o.KeepAlive = 0 })
	b := w.start(setup{script: hostsim.Always(hostsim.Hold())})
	sent := []int64{w.signal.Emit(signalsim.Text(senderB, "first"))}
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })
	require.NoError(t, b.process.Signal(syscall.SIGSTOP))
	for range 50 {
		sent = append(sent, w.signal.Emit(signalsim.Text(senderB, "in the socket")))
	}
	require.NoError(t, w.signal.WaitDrained(w.ctx))

	require.NoError(t, b.process.Signal(syscall.SIGTERM))
	require.NoError(t, b.process.Signal(syscall.SIGCONT))

	require.NoError(t, b.process.Wait(w.ctx))
	b.awaitStream(func(s signalsim.Stream) bool { return s.Left != signalsim.StillConnected })
	assert.Equal(t, signalsim.ClientReset, w.signal.Streams()[0].Left)
	w.signal.WriteStream([]byte(":\n"))
	assert.True(t, w.signal.Streams()[0].Dropped, "the daemon's next write should fail")
	assert.Equal(t, ids(sent...), messageIDs(w.start(setup{}).settle()))
}
