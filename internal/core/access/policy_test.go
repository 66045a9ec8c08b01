package access_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
)

func TestRunawayLoopIsStoppedAtSixtyAMinute(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		for range 60 {
			b.Send(SenderA.Number, "again")
		}

		assert.Regexp(t, `60 sends for the minute.* wait \d+ seconds`, b.CallFailing("signal_send", SendArgs{Recipient: SenderA.Number, Message: "again"}))
		assert.Equal(t, "sent", b.Send(SenderB.Number, "another chat").Status)

		b.EditLog("UPDATE sends SET id = id - 60e6 WHERE id = (SELECT min(id) FROM sends)")
		assert.Equal(t, "sent", b.Send(SenderA.Number, "a minute after the first").Status)
		b.CallFailing("signal_send", SendArgs{Recipient: SenderA.Number, Message: "again"})
	})
}

func TestRateLimitSparesCards(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Supervised(Settings{"SIGNAL_SEND_PER_MINUTE": "1"}))
		b.Propose("first")
		b.Send(SenderA.Number, "the one for this minute")

		b.CallFailing("signal_send", SendArgs{Recipient: SenderA.Number, Message: "one too many"})

		b.Propose("second")
	})
}
