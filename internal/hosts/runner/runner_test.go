package runner_test

import (
	"context"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/dev/agentsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/internal/hosts/runner"
)

// TestMain lets the test binary stand in for the agent, and for the command that relays its tools.
func TestMain(m *testing.M) {
	agentsim.Main()
	if len(os.Args) == 4 && os.Args[2] == "--tools" {
		if err := runner.Relay(context.Background(), os.Args[3], os.Stdin, os.Stdout); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

func runScript(t *testing.T, timings runner.Timings, script string, args ...string) (context.Context, *signalsim.Daemon) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	return run(t, runner.Command{
		Args: append([]string{"sh", "-c", script}, args...), Exec: true, Environ: []string{"PATH=" + os.Getenv("PATH")}, Timings: timings,
	})
}

// run has a program answer Sender A, who is no owner, and Sender B, who is one, until the test ends.
func run(t *testing.T, command runner.Command, settings ...string) (context.Context, *signalsim.Daemon) {
	daemon, err := signalsim.Start(signalsim.Options{})
	require.NoError(t, err)
	t.Cleanup(daemon.Close)
	a, err := app.Open(app.Options{Log: io.Discard, Environ: append([]string{
		"SIGNAL_DAEMON_URL=" + daemon.URL(), "SIGNAL_STATE_DIR=" + t.TempDir(), "SIGNAL_DM_USERS=" + signalsim.SenderA.UUID + "," + signalsim.SenderB.UUID,
		"SIGNAL_OWNER=" + signalsim.SenderB.UUID, "SIGNAL_DEBOUNCE_MS=20", "SIGNAL_WAKE_WORDS=robot",
	}, settings...)})
	require.NoError(t, err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	ended := make(chan error)
	go func() { ended <- a.RunAgent(ctx, command, net.Listen, func(context.Context) {}) }()
	t.Cleanup(func() { stop(); assert.NoError(t, <-ended) })
	require.NoError(t, daemon.WaitSubscribers(ctx, 1))
	return ctx, daemon
}

func awaitText(ctx context.Context, t *testing.T, daemon *signalsim.Daemon, text string) string {
	t.Helper()
	sent, err := daemon.WaitSent(ctx, func(s signalsim.Sent) bool { return strings.Contains(s.Text, text) })
	require.NoError(t, err, "waiting for %q", text)
	return sent.Text
}

func TestAnAmbientFileStartsNoTurnAndIsContextForTheNext(t *testing.T) {
	ctx, daemon := runScript(t, runner.Timings{}, "cat")
	file := signalsim.Attachment{ContentType: "text/plain", Filename: "notes.txt", Data: []byte("milk")}
	daemon.Emit(signalsim.Message{From: signalsim.SenderA, Group: signalsim.GroupOne.ID, Attachments: []signalsim.Attachment{file}})
	daemon.Emit(signalsim.Text(signalsim.SenderA, "direct"))
	awaitText(ctx, t, daemon, "direct")
	daemon.Emit(signalsim.Message{From: signalsim.SenderA, Group: signalsim.GroupOne.ID, Text: "robot, look"})
	assert.Contains(t, awaitText(ctx, t, daemon, "look"), "notes.txt")
	assert.Len(t, daemon.Sent(signalsim.KindMessage), 2)
}

func TestOnlyAnOwnersToolsReachAnotherChat(t *testing.T) {
	short.Skip(t)
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, daemon := run(t, runner.Command{Args: []string{self, agentsim.Flag, t.TempDir()}, Stderr: os.Stderr})
	guest, owner := signalsim.SenderA, signalsim.SenderB
	for _, step := range []struct {
		from         signalsim.Person
		text, answer string
	}{
		{guest, "!send:" + owner.UUID + "=leak !say:tried", "tried"},
		{guest, "!send:" + guest.UUID + "=same !say:same", "same"},
		{guest, "!count", "count 3"},
		{owner, "!send:" + guest.UUID + "=across", "across"},
		{guest, "/new", "new conversation"},
		{guest, "!count", "count 1"},
		{guest, "!tools", "signal_send"},
	} {
		daemon.Emit(signalsim.Text(step.from, step.text))
		assert.NotContains(t, awaitText(ctx, t, daemon, step.answer), "signal_wait")
	}
	sent := daemon.Sent(signalsim.KindMessage)
	assert.Len(t, sent, 7)
	for _, s := range sent {
		assert.Equal(t, guest.UUID, s.To.UUID, s.Text)
	}
}

func TestStopEndsAScript(t *testing.T) {
	ctx, daemon := runScript(t, runner.Timings{}, "sleep 600")
	daemon.Emit(signalsim.Text(signalsim.SenderA, "work"))
	_, err := daemon.WaitSent(ctx, func(s signalsim.Sent) bool { return s.Kind == signalsim.KindReceipt })
	require.NoError(t, err)
	daemon.Emit(signalsim.Text(signalsim.SenderA, "/stop"))
	assert.Equal(t, "Stopped.", awaitText(ctx, t, daemon, "Stopped"))
}

func TestALongTurnKeepsOneProgressMessageWithinTheLimitOnEdits(t *testing.T) {
	short.Skip(t)
	release := filepath.Join(t.TempDir(), "release")
	ctx, daemon := runScript(t, runner.Timings{Progress: time.Millisecond}, `until [ -e "$0" ]; do sleep 0.05; done; echo answer`, release)
	daemon.Emit(signalsim.Text(signalsim.SenderA, "work"))
	require.Eventually(t, func() bool { return len(daemon.Sent(signalsim.KindEdit)) >= 9 }, time.Minute, 10*time.Millisecond)
	require.NoError(t, os.WriteFile(release, nil, 0o600))
	awaitText(ctx, t, daemon, "answer")

	edits := daemon.Sent(signalsim.KindEdit)
	require.Len(t, edits, 10)
	assert.True(t, strings.HasPrefix(edits[9].Text, "Worked for"), edits[9].Text)
	assert.Len(t, daemon.Sent(signalsim.KindMessage), 2)
}

func TestAConversationThatEndsItsAgentIsGivenUp(t *testing.T) {
	short.Skip(t)
	self, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "corrupt"), nil, 0o600))
	ctx, daemon := run(t, runner.Command{Args: []string{self, agentsim.Flag, dir}, Timings: runner.Timings{Retry: time.Millisecond}})
	daemon.Emit(signalsim.Text(signalsim.SenderA, "!crash"))
	awaitText(ctx, t, daemon, "Write again")

	daemon.Emit(signalsim.Text(signalsim.SenderA, "!count"))

	awaitText(ctx, t, daemon, "could not load the earlier conversation")
	awaitText(ctx, t, daemon, "count 1")
}

func TestAnAnswerWithTheBridgesMarkReachesAnOwnerWithoutIt(t *testing.T) {
	ctx, daemon := runScript(t, runner.Timings{}, "echo 🔐 The door is locked")
	daemon.Emit(signalsim.Text(signalsim.SenderB, "door?"))
	assert.Equal(t, "🔒 The door is locked", awaitText(ctx, t, daemon, "The "))
}

func TestOnASharedAccountANoticeIsMarkedAsTheAgents(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, daemon := run(t, runner.Command{Args: []string{self}}, "SIGNAL_SHARED_ACCOUNT=true")
	daemon.Emit(signalsim.Text(signalsim.SenderA, "/new"))
	assert.Equal(t, "🤖 This is a new conversation.", awaitText(ctx, t, daemon, "conversation"))
}
