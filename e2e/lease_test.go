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
			assert.Equal(holder.T, LeaseEnded{Released: 1}, holder.EndLease(LeaseEnd{Lease: lease, Release: true}))
		},
		"cancelled as the answer went out": func(holder *Bridge, call hostsim.ToolCall, _ string) { require.NoError(holder.T, call.Cancel()) },
		"disconnected":                     func(holder *Bridge, _ hostsim.ToolCall, _ string) { holder.Stop() },
		"killed":                           func(holder *Bridge, _ hostsim.ToolCall, _ string) { holder.Kill() },
		"lapsed":                           func(holder *Bridge, _ hostsim.ToolCall, _ string) { holder.AgeLeases(15 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			holder, other := w.StartPulling(nil), w.StartPulling(nil)
			sent := w.Logged(FromA("one")...)
			call := holder.BeginTool("signal_wait", PullRequest{})
			first := ResultOf[Pulled](holder, call)
			require.Empty(t, other.Peek())
			waiting := other.BeginPull(PullRequest{})

			end(holder, call, first.Lease)

			assert.Equal(t, IDs(sent...), ResultOf[Pulled](other, waiting).Messages.IDs())
			assert.Zero(t, other.EndLease(LeaseEnd{Lease: first.Lease}).Settled, "the old lease settles nothing")
			other.OnlyReceipted()
		})
	}
}
