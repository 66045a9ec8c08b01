package delivery_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// queueUp stalls the host while Sender B writes, so that the texts travel in one
// batch. The host then answers by the script.
func queueUp(b *Bridge, script hostsim.Script, texts ...string) []int64 {
	b.T.Helper()
	b.SetScript(hostsim.Always(hostsim.Hold()))
	b.Signal.Emit(signalsim.Text(SenderB, Sentinel))
	b.Until("the delivery", func() bool { return len(b.Held()) == 1 })
	sent := Each(texts, func(text string) int64 { return b.Signal.Emit(signalsim.Text(SenderB, text)) })
	b.AwaitCommit(sent[len(sent)-1])
	b.SetScript(script)
	b.Release(hostsim.Accept())
	return sent
}

func TestRefusedMessageIsNotOvertaken(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		busy := hostsim.Refuse("stopping")
		b := NewWorld(t).Start(Setup{Script: hostsim.InTurn(busy, busy, busy)})
		first := b.Signal.Emit(signalsim.Text(SenderB, "first"))
		b.Until("the refusal", func() bool { return len(b.Offered()) > 0 })

		second := b.Signal.Emit(signalsim.Text(SenderB, "second"))

		b.Await(second)
		assert.Equal(t, IDs(first, first, first, first, second), MessageIDs(b.Offered()))
	})
}

func TestMessageRefusedWithinABatchComesAgainAlone(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		sent := queueUp(b, hostsim.InTurn(hostsim.Refuse("stopping")), "refused", "accepted")

		b.Await(sent[0])
		assert.Equal(t, IDs(sent[0], sent[1], sent[0]), MessageIDs(b.OfferedSoFar()))
	})
}

func TestUnansweredRequestIsNeverResentAndHoldsUpOnlyItsChat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Script: hostsim.InTurn(hostsim.Hold())})
		held := b.Signal.Emit(signalsim.Text(SenderB, "held"))
		b.Until("the delivery", func() bool { return len(b.Held()) == 1 })
		behind := b.Signal.Emit(signalsim.Text(SenderB, "behind it"))

		assert.Equal(t, IDs(held), MessageIDs(b.OfferedSoFar()))

		b.Release(hostsim.Accept())
		b.Await(behind)
		assert.Equal(t, IDs(held, behind), MessageIDs(b.OfferedSoFar()))
	})
}

func TestMessagesWaitForAStoppedHostWhileAnotherReads(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		other := w.Start(Setup{Env: Settings{"SIGNAL_CONSUMER": "other"}})
		w.Start(Setup{}).Stop()

		one, two := w.Signal.Emit(signalsim.Text(SenderB, "one")), w.Signal.Emit(signalsim.Text(SenderB, "two"))
		other.Await(two)

		assert.Equal(t, IDs(one, two), MessageIDs(w.Start(Setup{}).OfferedSoFar()))
	})
}

func TestRefusalsAreRetriedOrSetAsideByTheirKind(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for name, tc := range map[string]struct {
		verdict hostsim.Result
		offers  int
	}{
		"empty content":      {hostsim.Refuse("empty_content"), 1},
		"invalid coalescing": {hostsim.Refuse("coalesce_invalid"), 1},
		"invalid identity":   {hostsim.Refuse("invalid channel/message identity"), 1},
		"invalid params":     {hostsim.Fail(hostsim.CodeInvalidParams, "no"), 1},
		"not admitted":       {hostsim.Refuse("not admitted on this host: ask its owner"), 1},
		"no reason":          {hostsim.Refuse(""), 2},
		"unknown channel":    {hostsim.Fail(hostsim.CodeUnknownChannel, "unknown channel"), 2},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Script: RejectPoison(tc.verdict)})
			poison := b.Signal.Emit(signalsim.Text(SenderB, "poison"))
			b.Until("the refusal", func() bool { return len(b.Offered()) > 0 })

			next := b.Signal.Emit(signalsim.Text(SenderB, "next"))

			b.AwaitReceipt(next)
			assert.Equal(t, tc.offers, b.TimesOffered(poison))
			assert.Equal(t, []int64{next}, b.Receipted())
			b.AwaitLog("signal-mcpl retry")
			assert.Empty(t, b.Restart().OfferedSoFar())
		})
	}
}

func TestBadMessageTakesNoneOfItsBatchWithIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		sent := queueUp(b, RejectPoison(hostsim.Fail(hostsim.CodeInvalidParams, "no")), "before", "poison", "after")

		b.Await(sent[2])
		assert.Equal(t, IDs(sent[0], sent[2]), MessageIDs(b.Accepted()[1:]))
	})
}

func TestDeniedMessageWaitsForANewGrant(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Script: hostsim.InTurn(hostsim.Fail(hostsim.CodeCapabilityDenied, "denied"))})
		message := b.Signal.Emit(signalsim.Text(SenderB, "hello"))
		b.AwaitLog("holding them")
		b.AwaitCommit(b.Signal.Emit(signalsim.Text(SenderA, Sentinel)))
		require.Len(t, b.Offered(), 1)

		_, err := b.Grant(b.Ctx, b.GrantOf(hostsim.AgentFramework.Capabilities))

		require.NoError(t, err)
		b.Await(message)
	})
}
