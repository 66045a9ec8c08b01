package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func TestSendCutShortByTheProcessEndingIsNotRepeated(t *testing.T) {
	for name, end := range map[string]func(*Bridge){"killed": (*Bridge).Kill, "stopped": (*Bridge).Stop} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			b := w.Start(Setup{})
			_, hung := b.HoldAfterSending(Keyed)

			end(b)
			hung.Release()

			assert.Contains(t, w.Start(Setup{}).CallFailing("signal_send", Keyed), "may have been sent")
			assert.Len(t, w.Signal.Calls("send"), 1)
		})
	}
}

func TestProcessWaitingOnAKeyLearnsThatItsHolderDied(t *testing.T) {
	w := NewWorld(t)
	holder, waiter := w.Start(Setup{}), w.Start(Setup{Host: &hostsim.PlainMCP})
	holder.HoldAfterSending(Keyed)
	waiting := waiter.BeginTool("signal_send", Keyed)

	holder.Kill()

	assert.Contains(t, waiter.FailureOf(waiting), "may have been sent")
	assert.Len(t, w.Signal.Calls("send"), 1)
}
