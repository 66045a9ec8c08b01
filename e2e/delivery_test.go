package e2e

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// rejectPoison gives a verdict to the messages that say "poison", and accepts the rest.
func rejectPoison(verdict hostsim.Verdict) hostsim.Script {
	return func(d hostsim.Delivery) hostsim.Verdict {
		if strings.Contains(d.Text(), "poison") {
			return verdict
		}
		return hostsim.Accept()
	}
}

func (b *bridge) timesOffered(timestamp int64) int {
	return len(slices.DeleteFunc(b.Offered(), func(d hostsim.Delivery) bool { return d.MessageID != id(timestamp) }))
}

// queueUp stalls the host while Sender B writes, so that the texts travel in one
// batch. The host then answers by the script.
func (b *bridge) queueUp(script hostsim.Script, texts ...string) []int64 {
	b.t.Helper()
	b.SetScript(hostsim.Always(hostsim.Hold()))
	b.signal.Emit(signalsim.Text(senderB, sentinel))
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })
	sent := each(texts, func(text string) int64 { return b.signal.Emit(signalsim.Text(senderB, text)) })
	b.awaitCommit(sent[len(sent)-1])
	b.SetScript(script)
	b.Release(hostsim.Accept())
	return sent
}

func TestRefusedMessageIsNotOvertaken(t *testing.T) {
	busy := hostsim.Refuse("stopping")
	b := newWorld(t).start(setup{script: hostsim.InTurn(busy, busy, busy)})
	first := b.signal.Emit(signalsim.Text(senderB, "first"))
	b.until("the refusal", func() bool { return len(b.Offered()) > 0 })

	second := b.signal.Emit(signalsim.Text(senderB, "second"))

	b.await(second)
	assert.Equal(t, ids(first, first, first, first, second), messageIDs(b.Offered()))
}

func TestMessageRefusedWithinABatchComesAgainAlone(t *testing.T) {
	b := newWorld(t).start(setup{})

	sent := b.queueUp(hostsim.InTurn(hostsim.Refuse("stopping")), "refused", "accepted")

	b.await(sent[0])
	assert.Equal(t, ids(sent[0], sent[1], sent[0]), messageIDs(b.settle()))
}

func TestUnansweredRequestIsNeverResentAndHoldsUpOnlyItsChat(t *testing.T) {
	b := newWorld(t).start(setup{script: hostsim.InTurn(hostsim.Hold())})
	held := b.signal.Emit(signalsim.Text(senderB, "held"))
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })
	behind := b.signal.Emit(signalsim.Text(senderB, "behind it"))

	assert.Equal(t, ids(held), messageIDs(b.settle()))

	b.Release(hostsim.Accept())
	b.await(behind)
	assert.Equal(t, ids(held, behind), messageIDs(b.settle()))
}

func TestQueueOutlastsItsHostAndItsDaemon(t *testing.T) {
	for name, end := range map[string]func(*bridge){"stopped": (*bridge).stop, "killed": (*bridge).kill} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			b := w.start(setup{script: hostsim.Always(hostsim.Hold())})
			one, two := w.signal.Emit(signalsim.Text(senderB, "one")), w.signal.Emit(signalsim.Text(senderB, "two"))
			w.awaitCommit(two)
			end(b)
			w.signal.Stop()

			b = w.launch(setup{})
			require.NoError(t, b.Handshake(w.ctx))
			b.await(two)

			require.NoError(t, w.signal.Restart())
			assert.Equal(t, ids(one, two), messageIDs(b.settle()))
			w.awaitReceipt(two)
		})
	}
}

func TestRecordedDeliveryIsNotRepeatedAfterAKill(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	message := signalsim.Message{From: senderB, Text: "once", Timestamp: 1790000010000}
	w.awaitReceipt(w.signal.Emit(message))

	b.kill()
	w.signal.Emit(message) // as the daemon does with an envelope that it had not finished with

	assert.Empty(t, w.start(setup{}).settle())
}

