package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func TestEndedLeaseGoesToAnotherConnection(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(holder *Bridge, call hostsim.ToolCall, lease string){
		"released": func(holder *Bridge, _ hostsim.ToolCall, lease string) {
			assert.Equal(holder.T, AckResult{Released: 1}, holder.CallAck(AckRequest{Lease: lease, Release: true}))
		},
		"cancelled as the answer went out": func(holder *Bridge, call hostsim.ToolCall, _ string) { require.NoError(holder.T, call.Cancel()) },
		"disconnected":                     func(holder *Bridge, _ hostsim.ToolCall, _ string) { holder.Stop() },
		"killed":                           func(holder *Bridge, _ hostsim.ToolCall, _ string) { holder.Kill() },
		"lapsed":                           func(holder *Bridge, _ hostsim.ToolCall, _ string) { holder.AgeLeases(15 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			holder, other := w.StartPlainMCP(nil), w.StartPlainMCP(nil)
			sent := w.EmitAndAwaitCommit(FromA("one")...)
			call := holder.BeginTool("signal_wait", WaitArgs{})
			first := ResultOf[WaitResult](holder, call)
			require.Empty(t, other.LeaseWaiting())
			waiting := other.BeginWait(WaitArgs{})

			end(holder, call, first.Lease)

			assert.Equal(t, IDs(sent...), ResultOf[WaitResult](other, waiting).Messages.IDs())
			assert.Zero(t, other.CallAck(AckRequest{Lease: first.Lease}).Settled, "the old lease settles nothing")
			other.OnlyReceipted()
		})
	}
}
