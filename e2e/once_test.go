package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestSendCutShortByTheProcessEndingIsNotRepeated(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Bridge){"killed": (*Bridge).Kill, "stopped": (*Bridge).Stop} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			b := w.Start(Setup{})
			_, hung := b.HoldAfterSending(KeyedSend)

			end(b)
			hung.Release()

			assert.Contains(t, w.Start(Setup{}).CallFailing("signal_send", KeyedSend), "may have been sent")
			assert.Len(t, w.Signal.Calls("send"), 1)
		})
	}
}

func TestProcessWaitingOnAKeyLearnsThatItsHolderDied(t *testing.T) {
	w := NewWorld(t)
	holder, waiter := w.Start(Setup{}), w.Start(Setup{Host: &hostsim.PlainMCP})
	holder.HoldAfterSending(KeyedSend)
	waiting := waiter.BeginTool("signal_send", KeyedSend)

	holder.Kill()

	assert.Contains(t, waiter.FailureOf(waiting), "may have been sent")
	assert.Len(t, w.Signal.Calls("send"), 1)
}

func TestSendCommandKilledInMidSendIsNotRepeated(t *testing.T) {
	w := NewWorld(t)
	args := []string{"send", "--key", KeyedSend.Key, KeyedSend.Recipient, KeyedSend.Message}
	hung := w.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Hold: true})
	first := w.Command(nil, args...)
	require.NoError(t, first.Start())
	require.NoError(t, hung.Wait(w.Ctx))
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())

	again := w.Run(nil, args...)

	assert.Equal(t, 3, again.ExitCode)
	assert.Contains(t, again.Stderr, "may have been sent")
	assert.Len(t, w.Signal.Calls("send"), 1)
}
