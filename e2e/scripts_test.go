package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// printedMessages runs a command that must succeed with --json, and reads its lines.
func printedMessages(w *World, args ...string) (messages ShownMessages) {
	w.T.Helper()
	for line := range strings.Lines(mustRun(w, append(args, "--json")...)) {
		var message ShownMessage
		require.NoError(w.T, json.Unmarshal([]byte(line), &message))
		messages = append(messages, message)
	}
	return messages
}

// startForScripts runs a receiver that sends no receipts, and creates the commands' consumer.
func startForScripts(w *World) *Bridge {
	w.T.Helper()
	b := w.StartPlainMCP(nil)
	w.Eventually("a receiver", func() bool { return w.Run(nil, "wait", "--timeout", "0").ExitCode == 5 })
	return b
}

func TestSendCommandTakesTextFromArgumentsOrInput(t *testing.T) {
	w := NewWorld(t)

	for _, tc := range []struct {
		args        []string
		input, want string
	}{
		{[]string{"+1 (202) 555-0101", "**bold** text"}, "ignored", "bold text"},
		{[]string{DM(SenderA), "-"}, "two\nlines\r\n", "two\nlines"},
		{[]string{SenderA.UUID}, "piped\n", "piped"},
		{[]string{"--", SenderA.UUID, "-5 degrees"}, "", "-5 degrees"},
	} {
		cmd := w.Command(nil, append([]string{"send"}, tc.args...)...)
		cmd.Stdin = strings.NewReader(tc.input)
		printed, err := cmd.Output()

		require.NoError(t, err, tc.args)
		sent := w.LastSent(signalsim.KindMessage)
		assert.Equal(t, tc.want, sent.Text)
		assert.Equal(t, SenderA.UUID, sent.To.UUID)
		assert.Equal(t, ID(sent.Timestamp)+"\n", string(printed))
	}
	assert.Len(t, printedMessages(w, "history", SenderA.UUID), 4)
	assert.Empty(t, w.Signal.Streams())
	assert.Len(t, w.StartPlainMCP(nil).History(HistoryQuery{Sender: "me"}).Messages, 4, "hosts read the same log")
}

func TestSendCommandQuotesAttachesAndSendsOnce(t *testing.T) {
	w := NewWorld(t)
	w.StartPlainMCP(nil)
	question := w.EmitAndAwaitCommit(FromA("the report?")...)[0]
	w.WriteFile("report.txt", "all well")
	args := []string{"send", SenderA.UUID, "here", "--json", "--reply-to", ID(question), "--attach", "report.txt", "--key", "report-1"}
	refused := w.Run(nil, args...)
	assert.Equal(t, 1, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "SIGNAL_SEND_DIRS")

	var reports [2]SendReport
	for i := range reports {
		got := w.Run(Settings{"SIGNAL_SEND_DIRS": w.Home}, args...)
		require.Zero(t, got.ExitCode, got.Stderr)
		require.NoError(t, json.Unmarshal([]byte(got.Stdout), &reports[i]))
	}

	sent := w.OnlySent(signalsim.KindMessage)
	assert.Equal(t, question, sent.Quote.Timestamp)
	assert.Equal(t, "all well", string(sent.Files[0].Data))
	result := SendResult{Status: "sent", ChannelID: DM(SenderA), MessageID: ID(sent.Timestamp)}
	assert.Equal(t, [2]SendReport{{SendResult: result}, {SendResult: result, Repeat: true}}, reports)
}

func TestSendCommandOnADaemonForSeveralAccounts(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		accounts []signalsim.Person
		env      Settings
		code     int
	}{
		"one loaded":       {[]signalsim.Person{Account}, nil, 0},
		"two, one chosen":  {[]signalsim.Person{SecondAccount, Account}, Settings{"SIGNAL_ACCOUNT": Account.Number}, 0},
		"two, none chosen": {[]signalsim.Person{SecondAccount, Account}, nil, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t, func(o *signalsim.Options) { o.MultiAccount, o.Accounts = true, tc.accounts })

			got := w.Run(tc.env, "send", SenderA.UUID, "hello")

			require.Equal(t, tc.code, got.ExitCode, got.Stderr)
			if tc.code == 0 {
				assert.Equal(t, Account.UUID, w.OnlySent(signalsim.KindMessage).Account.UUID)
			} else {
				assert.Contains(t, got.Stderr, "SIGNAL_ACCOUNT")
			}
		})
	}
}

