//go:build unix

package setup

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/caarlos0/env/v11"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/core/signalcli"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/internal/operator/config"
	"signal-mcpl/internal/operator/doctor"
	"signal-mcpl/internal/operator/launch"
)

// A terminal runs setup against a simulated daemon, with no program on PATH.
type terminal struct {
	*World
	options Options
	out     *SyncBuffer
	stop    context.CancelFunc
	ended   chan error
}

func newTerminal(t *testing.T, daemon signalsim.Options) *terminal {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), TestTimeout)
	t.Cleanup(cancel)
	w := &World{T: t, Ctx: ctx, Home: t.TempDir()}
	t.Setenv("PATH", w.Home)
	t.Setenv("HOME", w.Home)
	t.Setenv("XDG_CONFIG_HOME", w.Home)
	var err error
	daemon.KeepAlive = 25 * time.Millisecond
	w.Signal, err = signalsim.Start(daemon)
	require.NoError(t, err)
	t.Cleanup(w.Signal.Close)
	return &terminal{World: w, options: Options{
		Environ: []string{"HOME=" + w.Home, "SIGNAL_DAEMON_URL=" + w.Signal.URL()},
		File:    filepath.Join(w.Home, "env"), Wait: TestTimeout, DaemonOutput: io.Discard, ShowFindings: func([]doctor.Finding) {},
		Link: func(context.Context, *signalcli.Client) (string, error) { return "", assert.AnError },
	}}
}

func (x *terminal) start(typed string) {
	ctx, stop := context.WithCancel(x.Ctx)
	x.out, x.stop, x.ended = &SyncBuffer{}, stop, make(chan error, 1)
	x.options.In, x.options.Out = strings.NewReader(typed), x.out
	go func() { x.ended <- Run(ctx, x.options) }()
}

func (x *terminal) run(typed string) error {
	x.start(typed)
	return <-x.ended
}

func (x *terminal) await(pattern string) (match string) {
	x.T.Helper()
	x.Eventually(pattern, func() bool {
		match = regexp.MustCompile(pattern).FindString(x.out.String())
		require.True(x.T, match != "" || len(x.ended) == 0, "setup has ended:\n%s", x.out)
		return match != ""
	})
	return match
}

func (x *terminal) code() string { return x.await(`\d{3} \d{3} \d{3}`) }

func (x *terminal) reply(from signalsim.Person) error {
	x.await("Reply ok")
	x.Signal.Emit(signalsim.Text(from, " OK! "))
	return <-x.ended
}

// pair sends the code and the reply.
func (x *terminal) pair(from signalsim.Person) {
	x.T.Helper()
	x.Signal.Emit(signalsim.Text(from, x.code()))
	require.NoError(x.T, x.reply(from))
}

func (x *terminal) saved() map[string]string {
	x.T.Helper()
	variables, err := config.ReadEnvFile(x.options.File)
	require.NoError(x.T, err)
	return env.ToMap(variables)
}

func TestWhoeverSendsTheCodeFirstInADirectChatIsTheOwner(t *testing.T) {
	x := newTerminal(t, signalsim.Options{})
	x.start("what?\n Assistant \r\n")
	code := x.code()

	x.Signal.Emit(signalsim.Text(SenderB, code+"0"))
	x.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, code))
	x.Signal.Emit(signalsim.NoteToSelf(code))
	x.Signal.Emit(signalsim.Text(SenderC, " "+strings.ReplaceAll(code, " ", "-")+"\n"))
	x.Signal.Emit(signalsim.Text(SenderA, code))

	require.NoError(t, x.reply(SenderC))
	assert.Equal(t, map[string]string{
		"SIGNAL_ACCOUNT": Account.Number, "SIGNAL_OWNER": SenderC.UUID, "SIGNAL_DM_USERS": SenderC.UUID,
		"SIGNAL_SHARED_ACCOUNT": "false", "SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_DAEMON_URL": x.Signal.URL(),
	}, x.saved())
	AssertMode(t, 0o600, x.options.File)
	assert.Equal(t, SenderC.UUID, x.OnlySent(signalsim.KindMessage).To.UUID)
}

