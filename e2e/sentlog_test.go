package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestSentLogHasEveryEndNewestFirst(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	b.DeleteSent(b.Send(SenderA.UUID, "hello"))
	w.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.UnregisteredFailure})
	b.CallFailing("signal_send", SendArgs{Recipient: SenderB.UUID, Message: "hello"})
	b.HoldAfterSending(SendRequest{Recipient: SenderC.UUID, Message: "hello"})
	b.Kill()

	b = w.Start(Setup{})

	logged := b.SentLog("")
	require.Equal(t, []string{"unknown", "failed", "sent", "sent"}, logged.Statuses())
	assert.Contains(t, logged[1].Reason, "not registered")
	assert.Equal(t, "delete", logged[2].Action)
	assert.Equal(t, logged[2:], b.SentLog(strings.ToUpper(DM(SenderA))))
	assert.Equal(t, logged[1:2], ResultOf[struct{ Sends LoggedSends }](b, b.BeginTool("signal_sent_log", json.RawMessage(`{"limit":2,"offset":1}`))).Sends)
	assert.Equal(t, logged[2:], b.SentLog("Sender A"))
	assert.Contains(t, b.CallFailing("signal_sent_log", HistoryQuery{ChannelID: "Nobody"}), "Nobody")
	mustRun(w, "forget", DM(SenderA))
	assert.Equal(t, logged[:2], b.SentLog(""))
}
