package outbound_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestRepeatedKeyReturnsTheFirstResult(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.Post(Keyed)
		require.False(t, first.Repeat)
		first.Repeat = true
		byNumber := Keyed
		byNumber.Recipient = SenderA.Number

		assert.Equal(t, first, b.Post(Keyed))
		assert.Equal(t, first, b.Post(byNumber))
		b.Hear(signalsim.Text(SenderA, "the account is known from here on"))
		b = b.Restart()
		assert.Equal(t, first, b.Post(Keyed))
		b.Signal.Stop()
		assert.Equal(t, first, b.Post(Keyed))

		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestKeyWithOtherContentIsAnError(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.Post(Keyed)

		for _, change := range []func(*Letter){
			func(l *Letter) { l.Message = "another text" },
			func(l *Letter) { l.Recipient = SenderB.UUID },
			func(l *Letter) { l.ReplyTo = first.MessageID },
			func(l *Letter) { l.Attachments = NumberedFiles(1) },
		} {
			other := Keyed
			change(&other)
			assert.Contains(t, b.CallFailing("signal_send", other), "idempotencyKey was already used")
		}

		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestSameTextIsSentAgainUnderAnotherKeyOrNone(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		for _, key := range []string{"one", "two", "", ""} {
			b.Post(Letter{Recipient: SenderA.UUID, Message: "hello", Key: key})
		}

		assert.Len(t, b.SentTexts(), 4)
	})
}

func TestKeyIsFreeAfterASendThatSurelyFailed(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.Stop()
		assert.Regexp(t, "^Nothing was sent.*unreachable", b.CallFailing("signal_send", Keyed))
		require.NoError(t, b.Signal.Restart())

		assert.False(t, b.Post(Keyed).Repeat)

		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestKeyOfAPartialSendIsSpent(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.NetworkFailure})
		toGroup := Letter{Recipient: Group(GroupOne), Message: "hello", Key: "one"}

		first, repeat := b.Post(toGroup), b.Post(toGroup)

		assert.Equal(t, "partial", repeat.Status)
		assert.Equal(t, first.Missed, repeat.Missed)
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestDaemonThatDiesMidSendLeavesItUnknown(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		call, _ := b.HoldAfterSending(Keyed)

		b.Signal.Stop()

		assert.Contains(t, b.FailureOf(call), "may have been sent")
		require.NoError(t, b.Signal.Restart())
		assert.Contains(t, b.CallFailing("signal_send", Keyed), "may have been sent")
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestCancelledSendIsStillRecorded(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		call, hung := b.HoldAfterSending(Keyed)

		require.NoError(t, call.Cancel())
		require.NoError(t, b.Request(b.Ctx, "ping", nil, nil))
		hung.Release()

		assert.Equal(t, ID(b.OnlySent(signalsim.KindMessage).Timestamp), b.Post(Keyed).MessageID)
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestTwoProcessesRacingUnderOneKeySendOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		one, other := w.Start(Setup{}), w.Start(Setup{Host: &hostsim.PlainMCP})
		const races = 10

		for i := range races {
			l := Letter{Recipient: SenderA.UUID, Message: strconv.Itoa(i), Key: strconv.Itoa(i)}
			mine, theirs := one.BeginTool("signal_send", l), other.BeginTool("signal_send", l)

			a, b := one.ReportOf(mine), other.ReportOf(theirs)
			assert.Equal(t, a.SendResult, b.SendResult)
			assert.NotEqual(t, a.Repeat, b.Repeat)
		}

		assert.Len(t, w.Signal.Calls("send"), races)
	})
}
