package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

const largestEvent = 8 << 20

// eventOfSize is a message from Sender B, padded with a field that the bridge doesn't know.
func eventOfSize(timestamp int64, size int) []byte {
	start := fmt.Sprintf(`{"account":%q,"envelope":{"sourceUuid":%q,"timestamp":%d,"dataMessage":{"message":"large"}},"padding":"`,
		account.Number, senderB.UUID, timestamp)
	return []byte(start + strings.Repeat("x", size-len(start)-2) + `"}`)
}

func TestReconnectingBacksOffAndLogsOnce(t *testing.T) {
	w := newWorld(t)
	w.signal.RefuseSubscriptions(http.StatusBadGateway)
	began := time.Now()
	b := w.launch(setup{})
	require.NoError(t, b.Handshake(w.ctx))

	// Each attempt begins by asking for the accounts.
	w.eventually("five attempts", func() bool { return len(w.signal.Calls("listAccounts")) >= 5 })

	assert.GreaterOrEqual(t, time.Since(began), (50+100+200+400)*time.Millisecond)
	assert.Equal(t, 1, strings.Count(b.stderr.String(), "no event stream"))
	w.signal.RefuseSubscriptions(0)
	b.await(w.signal.Emit(signalsim.Text(senderA, "hello")))
}

func TestLargestEventPassesAndALargerOneIsSkipped(t *testing.T) {
	b := newWorld(t).start(setup{})

	b.signal.EmitJSON(eventOfSize(1790000010000, largestEvent+1))
	largest := b.signal.EmitJSON(eventOfSize(1790000020000, largestEvent))

	assert.Equal(t, ids(largest), messageIDs(b.settle()))
	assert.Len(t, b.signal.Streams(), 1)
	b.awaitLog("event over 8 MiB")
}

func TestSilentStreamIsReplacedThoughTheDaemonAnswers(t *testing.T) {
	if !*chaosLong {
		t.Skip("waits out three real keep-alives; run with -chaos.long")
	}
	w := newWorld(t).allow(2 * time.Minute)
	b := w.start(setup{})

	w.signal.CutStreams(signalsim.Silence)

	b.send(senderA.UUID, "calls still work")
	b.awaitLog("missed three keep-alives")
	_, err := w.signal.WaitStream(w.ctx, 1, nil)
	require.NoError(t, err)
	b.await(w.signal.Emit(signalsim.Text(senderA, "hello")))
}
