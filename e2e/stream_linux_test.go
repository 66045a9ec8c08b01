package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestShutdownStoresWhatHasArrivedAndResetsTheStream(t *testing.T) {
	w := NewWorld(t, func(o *signalsim.Options) { o.KeepAlive = 0 })
	b := w.Start(Setup{Script: hostsim.Always(hostsim.Hold())})
	sent := []int64{w.Signal.Emit(signalsim.Text(SenderB, "first"))}
	b.Until("the delivery", func() bool { return len(b.Held()) == 1 })
	require.NoError(t, b.Process.Signal(syscall.SIGSTOP))
	for range 50 {
		sent = append(sent, w.Signal.Emit(signalsim.Text(SenderB, "in the socket")))
	}
	require.NoError(t, w.Signal.WaitDrained(w.Ctx))

	require.NoError(t, b.Process.Signal(syscall.SIGTERM))
	require.NoError(t, b.Process.Signal(syscall.SIGCONT))

	require.NoError(t, b.Process.Wait(w.Ctx))
	b.AwaitStream(func(s signalsim.Stream) bool { return s.Left != signalsim.StillConnected })
	assert.Equal(t, signalsim.ClientReset, w.Signal.Streams()[0].Left)
	w.Signal.WriteStream([]byte(":\n"))
	assert.True(t, w.Signal.Streams()[0].Dropped, "the daemon's next write should fail")
	assert.Equal(t, IDs(sent...), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
}
