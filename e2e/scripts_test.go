package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// printedMessages runs a command that must succeed with --json, and reads its lines.
func (w *world) printedMessages(args ...string) (messages shownMessages) {
	w.t.Helper()
	for line := range strings.Lines(w.operate(append(args, "--json")...)) {
		var message shownMessage
		require.NoError(w.t, json.Unmarshal([]byte(line), &message))
		messages = append(messages, message)
	}
	return messages
}

// startForScripts runs a receiver that sends no receipts, and creates the commands' consumer.
func (w *world) startForScripts() *bridge {
	w.t.Helper()
	b := w.startPulling(nil)
	w.eventually("a receiver", func() bool { return w.run(nil, "wait", "--timeout", "0").exitCode == 5 })
	return b
}

func TestSendCommandTakesTextFromArgumentsOrInput(t *testing.T) {
	w := newWorld(t)

	for _, tc := range []struct {
		args        []string
		input, want string
	}{
		{[]string{"+1 (202) 555-0101", "**bold** text"}, "ignored", "bold text"},
		{[]string{dm(senderA), "-"}, "two\nlines\r\n", "two\nlines"},
		{[]string{senderA.UUID}, "piped\n", "piped"},
		{[]string{"--", senderA.UUID, "-5 degrees"}, "", "-5 degrees"},
	} {
		cmd := w.command(nil, append([]string{"send"}, tc.args...)...)
		cmd.Stdin = strings.NewReader(tc.input)
		printed, err := cmd.Output()

		require.NoError(t, err, tc.args)
		sent := w.lastSent(signalsim.KindMessage)
		assert.Equal(t, tc.want, sent.Text)
		assert.Equal(t, senderA.UUID, sent.To.UUID)
		assert.Equal(t, id(sent.Timestamp)+"\n", string(printed))
	}
	assert.Len(t, w.printedMessages("history", senderA.UUID), 4)
	assert.Empty(t, w.signal.Streams())
	assert.Len(t, w.startPulling(nil).history(historyQuery{Sender: "me"}).Messages, 4, "hosts read the same log")
}

func TestSendCommandQuotesAttachesAndSendsOnce(t *testing.T) {
	w := newWorld(t)
	w.startPulling(nil)
	question := w.logged(fromA("the report?")...)[0]
	w.writeFile("report.txt", "all well")
	args := []string{"send", senderA.UUID, "here", "--json", "--reply-to", id(question), "--attach", "report.txt", "--key", "report-1"}
	refused := w.run(nil, args...)
	assert.Equal(t, 1, refused.exitCode)
	assert.Contains(t, refused.stderr, "SIGNAL_SEND_DIRS")

	var reports [2]sendReport
	for i := range reports {
		got := w.run(settings{"SIGNAL_SEND_DIRS": w.home}, args...)
		require.Zero(t, got.exitCode, got.stderr)
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &reports[i]))
	}

	sent := w.onlySent(signalsim.KindMessage)
	assert.Equal(t, question, sent.Quote.Timestamp)
	assert.Equal(t, "all well", string(sent.Files[0].Data))
	result := sendResult{"sent", dm(senderA), id(sent.Timestamp)}
	assert.Equal(t, [2]sendReport{{sendResult: result}, {sendResult: result, Repeat: true}}, reports)
}

func TestSendCommandOnADaemonForSeveralAccounts(t *testing.T) {
	for name, tc := range map[string]struct {
		accounts []signalsim.Person
		env      settings
		code     int
	}{
		"one loaded":       {[]signalsim.Person{account}, nil, 0},
		"two, one chosen":  {[]signalsim.Person{secondAccount, account}, settings{"SIGNAL_ACCOUNT": account.Number}, 0},
		"two, none chosen": {[]signalsim.Person{secondAccount, account}, nil, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(o *signalsim.Options) { o.MultiAccount, o.Accounts = true, tc.accounts })

			got := w.run(tc.env, "send", senderA.UUID, "hello")

			require.Equal(t, tc.code, got.exitCode, got.stderr)
			if tc.code == 0 {
				assert.Equal(t, account.UUID, w.onlySent(signalsim.KindMessage).Account.UUID)
			} else {
				assert.Contains(t, got.stderr, "SIGNAL_ACCOUNT")
			}
		})
	}
}

func TestSendCommandsExitCodeSaysHowFarItGot(t *testing.T) {
	for name, tc := range map[string]struct {
		recipient    string
		sabotage     func(*signalsim.Daemon)
		code         int
		status, says string
	}{
		"no recipient": {"Sender A", func(*signalsim.Daemon) {}, 1, "failed", "is not a recipient"},
		"no daemon":    {senderA.UUID, (*signalsim.Daemon).Stop, 1, "failed", "daemon"},
		"no answer": {senderA.UUID, func(d *signalsim.Daemon) {
			d.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Drop: true})
		}, 3, "unknown", "may have been sent"},
		"a member missed": {group(groupOne), func(d *signalsim.Daemon) {
			d.FailRecipient(senderB, signalsim.Failure{Type: signalsim.IdentityFailure})
		}, 4, "partial", "Sender B"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tc.sabotage(w.signal)

			got := w.run(nil, "send", "--json", tc.recipient, "hello")

			assert.Equal(t, tc.code, got.exitCode)
			assert.Contains(t, got.stdout, `"status":"`+tc.status+`"`)
			assert.Contains(t, got.stderr, tc.says)
		})
	}
}

