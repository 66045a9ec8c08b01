package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestUnansweredMessagesSurviveAKill(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{Script: hostsim.Always(hostsim.Hold())})
	first := w.Signal.Emit(signalsim.Text(SenderB, "offered"))
	b.Until("the delivery", func() bool { return len(b.Held()) == 1 })
	second := w.Signal.Emit(signalsim.Text(SenderB, "stored while the host stalls"))
	w.Eventually("the message to be stored", func() bool { return w.Stored("stored while the host stalls") })
	// Text shows in the file before its commit ends; a later write shows that it has.
	w.Signal.Emit(signalsim.Text(SenderA, Sentinel))
	w.Eventually("the next message to be stored", func() bool { return w.Stored(Sentinel) })

	b.Kill()

	got := w.Start(Setup{}).OfferedSoFar()
	require.Equal(t, IDs(first, second), MessageIDs(got))
	assert.Equal(t, b.Held()[0].Message, got[0].Message)
}
