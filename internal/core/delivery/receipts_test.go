package delivery_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestReceiptWaitsForTheHostToAccept(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Script: hostsim.InTurn(hostsim.Hold())})
		message := b.Signal.Emit(signalsim.Text(SenderA, "hello"))
		b.Until("the delivery", func() bool { return len(b.Held()) == 1 })

		// A send makes the round trip to the daemon that an early receipt would have made.
		b.Send(SenderB.UUID, "meanwhile")
		assert.Empty(t, b.Signal.Calls("sendReceipt"))

		b.Release(hostsim.Accept())
		b.AwaitReceipt(message)
	})
}

func TestRefusedMessageGetsNoReceipt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Script: hostsim.InTurn(hostsim.Refuse("not admitted on this host"))})
		b.Signal.Emit(signalsim.Text(SenderA, "refused"))
		b.Until("the delivery", func() bool { return len(b.Offered()) == 1 })

		accepted := b.Signal.Emit(signalsim.Text(SenderA, "accepted"))

		b.AwaitReceipt(accepted)
		assert.Equal(t, []int64{accepted}, b.Receipted())
	})
}

func TestTransientRefusalIsRetriedUnderTheSameIDs(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Script: hostsim.InTurn(hostsim.Fail(hostsim.CodeTransient, "stopping"))})

		message := b.Signal.Emit(signalsim.Text(SenderA, "hello"))

		b.AwaitReceipt(message)
		offered := b.OfferedSoFar()
		require.Len(t, offered, 2)
		assert.Equal(t, offered[0].Message, offered[1].Message)
	})
}

func TestEachMessageGetsOneReceiptAndAReactionNone(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		b.Hear(signalsim.Message{From: SenderA, Reaction: &signalsim.Reaction{Emoji: "👍", Author: Account, Timestamp: 1790000000000}})
		var messages []int64
		for range 20 {
			messages = append(messages, b.Signal.Emit(signalsim.Text(SenderA, "a")), b.Signal.Emit(signalsim.Text(SenderB, "b")))
		}

		for _, message := range messages {
			b.AwaitReceipt(message)
		}
		assert.ElementsMatch(t, messages, b.Receipted())
	})
}

func TestReceiptsCanBeTurnedOff(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_READ_RECEIPTS": "false"}})

		b.Hear(signalsim.Text(SenderA, "hello"))
		b.OfferedSoFar()
		b.Send(SenderA.UUID, "hello yourself")
		b.Stop()

		assert.Empty(t, b.Signal.Calls("sendReceipt"))
	})
}

func TestSlowReceiptHoldsUpNoMessage(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		slow := b.Signal.Inject(signalsim.Fault{Method: "sendReceipt", Hold: true})
		defer slow.Release()
		b.Hear(signalsim.Text(SenderA, "first"))
		require.NoError(t, slow.Wait(b.Ctx))

		assert.Contains(t, b.Hear(signalsim.Text(SenderA, "second")).Text(), "second")
	})
}
