package e2e

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestQueueOutlastsItsHostAndItsDaemon(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Bridge){"stopped": (*Bridge).Stop, "killed": (*Bridge).Kill} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			b := w.Start(Setup{Script: hostsim.Always(hostsim.Hold())})
			one, two := w.Signal.Emit(signalsim.Text(SenderB, "one")), w.Signal.Emit(signalsim.Text(SenderB, "two"))
			w.AwaitCommit(two)
			end(b)
			w.Signal.Stop()

			b = w.Launch(Setup{})
			require.NoError(t, b.Handshake(w.Ctx))
			b.Await(two)

			require.NoError(t, w.Signal.Restart())
			assert.Equal(t, IDs(one, two), MessageIDs(b.OfferedSoFar()))
			w.AwaitReceipt(two)
		})
	}
}

func TestRecordedDeliveryIsNotRepeatedAfterAKill(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	message := signalsim.Message{From: SenderB, Text: "once", Timestamp: 1790000010000}
	w.AwaitReceipt(w.Signal.Emit(message))

	b.Kill()
	w.Signal.Emit(message) // as the daemon does with an envelope that it had not finished with

	assert.Empty(t, w.Start(Setup{}).OfferedSoFar())
}

func TestKillsLoseNothingWhileAnotherProcessReads(t *testing.T) {
	w := NewWorld(t)
	w.Start(Setup{Env: Settings{"SIGNAL_CONSUMER": "other"}})
	var sent []int64
	var accepted []hostsim.Delivery

	for range 5 {
		b := w.Start(Setup{})
		b.Await(w.Signal.Emit(signalsim.Text(SenderA, "the consumer is connected")))
		for i := range 100 {
			if sent = append(sent, w.Signal.Emit(signalsim.Text(SenderB, "hello"))); i == 50 {
				require.NoError(t, b.Process.Signal(os.Kill))
			}
		}
		<-b.Disconnected()
		accepted = append(accepted, b.Accepted()...)
	}

	w.AwaitCommit(sent[len(sent)-1])
	assert.Subset(t, MessageIDs(append(accepted, w.Start(Setup{}).OfferedSoFar()...)), IDs(sent...))
}

// noBackoffConn is a host that asks for each refused message again at once.
type noBackoffConn struct{ hostsim.Conn }

func (h noBackoffConn) WriteFrame(frame []byte) error {
	return h.Conn.WriteFrame(bytes.ReplaceAll(frame, []byte(`"accepted":false`), []byte(`"accepted":false,"retryAfterMs":1`)))
}

func TestMessageIsSetAsideAfterTenAttempts(t *testing.T) {
	w := NewWorld(t)
	b := w.StartCommand(w.Command(nil, "--stdio"), RejectPoison(hostsim.Refuse("could not persist")),
		func(conn hostsim.Conn) hostsim.Conn { return noBackoffConn{conn} })
	poison := w.Signal.Emit(signalsim.Text(SenderB, "poison"))
	b.Until("the refusal", func() bool { return len(b.Offered()) > 0 })

	b.Await(w.Signal.Emit(signalsim.Text(SenderB, "next")))

	assert.Equal(t, 10, b.TimesOffered(poison))
}
