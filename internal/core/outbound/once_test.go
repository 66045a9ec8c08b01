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
		first := b.SendWith(KeyedSend)
		require.False(t, first.Repeat)
		first.Repeat = true
		byNumber := KeyedSend
		byNumber.Recipient = SenderA.Number

		assert.Equal(t, first, b.SendWith(KeyedSend))
		assert.Equal(t, first, b.SendWith(byNumber))
		b.Hear(signalsim.Text(SenderA, "the account is known from here on"))
		b = b.Restart()
		assert.Equal(t, first, b.SendWith(KeyedSend))
		b.Signal.Stop()
		assert.Equal(t, first, b.SendWith(KeyedSend))

		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestKeyWithOtherContentIsAnError(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.SendWith(KeyedSend)

		for _, change := range []func(*SendRequest){
			func(l *SendRequest) { l.Message = "another text" },
			func(l *SendRequest) { l.Recipient = SenderB.UUID },
			func(l *SendRequest) { l.ReplyTo = first.MessageID },
			func(l *SendRequest) { l.Attachments = NumberedFiles(1) },
		} {
			other := KeyedSend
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
			b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: "hello", Key: key})
		}

		assert.Len(t, b.SentTexts(), 4)
	})
}

func TestKeyIsFreeAfterASendThatSurelyFailed(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.Stop()
		assert.Regexp(t, "^Nothing was sent.*unreachable", b.CallFailing("signal_send", KeyedSend))
		require.NoError(t, b.Signal.Restart())

		assert.False(t, b.SendWith(KeyedSend).Repeat)

		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestKeyOfAPartialSendIsSpent(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.NetworkFailure})
		toGroup := SendRequest{Recipient: Group(GroupOne), Message: "hello", Key: "one"}

		first, repeat := b.SendWith(toGroup), b.SendWith(toGroup)

		assert.Equal(t, "partial", repeat.Status)
		assert.Equal(t, first.Missed, repeat.Missed)
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestDaemonThatDiesMidSendLeavesItUnknown(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		call, _ := b.HoldAfterSending(KeyedSend)

		b.Signal.Stop()

		assert.Contains(t, b.FailureOf(call), "may have been sent")
		require.NoError(t, b.Signal.Restart())
		assert.Contains(t, b.CallFailing("signal_send", KeyedSend), "may have been sent")
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestCancelledSendIsStillRecorded(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		call, hung := b.HoldAfterSending(KeyedSend)

		require.NoError(t, call.Cancel())
		require.NoError(t, b.Request(b.Ctx, "ping", nil, nil))
		hung.Release()

		assert.Equal(t, ID(b.OnlySent(signalsim.KindMessage).Timestamp), b.SendWith(KeyedSend).MessageID)
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestTwoProcessesRacingUnderOneKeySendOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		one, other := w.Start(Setup{}), w.Start(Setup{Host: &hostsim.PlainMCP})
		const races = 10

		for i := range races {
			l := SendRequest{Recipient: SenderA.UUID, Message: strconv.Itoa(i), Key: strconv.Itoa(i)}
			mine, theirs := one.BeginTool("signal_send", l), other.BeginTool("signal_send", l)

			a, b := one.ReportOf(mine), other.ReportOf(theirs)
			assert.Equal(t, a.SendResult, b.SendResult)
			assert.NotEqual(t, a.Repeat, b.Repeat)
		}

		assert.Len(t, w.Signal.Calls("send"), races)
	})
}
