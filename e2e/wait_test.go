package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestWaitBlocksUntilSomethingArrives(t *testing.T) {
	b := NewWorld(t).StartPlainMCP(nil)
	call := b.BeginTool("signal_wait", nil)
	b.Send(SenderA.UUID, "other calls go on, and the agent's own send is no news")
	require.False(t, call.Answered())

	sent := b.Signal.Emit(signalsim.Text(SenderA, "hello"))

	got := ResultOf[WaitResult](b, call)
	require.Equal(t, []string{"Sender A: hello\n[id " + ID(sent) + "]"}, got.Messages.Texts())
	assert.Equal(t, DM(SenderA), got.Messages[0].ChannelID)
	assert.Contains(t, got.Messages[0].Tags, "chat:addressed")
	assert.NotEmpty(t, got.Lease)
	assert.Regexp(t, "`ack`.*signal_ack.*read receipts", got.Next)
}