func TestSendCommandsExitCodeSaysHowFarItGot(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		recipient    string
		breakDaemon  func(*signalsim.Daemon)
		code         int
		status, says string
	}{
		"no recipient": {"Sender A", func(*signalsim.Daemon) {}, 1, "failed", "is not a recipient"},
		"no daemon":    {SenderA.UUID, (*signalsim.Daemon).Stop, 1, "failed", "daemon"},
		"no answer": {SenderA.UUID, func(d *signalsim.Daemon) {
			d.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Drop: true})
		}, 3, "unknown", "may have been sent"},
		"a member missed": {Group(GroupOne), func(d *signalsim.Daemon) {
			d.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.IdentityFailure})
		}, 4, "partial", "Sender B"},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			tc.breakDaemon(w.Signal)

			got := w.Run(nil, "send", "--json", tc.recipient, "hello")

			assert.Equal(t, tc.code, got.ExitCode)
			assert.Contains(t, got.Stdout, `"status":"`+tc.status+`"`)
			assert.Contains(t, got.Stderr, tc.says)
		})
	}
}

func TestWaitCommandSettlesWhatItHasPrinted(t *testing.T) {
	w := NewWorld(t)
	startForScripts(w)
	sent := w.EmitAndAwaitCommit(signalsim.GroupText(SenderB, GroupOne, "chatter"), GroupMention("you"), signalsim.Text(SenderA, "one"), signalsim.Text(SenderA, "two"))

	assert.Equal(t, IDs(sent[1]), printedMessages(w, "wait", "--addressed-only", "--channels", "signal:group:*, "+DM(SenderB)).IDs())
	assert.Equal(t, IDs(sent[0], sent[2]), printedMessages(w, "wait", "--limit", "2").IDs())
	assert.ElementsMatch(t, sent[:3], w.Receipted())
	assert.Equal(t, time.UnixMilli(sent[3]).UTC().Format(time.RFC3339)+" "+DM(SenderA)+"\nSender A: two\n[id "+ID(sent[3])+"]\n\n", mustRun(w, "wait"))
	assert.Equal(t, CommandResult{Stdout: "", Stderr: "signal-mcpl: nothing arrived\n", ExitCode: 5}, w.Run(nil, "wait", "--timeout", "0"))
	assert.Len(t, w.Signal.Streams(), 1, "only the receiver subscribes")
}

func TestWaitCommandBlocksUntilAnotherProcessStoresAMessage(t *testing.T) {
	w := NewWorld(t)
	b := w.StartPlainMCP(nil)
	var printed SyncBuffer
	cmd := w.Command(nil, "wait")
	cmd.Stdout = &printed
	require.NoError(t, cmd.Start())
	w.Eventually("the command's connection", func() bool { return len(b.StatusNow().Listening) == 2 })

	w.Signal.Emit(signalsim.Text(SenderA, "hello \x1b[2J"))

	require.NoError(t, cmd.Wait())
	assert.Contains(t, printed.String(), "Sender A: hello [2J\n")
}

func TestWaitCommandKeepsWhatItCouldNotPrint(t *testing.T) {
	w := NewWorld(t)
	startForScripts(w)
	sent := w.EmitAndAwaitCommit(FromA("one")...)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, reader.Close())
	cmd := w.Command(nil, "wait")
	cmd.Stdout = writer

	require.Error(t, cmd.Run())

	assert.Empty(t, w.Receipted())
	assert.Equal(t, IDs(sent...), printedMessages(w, "wait", "--timeout", "0").IDs())
}

