package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// operate runs a command that must succeed, and returns what it printed.
func (w *world) operate(args ...string) string {
	w.t.Helper()
	got := w.run(nil, args...)
	require.Zero(w.t, got.exitCode, got.stderr)
	return got.stdout
}

func TestStatusShowsTheQueueAndWhatWentWrong(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{
		env:    settings{"SIGNAL_DM_USERS": senderB.UUID, "SIGNAL_CONSUMER": "main"},
		script: hostsim.InTurn(hostsim.Refuse("empty_content"), hostsim.Hold()),
	})
	poison := w.signal.Emit(signalsim.Text(senderB, secretWord))
	b.awaitLog("signal-mcpl retry")
	w.signal.Emit(signalsim.Text(senderA, "a stranger"))
	w.signal.Emit(signalsim.Text(senderA, "the stranger again"))
	w.signal.EmitJSON([]byte(`{"exception":{"type":"NullPointerException","message":"x"},"envelope":{"sourceUuid":null,"timestamp":1}}`))
	w.signal.EmitJSON([]byte(`{"envelope":`))
	w.signal.EmitJSON(eventOfSize(1790000010000, 2*largestEvent))
	w.signal.Emit(signalsim.Text(senderB, "waiting"))
	b.until("the delivery", func() bool { return len(b.Held()) == 1 })

	table := w.operate("status")

	for _, row := range []string{
		"main 1 1 connected",
		"main " + dm(senderB) + " " + id(poison) + " 1 empty_content",
		"dropped not in SIGNAL_DM_USERS 2 ",
		"exception NullPointerException 1 ",
		"skipped malformed event 1 ",
		"skipped event over 8 MiB 1 ",
	} {
		assert.Regexp(t, strings.ReplaceAll(regexp.QuoteMeta(row), " ", " +"), table)
	}
	assert.NotContains(t, table, secretWord)
	assert.NotContains(t, table, senderA.UUID)

	type aside struct{ MessageID, Reason string }
	var report struct{ SetAside []aside }
	require.NoError(t, json.Unmarshal([]byte(w.operate("status", "--json")), &report))
	assert.Equal(t, []aside{{id(poison), "empty_content"}}, report.SetAside)
}

func TestRetryReachesARunningBridge(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{script: hostsim.InTurn(hostsim.Refuse("empty_content"))})
	message := w.signal.Emit(signalsim.Text(senderB, "refused once"))
	w.awaitReceipt(w.signal.Emit(signalsim.Text(senderB, "accepted")))

	assert.Equal(t, "Queued 1 message(s) again.\n", w.operate("retry"))

	w.awaitReceipt(message)
	assert.Equal(t, 2, b.timesOffered(message))
	assert.Equal(t, "Queued 0 message(s) again.\n", w.operate("retry"))
	assert.Len(t, w.signal.Streams(), 1, "a command took messages from the daemon")
}

func TestForgetErasesOneChat(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	kept := b.hear(signalsim.Text(senderA, "another chat"))
	withFile := b.hear(withNotes(signalsim.Text(senderB, secretWord)))
	b.send(senderB.UUID, secretWord+" from the agent")
	const more = 250 // than one transaction erases
	for range more {
		w.signal.Emit(signalsim.Text(senderB, secretWord))
	}
	b.awaitCount(2 + more)
	w.awaitIndexed(3 + more)

	assert.Contains(t, w.operate("forget", dm(senderB)), "Erased 252 message(s)")

	for _, text := range []string{secretWord, "private-notes", senderB.Name} {
		assert.False(t, w.stored(text), text)
	}
	w.awaitIndexed(1)
	b.callFailing("signal_get_attachment", fileOf(withFile, 0))
	assert.Equal(t, []string{kept.MessageID}, b.historyIDs(dm(senderA)))
	again := b.hear(signalsim.Text(senderB, "hello again"))
	assert.Equal(t, []string{again.MessageID}, b.historyIDs(dm(senderB)))
}