func TestMessagesWaitForAStoppedHostWhileAnotherReads(t *testing.T) {
	w := newWorld(t)
	other := w.start(setup{env: settings{"SIGNAL_CONSUMER": "other"}})
	w.start(setup{}).stop()

	one, two := w.signal.Emit(signalsim.Text(senderB, "one")), w.signal.Emit(signalsim.Text(senderB, "two"))
	other.await(two)

	assert.Equal(t, ids(one, two), messageIDs(w.start(setup{}).settle()))
}

func TestKillsLoseNothingWhileAnotherProcessReads(t *testing.T) {
	w := newWorld(t)
	w.start(setup{env: settings{"SIGNAL_CONSUMER": "other"}})
	var sent []int64
	var accepted []hostsim.Delivery

	for range 5 {
		b := w.start(setup{})
		b.await(w.signal.Emit(signalsim.Text(senderA, "the consumer is connected")))
		for i := range 100 {
			if sent = append(sent, w.signal.Emit(signalsim.Text(senderB, "hello"))); i == 50 {
				require.NoError(t, b.process.Signal(os.Kill))
			}
		}
		<-b.Disconnected()
		accepted = append(accepted, b.Accepted()...)
	}

	w.awaitCommit(sent[len(sent)-1])
	assert.Subset(t, messageIDs(append(accepted, w.start(setup{}).settle()...)), ids(sent...))
}

func TestRefusalsAreRetriedOrSetAsideByTheirKind(t *testing.T) {
	for name, tc := range map[string]struct {
		verdict hostsim.Verdict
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
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{script: rejectPoison(tc.verdict)})
			poison := b.signal.Emit(signalsim.Text(senderB, "poison"))
			b.until("the refusal", func() bool { return len(b.Offered()) > 0 })

			next := b.signal.Emit(signalsim.Text(senderB, "next"))

			b.awaitReceipt(next)
			assert.Equal(t, tc.offers, b.timesOffered(poison))
			assert.Equal(t, []int64{next}, b.receipted())
			b.awaitLog("signal-mcpl retry")
			assert.Empty(t, b.restart().settle())
		})
	}
}

func TestBadMessageTakesNoneOfItsBatchWithIt(t *testing.T) {
	b := newWorld(t).start(setup{})

	sent := b.queueUp(rejectPoison(hostsim.Fail(hostsim.CodeInvalidParams, "no")), "before", "poison", "after")

	b.await(sent[2])
	assert.Equal(t, ids(sent[0], sent[2]), messageIDs(b.Accepted()[1:]))
}

func TestDeniedMessageWaitsForANewGrant(t *testing.T) {
	b := newWorld(t).start(setup{script: hostsim.InTurn(hostsim.Fail(hostsim.CodeCapabilityDenied, "denied"))})
	message := b.signal.Emit(signalsim.Text(senderB, "hello"))
	b.awaitLog("holding them")
	b.awaitCommit(b.signal.Emit(signalsim.Text(senderA, sentinel)))
	require.Len(t, b.Offered(), 1)

	_, err := b.Grant(b.ctx, b.GrantOf(hostsim.AgentFramework.Capabilities))

	require.NoError(t, err)
	b.await(message)
}

// hasty is a host that asks for each refused message again at once.
type hasty struct{ hostsim.Conn }

func (h hasty) WriteFrame(frame []byte) error {
	return h.Conn.WriteFrame(bytes.ReplaceAll(frame, []byte(`"accepted":false`), []byte(`"accepted":false,"retryAfterMs":1`)))
}

func TestMessageIsSetAsideAfterTenAttempts(t *testing.T) {
	w := newWorld(t)
	b := w.startCommand(w.command(nil, "--stdio"), rejectPoison(hostsim.Refuse("could not persist")),
		func(conn hostsim.Conn) hostsim.Conn { return hasty{conn} })
	poison := w.signal.Emit(signalsim.Text(senderB, "poison"))
	b.until("the refusal", func() bool { return len(b.Offered()) > 0 })

	b.await(w.signal.Emit(signalsim.Text(senderB, "next")))

	assert.Equal(t, 10, b.timesOffered(poison))
}
