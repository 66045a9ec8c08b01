package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestSendsUnderWayAreAnsweredAtExit(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		stall := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		t.Cleanup(stall.Release)
		stalled := b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "stalled"})
		queued := b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "queued"})
		require.NoError(t, stall.Wait(b.Ctx))
		b.Listed() // both calls have been read

		require.NoError(t, Terminate(b.Process))

		assert.Contains(t, b.FailureOf(stalled), "It may have been sent: the bridge shut down")
		assert.Contains(t, b.FailureOf(queued), "Nothing was sent")
	})
}
