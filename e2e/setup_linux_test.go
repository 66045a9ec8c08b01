package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

// fakeDaemonScript notes its start. Asked to end, it notes that too, and waits until the test has stopped the simulator.
const fakeDaemonScript = `#!/bin/sh
PATH=/bin:/usr/bin
trap 'echo ending >> "$HOME/daemon"; until rm "$HOME/stopped" || ! kill -0 $PPID; do sleep 0.02; done 2>/dev/null; exit 143' TERM
echo "$$ $*" >> "$HOME/daemon"
while kill -0 $PPID; do sleep 0.02; done
`

// A machine has signal-cli installed, and not running. The simulator answers for as long as that program runs.
type machine struct {
	*World
	notesRead int
}

func newMachine(t *testing.T, adjustments ...func(*signalsim.Options)) *machine {
	t.Helper()
	m := &machine{World: NewWorld(t, adjustments...)}
	m.Signal.Stop()
	m.WriteFile("daemon", "")
	m.install("signal-cli", fakeDaemonScript)
	m.install("echo-agent", "#!/bin/sh\necho heard\n/bin/cat\n")
	return m
}

func (m *machine) install(name, script string) {
	require.NoError(m.T, os.Chmod(m.WriteFile(name, script), 0o700))
}

func (m *machine) nextNote() string {
	m.T.Helper()
	var notes []string
	m.Eventually("signal-cli's next note", func() bool {
		notes = strings.Split(m.ReadFile(filepath.Join(m.Home, "daemon")), "\n")
		return len(notes) > m.notesRead+1
	})
	m.notesRead++
	return notes[m.notesRead-1]
}

// daemonStarts waits for the program, and returns its process id.
func (m *machine) daemonStarts() int {
	m.T.Helper()
	id, args, _ := strings.Cut(m.nextNote(), " ")
	assert.Equal(m.T, "--config "+filepath.Join(m.Home, ".local/share/signal-cli")+" --scrub-log daemon --http "+
		strings.TrimPrefix(m.Signal.URL(), "http://")+" --receive-mode=on-connection --no-receive-stdout", args)
	require.NoError(m.T, m.Signal.Restart())
	pid, err := strconv.Atoi(id)
	require.NoError(m.T, err)
	return pid
}

// daemonEnds waits until the program is asked to end, and lets it once meanwhile has returned.
func (m *machine) daemonEnds(meanwhile func()) {
	m.T.Helper()
	require.Equal(m.T, "ending", m.nextNote())
	meanwhile()
	m.Signal.Stop()
	m.WriteFile("stopped", "")
}

// A job is a command that is running in a terminal.
type job struct {
	*exec.Cmd
	output SyncBuffer
}

func (m *machine) start(overrides Settings, typed string, args ...string) *job {
	m.T.Helper()
	env := Settings{"PATH": m.Home, "SIGNAL_DEBOUNCE_MS": "0"}
	maps.Copy(env, overrides)
	j := &job{Cmd: m.Command(env, args...)}
	j.Stdin, j.Stdout, j.Stderr = strings.NewReader(typed), &j.output, &j.output
	require.NoError(m.T, j.Start())
	m.T.Cleanup(func() {
		if m.T.Failed() {
			m.T.Logf("%s printed:\n%s", args[0], &j.output)
		}
	})
	return j
}

func (m *machine) awaitOutput(j *job, pattern string) (match string) {
	m.T.Helper()
	m.Eventually(pattern, func() bool {
		match = regexp.MustCompile(pattern).FindString(j.output.String())
		return match != ""
	})
	return match
}

func TestSetupLeadsFromNothingToAnAssistantThatAnswersTheBacklog(t *testing.T) {
	m := newMachine(t, daemonWith())
	m.install("opencode", "#!/bin/sh\n")
	file := filepath.Join(m.Home, ".config", "signal-mcpl", "env")

	setup := m.start(nil, "assistant\nopencode\n", "setup")
	m.daemonStarts()
	require.NoError(t, m.Signal.CompleteLink(m.Ctx, Account))
	code := m.awaitOutput(setup, `\d{3} \d{3} \d{3}`)
	m.Signal.Emit(signalsim.Text(SenderB, "a stranger's words"))
	m.Signal.Emit(signalsim.Text(SenderC, "too early"))
	m.Signal.Emit(signalsim.Text(SenderC, code))
	m.AwaitTextTo(SenderC, "Reply ok")
	m.Signal.Emit(signalsim.Text(SenderC, "Ok"))
	m.daemonEnds(func() {})
	require.NoError(t, setup.Wait())

	assert.NotEmpty(t, darkModules(setup.output.String()))
	assert.Regexp(t, `(?m)^ok +allowlist`, setup.output.String())
	assert.Contains(t, setup.output.String(), "export SIGNAL_ENV_FILE="+file+"\n    signal-mcpl run -- opencode acp\n")
	assert.NotContains(t, setup.output.String(), "words")

	run := m.start(Settings{"SIGNAL_ENV_FILE": file, "SIGNAL_STATE_DIR": Unset}, "", "run", "--exec", "--", "echo-agent")
	m.daemonStarts()
	answer := m.AwaitTextTo(SenderC, "too early").Text
	assert.NotRegexp(t, code+"|Ok", answer)
	require.NoError(t, run.Process.Signal(os.Interrupt))
	m.daemonEnds(func() {})
	require.NoError(t, run.Wait())
	assert.Len(t, m.Signal.Sent(signalsim.KindMessage), 2)
	assert.False(t, m.Stored("a stranger's words"))
}

