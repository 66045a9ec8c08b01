package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestHandshakeDoesNotWaitForTheDaemon(t *testing.T) {
	w := NewWorld(t)
	w.Signal.Stop()
	waiting := w.Signal.Emit(signalsim.Text(SenderA, "sent while the daemon was down"))
	b := w.Launch(Setup{})

	require.NoError(t, b.Handshake(w.Ctx))
	assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "hello"}), "daemon")

	require.NoError(t, w.Signal.Restart())
	b.Await(waiting)
}
