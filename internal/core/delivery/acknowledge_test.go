package delivery_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestAcknowledgmentThatCannotBeShownSaysWhy(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		known := b.Hear(signalsim.Text(SenderA, "hello")).MessageID

		for why, answer := range map[string]hostsim.Acknowledged{
			"no message":   b.MustAcknowledge(DM(SenderA), "1790000099000", ""),
			"yesterday":    b.MustAcknowledge(DM(SenderA), "yesterday", ""),
			"one emoji":    b.MustAcknowledge(DM(SenderA), known, ":eyes:"),
			"no such chat": b.MustAcknowledge(DM(SenderB), known, ""),
		} {
			assert.False(t, answer.Acknowledged, why)
			assert.Contains(t, answer.Reason, why)
		}
		assert.Empty(t, b.Signal.Calls("sendReaction"))
	})
}
