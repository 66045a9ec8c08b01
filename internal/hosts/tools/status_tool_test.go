package tools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestToolsSayWhenTheDaemonIsAway(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		b.EmitAndAwaitCommit(FromA("the stream is up")...)
		b.LeaseWaiting()

		b.Signal.Stop()

		b.Eventually("the loss of the stream", func() bool { return b.StatusNow().Receivers == 0 && b.StatusNow().Stream.Problem != "" })
		status := b.StatusNow()
		assert.False(t, status.Daemon.Reachable)
		assert.NotEmpty(t, status.Daemon.Problem)
		assert.False(t, status.Stream.Live)
		assert.Contains(t, b.CallWait(WaitArgs{}).Next, "no stream")
	})
}