func TestWaitCommandStaysForSlowReceipts(t *testing.T) {
	const roundTrip = 300 * time.Millisecond
	w := NewWorld(t, func(o *signalsim.Options) { o.OnSent = func(signalsim.Sent) { time.Sleep(roundTrip) } })
	startForScripts(w)
	sent := w.EmitAndAwaitCommit(signalsim.Text(SenderA, "one"), signalsim.Text(SenderB, "two"), signalsim.Text(SenderC, "three"))

	got := w.Run(nil, "wait")

	assert.ElementsMatch(t, sent, w.Receipted())
	assert.Empty(t, got.Stderr)
}

func TestWaitCommandSaysWhenNothingIsReceiving(t *testing.T) {
	w := NewWorld(t)
	receiver := startForScripts(w)
	sent := w.EmitAndAwaitCommit(FromA("stored earlier")...)
	receiver.Kill()

	queued, nothing := w.Run(nil, "wait"), w.Run(nil, "wait", "--timeout", "0")

	assert.Zero(t, queued.ExitCode)
	assert.Contains(t, queued.Stdout, ID(sent[0]))
	assert.Contains(t, queued.Stderr, "signal-mcpl serve")
	assert.Equal(t, 6, nothing.ExitCode)
	assert.Len(t, w.Signal.Streams(), 1)
}

func TestHistoryCommandReadsAndSearchesTheLog(t *testing.T) {
	w := NewWorld(t)
	receiver := w.StartPlainMCP(Settings{"SIGNAL_ACCOUNT": Account.Number})
	long := strings.Repeat("long ", 6000) + "end"
	sent := IDs(w.EmitAndAwaitCommit(signalsim.Text(SenderA, "Café?"), signalsim.GroupText(SenderB, GroupOne, "cafe"), signalsim.Text(SenderA, long))...)
	receiver.Stop()

	for args, want := range map[string][]string{
		"":                            sent,
		DM(SenderA):                   {sent[0], sent[2]},
		"--query CAFE":                sent[:2],
		"--sender " + SenderB.UUID:    sent[1:2],
		"--before " + sent[1]:         sent[:1],
		"--limit 1":                   sent[2:],
		"--after 2001-01-01 -limit=2": sent[:2],
	} {
		assert.Equal(t, want, printedMessages(w, strings.Fields("history "+args)...).IDs(), args)
	}
	latest := w.Run(nil, "history", "--limit", "1")
	assert.Contains(t, latest.Stdout, long)
	assert.Contains(t, latest.Stderr, "There are more")
	assert.Equal(t, 5, w.Run(nil, "history", "--query", "tea").ExitCode)
	assert.Equal(t, 1, w.Run(Settings{"SIGNAL_DM_USERS": SenderB.UUID}, "history", DM(SenderA)).ExitCode)
	assert.Len(t, w.Signal.Streams(), 1)
	assert.Empty(t, w.Receipted())
}

func TestMisusedScriptCommandsNameTheCause(t *testing.T) {
	w := NewWorld(t)

	for args, cause := range map[string]string{
		"send":                      "<recipient>",
		"send x two words":          "wrong number of arguments",
		"send x y --reply-to first": "not a message id",
		"wait --timeout soon":       "timeout",
		"wait --limit 0":            "--limit must be 1 or more",
		"wait --channels group*":    "signal:group:*",
		"history Choir":             "signal:dm:",
		"history --limit 0":         "--limit must be 1 or more",
		"history --after monday":    "neither a message id nor a time",
	} {
		got := w.Run(nil, strings.Fields(args)...)

		assert.Equal(t, 2, got.ExitCode, args)
		assert.Contains(t, got.Stderr, cause, args)
	}
	for _, command := range []string{"send", "wait", "history"} {
		assert.Contains(t, mustRun(w, command, "--help"), "-json")
	}
	for _, command := range []string{"wait", "history"} {
		assert.Contains(t, w.Run(Settings{"SIGNAL_PERSIST": "false"}, command).Stderr, "SIGNAL_PERSIST")
	}
	assert.Empty(t, w.Signal.Calls())
}
