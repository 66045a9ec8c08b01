package outbound_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestDaemonGetsOneSendAtATime(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		var busy, overlaps atomic.Int32
		b := NewWorld(t, func(o *signalsim.Options) {
			o.OnSent = func(signalsim.Sent) {
				if busy.Add(1) > 1 {
					overlaps.Add(1)
				}
				time.Sleep(20 * time.Millisecond) // the time that Signal takes
				busy.Add(-1)
			}
		}).Start(Setup{})

		calls := Each([]string{DM(SenderA), DM(SenderB), DM(SenderC), Group(GroupOne), Group(GroupTwo)}, func(chat string) hostsim.ToolCall {
			return b.BeginTool("signal_send", SendArgs{Recipient: chat, Message: "hello"})
		})

		assert.Len(t, Each(calls, b.ReportOf), len(b.SentTexts()))
		assert.Zero(t, overlaps.Load())
	})
}

func TestHungSendHoldsUpOnlyItsOwnChat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		hung := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "first"})
		require.NoError(t, hung.Wait(b.Ctx))
		second := b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "second"})

		b.Send(SenderB.UUID, "another chat")
		hung.Release()

		b.ReportOf(second)
		assert.Equal(t, []string{"another chat", "first", "second"}, b.SentTexts())
	})
}

func TestSendThatIsCancelledInLineNeverGoesOut(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		hung := b.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "first"})
		require.NoError(t, hung.Wait(b.Ctx))
		cancelled := b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "cancelled"})

		require.NoError(t, cancelled.Cancel())
		b.Until("the cancelled call to end", cancelled.Answered)
		hung.Release()

		b.Send(SenderA.UUID, "last")
		assert.Equal(t, []string{"first", "last"}, b.SentTexts())
	})
}

func TestShortRateLimitIsWaitedOut(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.FailRecipient(SenderA, RateLimit(1, 1))
		began := time.Now()

		b.Send(SenderA.UUID, "hello")

		assert.GreaterOrEqual(t, time.Since(began), time.Second)
		assert.Equal(t, []string{"hello"}, b.SentTexts())
	})
}

func TestRateLimitThatLastsIsReported(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Signal.FailRecipient(SenderA, RateLimit(1, signalsim.Always))

		assert.Regexp(t, "^Nothing was sent.*rate limit", b.CallFailing("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "hello"}))

		assert.Len(t, b.Signal.Calls("send"), 3)
	})
}

func TestRateLimitBindsEverySender(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b, other := w.Start(Setup{}), w.Start(Setup{Host: &hostsim.PlainMCP})
		w.Signal.FailRecipient(SenderA, RateLimit(3600, 1))
		slow := w.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		first := b.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "hello"})
		require.NoError(t, slow.Wait(w.Ctx))
		inLine := b.BeginTool("signal_send", SendArgs{Recipient: Group(GroupOne), Message: "hello"})
		w.Eventually("the second send to be prepared", func() bool { return len(w.Signal.Calls("listGroups")) > 0 })

		slow.Release()

		assert.Contains(t, b.FailureOf(first), "wait 3600 seconds")
		assert.Regexp(t, `wait 3\d{3} seconds`, b.FailureOf(inLine))
		assert.Regexp(t, `wait 3\d{3} seconds`, other.CallFailing("signal_send", SendArgs{Recipient: SenderB.UUID, Message: "hello"}))
		assert.Len(t, w.Signal.Calls("send"), 1)
	})
}

func TestRateLimitedAlbumsSayWhatWentOut(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		second := b.Signal.Inject(signalsim.Fault{Method: "send", Skip: 1, Hold: true})
		call := b.BeginTool("signal_send", SendRequest{Recipient: SenderA.UUID, Attachments: NumberedFiles(60)})
		require.NoError(t, second.Wait(b.Ctx))

		b.Signal.FailRecipient(SenderA, RateLimit(40, 1))
		second.Release()

		report := b.ReportOf(call)
		assert.Equal(t, "partial", report.Status)
		assert.Equal(t, 40, report.RetryAfterSeconds)
		assert.Contains(t, report.Reason, "the first 32 files")
		assert.Len(t, b.Signal.Calls("send"), 2)
	})
}