func TestOnMyOwnNumberOnlyNoteToSelfCounts(t *testing.T) {
	x := newTerminal(t, signalsim.Options{})
	x.start("m\n")

	x.Signal.Emit(signalsim.Text(SenderA, x.code()))
	x.Signal.Emit(signalsim.Message{From: Account, To: SenderB, Text: x.code()})
	x.pair(Account)

	assert.Subset(t, x.saved(), map[string]string{"SIGNAL_OWNER": Account.UUID, "SIGNAL_SHARED_ACCOUNT": "true"})
	assert.Contains(t, x.OnlySent(signalsim.KindMessage).Text, "🤖")
}

func TestACodeExpiresAndTheNextIsAnother(t *testing.T) {
	short.Skip(t)
	x := newTerminal(t, signalsim.Options{})
	x.options.Whose, x.options.Wait = "assistant", time.Second
	require.ErrorContains(t, x.run(""), "expired")
	expired := x.code()
	assert.NoFileExists(t, x.options.File)

	x.options.Wait = TestTimeout
	x.start("")
	x.code()
	x.Signal.Emit(signalsim.Text(SenderB, expired))
	x.pair(SenderA)

	assert.Equal(t, SenderA.UUID, x.saved()["SIGNAL_OWNER"])
}

func TestOnlyTheOwnersReplyEndsSetup(t *testing.T) {
	x := newTerminal(t, signalsim.Options{})
	x.start("assistant\n")
	x.Signal.Emit(signalsim.Text(SenderA, x.code()))
	x.await("Reply ok")

	x.Signal.Emit(signalsim.Text(SenderB, "ok"))
	x.StateDir = filepath.Join(x.Home, ".local", "state", "signal-mcpl")
	x.Eventually("it to be held", func() bool { return len(x.QueryLog("SELECT id FROM undecided")) == 1 })
	x.stop()

	require.ErrorIs(t, <-x.ended, errStopped)
	assert.NotContains(t, x.out.String(), "both ways")
}

func TestAFileIsKeptUnlessAskedAndThenKeepsItsOtherLines(t *testing.T) {
	short.Skip(t)
	x := newTerminal(t, signalsim.Options{})
	content := "\ufeff# mine\r\nAPI_KEY=k\r\n SIGNAL_OWNER = " + SenderA.Number + "\r\nSIGNAL_DM_USERS=" + SenderA.Number + "\r\nSIGNAL_SEND_POLICY=ask"
	x.WriteFile("env", content)

	x.start("\n")
	require.NoError(t, x.reply(SenderA))
	assert.Equal(t, content, x.ReadFile(x.options.File))

	x.options.Environ = append(x.options.Environ, "SIGNAL_DM_USERS="+SenderC.UUID)
	x.start("yes\nassistant\n")
	x.pair(SenderB)
	assert.True(t, strings.HasPrefix(x.ReadFile(x.options.File), "# mine\nAPI_KEY=k\nSIGNAL_SEND_POLICY=ask\n"))
	assert.NotContains(t, x.ReadFile(x.options.File), SenderA.Number)
	assert.Equal(t, SenderB.UUID, x.saved()["SIGNAL_DM_USERS"])
	assert.Contains(t, x.out.String(), "Unset SIGNAL_DM_USERS in this shell")
}

func TestOneOfSeveralAccountsIsChosen(t *testing.T) {
	x := newTerminal(t, signalsim.Options{MultiAccount: true, Accounts: []signalsim.Person{Account, SenderB}})
	x.start("+1 (202) 555-0102\nassistant\n")

	x.Signal.EmitTo(SenderB, signalsim.Text(SenderA, x.code()))
	x.await("Reply ok")
	x.Signal.EmitTo(SenderB, signalsim.Text(SenderA, "ok"))

	require.NoError(t, <-x.ended)
	assert.Equal(t, SenderB.Number, x.saved()["SIGNAL_ACCOUNT"])
	x.options.Account = Account.Number
	assert.ErrorContains(t, x.run(""), "is for "+SenderB.Number)
}

