package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestReceiptGoesToTheAuthor(t *testing.T) {
	b := newWorld(t).start(setup{})

	receipt := b.awaitReceipt(b.signal.Emit(signalsim.GroupText(senderC, groupOne, "hello")))

	assert.Equal(t, senderC.UUID, receipt.To.UUID)
	assert.Empty(t, receipt.Group)
	assert.Equal(t, signalsim.Read, receipt.Receipt)
}

func TestReceiptWaitsForTheHostToAccept(t *testing.T) {
	b := newWorld(t).start(setup{script: hostsim.InTurn(hostsim.Hold())})
	message := b.signal.Emit(signalsim.Text(senderA, "hello"))
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })

	// A send makes the round trip to the daemon that an early receipt would have made.
	b.send(senderB.UUID, "meanwhile")
	assert.Empty(t, b.signal.Calls("sendReceipt"))

	b.Release(hostsim.Accept())
	b.awaitReceipt(message)
}

func TestRefusedMessageGetsNoReceipt(t *testing.T) {
	b := newWorld(t).start(setup{script: hostsim.InTurn(hostsim.Refuse("not admitted on this host"))})
	b.signal.Emit(signalsim.Text(senderA, "refused"))
	b.until("the delivery", func() bool { return len(b.Offered()) == 1 })

	accepted := b.signal.Emit(signalsim.Text(senderA, "accepted"))

	b.awaitReceipt(accepted)
	assert.Equal(t, []int64{accepted}, b.receipted())
}

func TestTransientRefusalIsRetriedUnderTheSameIDs(t *testing.T) {
	b := newWorld(t).start(setup{script: hostsim.InTurn(hostsim.Fail(hostsim.CodeTransient, "stopping"))})

	message := b.signal.Emit(signalsim.Text(senderA, "hello"))

	b.awaitReceipt(message)
	offered := b.settle()
	require.Len(t, offered, 2)
	assert.Equal(t, offered[0].Message, offered[1].Message)
}

func TestEachMessageGetsOneReceiptAndAReactionNone(t *testing.T) {
	b := newWorld(t).start(setup{})

	b.hear(signalsim.Message{From: senderA, Reaction: &signalsim.Reaction{Emoji: "👍", Author: account, Timestamp: 1790000000000}})
	var messages []int64
	for range 20 {
		messages = append(messages, b.signal.Emit(signalsim.Text(senderA, "a")), b.signal.Emit(signalsim.Text(senderB, "b")))
	}

	for _, message := range messages {
		b.awaitReceipt(message)
	}
	assert.ElementsMatch(t, messages, b.receipted())
}

func TestReceiptsCanBeTurnedOff(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_READ_RECEIPTS": "false"}})

	b.hear(signalsim.Text(senderA, "hello"))
	b.settle()
	b.send(senderA.UUID, "hello yourself")
	b.stop()

	assert.Empty(t, b.signal.Calls("sendReceipt"))
}

func TestSlowReceiptHoldsUpNoMessage(t *testing.T) {
	b := newWorld(t).start(setup{})
	slow := b.signal.Inject(signalsim.Fault{Method: "sendReceipt", Hold: true})
	defer slow.Release()
	b.hear(signalsim.Text(senderA, "first"))
	require.NoError(t, slow.Wait(b.ctx))

	assert.Contains(t, b.hear(signalsim.Text(senderA, "second")).Text(), "second")
}