func TestSetupAgainGivesTheAgentNeitherCodeNorReplyAndSurvivesAKill(t *testing.T) {
	m := newMachine(t, func(o *signalsim.Options) { o.Replay = true })
	require.NoError(t, m.Signal.Restart())
	heard := Settings{"SIGNAL_DM_USERS": SenderA.UUID}
	m.Start(Setup{Env: heard}).Stop()
	flags := []string{"setup", "--file", "env", "--overwrite", "yes", "--whose", "assistant", "--use", "none"}

	killed := m.start(nil, "", flags...)
	m.awaitOutput(killed, "send this code")
	backlog := m.Signal.Emit(signalsim.Text(SenderA, "backlog"))
	m.Eventually("it to be held", func() bool { return len(m.QueryLog("SELECT id FROM undecided")) == 1 })
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	setup := m.start(nil, "", flags...)
	m.Signal.Emit(signalsim.Text(SenderA, m.awaitOutput(setup, `\d{3} \d{3} \d{3}`)))
	m.AwaitTextTo(SenderA, "Reply ok")
	m.Signal.Emit(signalsim.Text(SenderA, "ok"))
	require.NoError(t, setup.Wait())

	assert.Equal(t, IDs(backlog), MessageIDs(m.Start(Setup{Env: Settings{"SIGNAL_ENV_FILE": "~/env"}}).OfferedSoFar()))
	assert.NotContains(t, m.ReadFile(filepath.Join(m.Home, "env")), "SIGNAL_START_DAEMON")
	assert.Empty(t, m.ReadFile(filepath.Join(m.Home, "daemon")))
}

func TestSetupSaysWhyItCannotBegin(t *testing.T) {
	m := newMachine(t)
	m.install("signal-cli", "#!/bin/sh\necho no Java >&2\nexit 1\n")

	assert.Equal(t, 2, m.Run(nil, "setup", "--whose", "yours").ExitCode)
	assert.Contains(t, m.Run(nil, "setup").Stderr, "signal-cli#installation")
	broken := m.Run(Settings{"PATH": m.Home}, "setup")
	assert.Equal(t, 1, broken.ExitCode)
	assert.Regexp(t, `(?s)no Java.*ended before it answered`, broken.Stderr)
}

func TestServeStartsTheDaemonAgainAndReceivesUntilItHasEnded(t *testing.T) {
	m := newMachine(t)
	serve := m.start(Settings{"SIGNAL_START_DAEMON": "true"}, "", "serve")
	first := m.daemonStarts()
	m.AwaitCommit(m.Signal.Emit(signalsim.Text(SenderA, "first")))

	m.Signal.Stop()
	require.NoError(t, syscall.Kill(first, syscall.SIGKILL))
	second := m.daemonStarts()
	m.AwaitCommit(m.Signal.Emit(signalsim.Text(SenderA, "second")))

	require.NoError(t, serve.Process.Signal(syscall.SIGTERM))
	m.daemonEnds(func() { m.AwaitCommit(m.Signal.Emit(signalsim.Text(SenderA, "last"))) })
	require.NoError(t, serve.Wait())
	assert.ErrorIs(t, syscall.Kill(second, 0), syscall.ESRCH)
}

func TestServeStartsNoDaemonThatIsSomebodyElsesToRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		env     Settings
		answers bool
	}{
		"one answers":   {Settings{"SIGNAL_START_DAEMON": "true"}, true},
		"by default":    {nil, false},
		"under systemd": {Settings{"SIGNAL_START_DAEMON": "true", "NOTIFY_SOCKET": "./no-socket"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			if c.answers {
				require.NoError(t, m.Signal.Restart())
			}
			serve := m.start(c.env, "", "serve")
			m.awaitOutput(serve, "no event stream|receiving from")
			require.NoError(t, m.Signal.Restart())
			m.AwaitCommit(m.Signal.Emit(signalsim.Text(SenderA, "hello")))

			require.NoError(t, serve.Process.Signal(syscall.SIGTERM))

			require.NoError(t, serve.Wait())
			assert.Empty(t, m.ReadFile(filepath.Join(m.Home, "daemon")))
		})
	}
}

func TestADaemonThatCannotBeStartedStopsTheStart(t *testing.T) {
	m := newMachine(t)

	got := m.Run(Settings{"SIGNAL_START_DAEMON": "true"}, "serve")

	assert.Equal(t, 1, got.ExitCode)
	assert.Contains(t, got.Stderr, "SIGNAL_START_DAEMON: no daemon answers, and signal-cli is not on PATH")
}