func TestWaitCommandSettlesWhatItHasPrinted(t *testing.T) {
	w := newWorld(t)
	w.startForScripts()
	sent := w.logged(signalsim.GroupText(senderB, groupOne, "chatter"), summons("you"), signalsim.Text(senderA, "one"), signalsim.Text(senderA, "two"))

	assert.Equal(t, ids(sent[1]), w.printedMessages("wait", "--addressed-only", "--channels", "signal:group:*, "+dm(senderB)).ids())
	assert.Equal(t, ids(sent[0], sent[2]), w.printedMessages("wait", "--limit", "2").ids())
	assert.ElementsMatch(t, sent[:3], w.receipted())
	assert.Equal(t, time.UnixMilli(sent[3]).UTC().Format(time.RFC3339)+" "+dm(senderA)+"\nSender A: two\n[id "+id(sent[3])+"]\n\n", w.operate("wait"))
	assert.Equal(t, outcome{"", "signal-mcpl: nothing arrived\n", 5}, w.run(nil, "wait", "--timeout", "0"))
	assert.Len(t, w.signal.Streams(), 1, "only the receiver subscribes")
}

func TestWaitCommandBlocksUntilAnotherProcessStoresAMessage(t *testing.T) {
	w := newWorld(t)
	b := w.startPulling(nil)
	var printed syncBuffer
	cmd := w.command(nil, "wait")
	cmd.Stdout = &printed
	require.NoError(t, cmd.Start())
	w.eventually("the command's connection", func() bool { return len(b.statusNow().Listening) == 2 })

	w.signal.Emit(signalsim.Text(senderA, "hello \x1b[2J"))

	require.NoError(t, cmd.Wait())
	assert.Contains(t, printed.String(), "Sender A: hello [2J\n")
}

func TestWaitCommandKeepsWhatItCouldNotPrint(t *testing.T) {
	w := newWorld(t)
	w.startForScripts()
	sent := w.logged(fromA("one")...)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, reader.Close())
	cmd := w.command(nil, "wait")
	cmd.Stdout = writer

	require.Error(t, cmd.Run())

	assert.Empty(t, w.receipted())
	assert.Equal(t, ids(sent...), w.printedMessages("wait", "--timeout", "0").ids())
}

func TestWaitCommandStaysForSlowReceipts(t *testing.T) {
	const roundTrip = 300 * time.Millisecond
	w := newWorld(t, func(o *signalsim.Options) { o.OnSent = func(signalsim.Sent) { time.Sleep(roundTrip) } })
	w.startForScripts()
	sent := w.logged(signalsim.Text(senderA, "one"), signalsim.Text(senderB, "two"), signalsim.Text(senderC, "three"))

	got := w.run(nil, "wait")

	assert.ElementsMatch(t, sent, w.receipted())
	assert.Empty(t, got.stderr)
}

func TestWaitCommandSaysWhenNothingIsReceiving(t *testing.T) {
	w := newWorld(t)
	receiver := w.startForScripts()
	sent := w.logged(fromA("stored earlier")...)
	receiver.kill()

	queued, nothing := w.run(nil, "wait"), w.run(nil, "wait", "--timeout", "0")

	assert.Zero(t, queued.exitCode)
	assert.Contains(t, queued.stdout, id(sent[0]))
	assert.Contains(t, queued.stderr, "signal-mcpl serve")
	assert.Equal(t, 6, nothing.exitCode)
	assert.Len(t, w.signal.Streams(), 1)
}

func TestHistoryCommandReadsAndSearchesTheLog(t *testing.T) {
	w := newWorld(t)
	receiver := w.startPulling(settings{"SIGNAL_ACCOUNT": account.Number})
	long := strings.Repeat("long ", 6000) + "end"
	sent := ids(w.logged(signalsim.Text(senderA, "Café?"), signalsim.GroupText(senderB, groupOne, "cafe"), signalsim.Text(senderA, long))...)
	receiver.stop()

	for args, want := range map[string][]string{
		"":                            sent,
		dm(senderA):                   {sent[0], sent[2]},
		"--query CAFE":                sent[:2],
		"--sender " + senderB.UUID:    sent[1:2],
		"--before " + sent[1]:         sent[:1],
		"--limit 1":                   sent[2:],
		"--after 2001-01-01 -limit=2": sent[:2],
	} {
		assert.Equal(t, want, w.printedMessages(strings.Fields("history "+args)...).ids(), args)
	}
	latest := w.run(nil, "history", "--limit", "1")
	assert.Contains(t, latest.stdout, long)
	assert.Contains(t, latest.stderr, "There are more")
	assert.Equal(t, 5, w.run(nil, "history", "--query", "tea").exitCode)
	assert.Equal(t, 1, w.run(settings{"SIGNAL_DM_USERS": senderB.UUID}, "history", dm(senderA)).exitCode)
	assert.Len(t, w.signal.Streams(), 1)
	assert.Empty(t, w.receipted())
}

func TestMisusedScriptCommandsNameTheCause(t *testing.T) {
	w := newWorld(t)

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
		got := w.run(nil, strings.Fields(args)...)

		assert.Equal(t, 2, got.exitCode, args)
		assert.Contains(t, got.stderr, cause, args)
	}
	for _, command := range []string{"send", "wait", "history"} {
		assert.Contains(t, w.operate(command, "--help"), "-json")
	}
	for _, command := range []string{"wait", "history"} {
		assert.Contains(t, w.run(settings{"SIGNAL_PERSIST": "false"}, command).stderr, "SIGNAL_PERSIST")
	}
	assert.Empty(t, w.signal.Calls())
}
