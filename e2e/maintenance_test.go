package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// mustRun runs a command that must succeed, and returns what it printed.
func mustRun(w *World, args ...string) string {
	w.T.Helper()
	got := w.Run(nil, args...)
	require.Zero(w.T, got.ExitCode, got.Stderr)
	return got.Stdout
}

func TestStatusShowsTheQueueAndWhatWentWrong(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{
		Env:    Settings{"SIGNAL_DM_USERS": SenderB.UUID, "SIGNAL_CONSUMER": "main"},
		Script: hostsim.InTurn(hostsim.Refuse("empty_content"), hostsim.Hold()),
	})
	poison := w.Signal.Emit(signalsim.Text(SenderB, SecretWord))
	b.AwaitLog("signal-mcpl retry")
	w.Signal.Emit(signalsim.Text(SenderA, "a stranger"))
	w.Signal.Emit(signalsim.Text(SenderA, "the stranger again"))
	w.Signal.EmitJSON([]byte(`{"exception":{"type":"NullPointerException","message":"x"},"envelope":{"sourceUuid":null,"timestamp":1}}`))
	w.Signal.EmitJSON([]byte(`{"envelope":`))
	w.Signal.EmitJSON(EventOfSize(1790000010000, 2*LargestEvent))
	w.Signal.Emit(signalsim.Text(SenderB, "waiting"))
	b.Until("the delivery", func() bool { return len(b.Held()) == 1 })

	table := mustRun(w, "status")

	for _, row := range []string{
		"main 1 1 connected",
		"main " + DM(SenderB) + " " + ID(poison) + " 1 empty_content",
		"dropped not in SIGNAL_DM_USERS 2 ",
		"exception NullPointerException 1 ",
		"skipped malformed event 1 ",
		"skipped event over 8 MiB 1 ",
	} {
		assert.Regexp(t, strings.ReplaceAll(regexp.QuoteMeta(row), " ", " +"), table)
	}
	assert.NotContains(t, table, SecretWord)
	assert.NotContains(t, table, SenderA.UUID)

	type aside struct{ MessageID, Reason string }
	var report struct{ SetAside []aside }
	require.NoError(t, json.Unmarshal([]byte(mustRun(w, "status", "--json")), &report))
	assert.Equal(t, []aside{{ID(poison), "empty_content"}}, report.SetAside)
}

func TestRetryReachesARunningBridge(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{Script: hostsim.InTurn(hostsim.Refuse("empty_content"))})
	message := w.Signal.Emit(signalsim.Text(SenderB, "refused once"))
	w.AwaitReceipt(w.Signal.Emit(signalsim.Text(SenderB, "accepted")))

	assert.Equal(t, "Queued 1 message(s) again.\n", mustRun(w, "retry"))

	w.AwaitReceipt(message)
	assert.Equal(t, 2, b.TimesOffered(message))
	assert.Equal(t, "Queued 0 message(s) again.\n", mustRun(w, "retry"))
	assert.Len(t, w.Signal.Streams(), 1, "a command took messages from the daemon")
}

func TestForgetErasesOneChat(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	kept := b.Hear(signalsim.Text(SenderA, "another chat"))
	withFile := b.Hear(WithNotes(signalsim.Text(SenderB, SecretWord)))
	b.Send(SenderB.UUID, SecretWord+" from the agent")
	const more = 250 // than one transaction erases
	for range more {
		w.Signal.Emit(signalsim.Text(SenderB, SecretWord))
	}
	b.AwaitCount(2 + more)
	w.AwaitIndexed(3 + more)

	assert.Contains(t, mustRun(w, "forget", DM(SenderB)), "Erased 252 message(s)")

	for _, text := range []string{SecretWord, "private-notes", SenderB.Name} {
		assert.False(t, w.Stored(text), text)
	}
	w.AwaitIndexed(1)
	b.CallFailing("signal_get_attachment", FileOf(withFile, 0))
	assert.Equal(t, []string{kept.MessageID}, b.HistoryIDs(DM(SenderA)))
	again := b.Hear(signalsim.Text(SenderB, "hello again"))
	assert.Equal(t, []string{again.MessageID}, b.HistoryIDs(DM(SenderB)))
}