func TestOnlyWhatIsInstalledIsOffered(t *testing.T) {
	short.Skip(t)
	for typed, want := range map[string]string{
		"Gemini": "signal-mcpl run -- gemini --acp", "codex": "[mcp_servers.signal]", "": "signal-mcpl run -- <agent>",
	} {
		t.Run(typed, func(t *testing.T) {
			x := newTerminal(t, signalsim.Options{})
			for _, program := range []string{"gemini", "codex"} {
				require.NoError(t, os.Chmod(x.WriteFile(program, "#!/bin/sh\n"), 0o700))
			}

			x.start("assistant\n" + typed + "\n")
			x.pair(SenderA)

			_, instructions, _ := strings.Cut(x.out.String(), "both ways")
			assert.Contains(t, x.out.String(), "[gemini, codex, none]")
			assert.Contains(t, instructions, want)
			assert.Contains(t, instructions, x.options.File)
		})
	}
}

func TestAnAgentIsOfferedWithTheSettingThatItNeeds(t *testing.T) {
	for agent, setting := range map[string]string{
		"gemini": "--skip-trust", "opencode": `"permission": "ask"`, "codex-acp": "INITIAL_AGENT_MODE=workspace-write",
	} {
		w := &wizard{Options: Options{Use: agent}, daemon: &launch.Daemon{}}
		instructions, err := w.chooseAgent(t.Context())
		require.NoError(t, err)
		assert.Contains(t, instructions, setting)
	}
}

func TestAFailedCheckFailsSetupEvenIfMessagesPass(t *testing.T) {
	x := newTerminal(t, signalsim.Options{Version: "0.14.1"})
	x.start("assistant\n")

	x.Signal.Emit(signalsim.Text(SenderA, x.code()))

	require.ErrorIs(t, x.reply(SenderA), errCheckFailed)
	assert.Regexp(t, `(?s)Warning: signal-cli 0.14.1.*send this code.*both ways`, x.out.String())
}

func TestAMessageThatCannotBeSentFailsSetup(t *testing.T) {
	x := newTerminal(t, signalsim.Options{})
	x.Signal.FailRecipient(SenderA, signalsim.Failure{Type: "UNREGISTERED_FAILURE", Times: signalsim.Always})
	x.start("assistant\n")

	x.Signal.Emit(signalsim.Text(SenderA, x.code()))

	require.ErrorContains(t, <-x.ended, "the message to the owner failed")
	assert.Equal(t, SenderA.UUID, x.saved()["SIGNAL_OWNER"])
}

func TestSetupThatCannotWorkWritesNothing(t *testing.T) {
	for want, prepare := range map[string]func(*terminal){
		"give --whose":        func(x *terminal) { x.options.Whose = "" },
		"SIGNAL_PERSIST":      func(x *terminal) { x.options.Environ = append(x.options.Environ, "SIGNAL_PERSIST=false") },
		"not on PATH":         func(x *terminal) { x.Signal.Stop() },
		"has no SIGNAL_OWNER": func(x *terminal) { x.WriteFile("env", "SIGNAL_WAKE_WORDS=hey\n") },
		"line 1":              func(x *terminal) { x.WriteFile("env", "export A=b\n") },
		"save it as UTF-8": func(x *terminal) {
			x.options.Overwrite = "yes"
			x.WriteFile("env", "\xff\xfeA\x00=\x00b\x00\n\x00")
		},
		"can't be written": func(x *terminal) {
			x.options.File = filepath.Join(x.Home, "link", "env")
			require.NoError(x.T, os.Symlink(filepath.Join(x.Home, "gone"), filepath.Dir(x.options.File)))
		},
		"can't receive": func(x *terminal) { x.Signal.RefuseSubscriptions(500); x.options.Wait = 100 * time.Millisecond },
	} {
		t.Run(want, func(t *testing.T) {
			x := newTerminal(t, signalsim.Options{})
			x.options.Whose = "assistant"
			prepare(x)
			before, _ := os.ReadFile(x.options.File)

			require.ErrorContains(t, x.run(""), want)

			after, _ := os.ReadFile(x.options.File)
			assert.Equal(t, before, after)
			assert.NotContains(t, x.out.String(), "send this code")
		})
	}
}

func TestFlagsAreCheckedAtOnce(t *testing.T) {
	require.NoError(t, Options{Wait: time.Hour, Overwrite: "Y", Whose: " Mine", Use: "Claude Desktop"}.Check())
	for want, options := range map[string]Options{
		"--wait": {}, "--overwrite": {Wait: 1, Overwrite: "maybe"}, "--whose": {Wait: 1, Whose: " "}, "--use": {Wait: 1, Use: "c"},
	} {
		assert.ErrorContains(t, options.Check(), want)
	}
}
