package account_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestRunningBridgeFollowsItsAccountToANewNumber(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		const moved = "+12025550199"
		w := NewWorld(t, func(o *signalsim.Options) { o.MultiAccount = true })
		b := w.Start(Setup{Env: Settings{"SIGNAL_ACCOUNT": Account.Number}})
		b.Hear(signalsim.Text(SenderA, "before"))

		w.Signal.ChangeNumber(Account, moved)

		b.Hear(signalsim.Text(SenderA, "after"))
		assert.True(t, b.MustPublish(DM(SenderA), "still here").Delivered)
		assert.Len(t, b.StoredTexts(DM(SenderA)), 3)
		assert.Contains(t, b.Call("signal_status", struct{}{}).Text(), "set SIGNAL_ACCOUNT to "+moved)
	})
}
