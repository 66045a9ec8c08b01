package e2e

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
)

const (
	serveUnit  = "signal-mcpl.service"
	daemonUnit = "signal-cli.service"
	bothUnits  = serveUnit + " " + daemonUnit
)

// fakeSystemctl records its calls, and fails the verb in FAIL.
const fakeSystemctl = `#!/bin/sh
echo "$*" >> "$HOME/calls"
echo "systemctl ran $2"
[ "$2" != "$FAIL" ] || exit 3
`

// A serviceUser is a user with an awkward home folder, and nothing on PATH but stand-ins.
type serviceUser struct {
	*World
	bin, envFile string
}

func newServiceUser(t *testing.T) *serviceUser {
	t.Helper()
	w := NewWorld(t)
	w.Home = filepath.Join(w.Home, "100%h $USER")
	l := &serviceUser{w, filepath.Join(w.Home, "bin"), filepath.Join(w.Home, ".config", "signal-mcpl", "env")}
	l.put(filepath.Join(l.bin, "systemctl"), fakeSystemctl, 0o700)
	l.put(filepath.Join(l.bin, "signal-cli"), "#!/bin/sh\n", 0o700)
	return l
}

func (l *serviceUser) put(path, content string, mode fs.FileMode) {
	l.T.Helper()
	require.NoError(l.T, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(l.T, os.WriteFile(path, []byte(content), mode))
}

func (l *serviceUser) service(overrides Settings, args ...string) CommandResult {
	l.T.Helper()
	env := Settings{"PATH": l.bin, "SIGNAL_STATE_DIR": Unset, "SIGNAL_ATTACH_DIR": Unset}
	maps.Copy(env, overrides)
	return l.Run(env, append([]string{"service"}, args...)...)
}

func (l *serviceUser) install(overrides Settings, flags ...string) CommandResult {
	l.T.Helper()
	got := l.service(overrides, append([]string{"install"}, flags...)...)
	require.Zero(l.T, got.ExitCode, got.Stderr)
	return got
}

// calls returns what systemctl has been asked since the last time.
func (l *serviceUser) calls() []string {
	l.T.Helper()
	calls := l.ReadFile(filepath.Join(l.Home, "calls"))
	l.WriteFile("calls", "")
	return strings.Split(strings.TrimSpace(calls), "\n")
}

func (l *serviceUser) unitPath(name string) string {
	return filepath.Join(l.Home, ".config", "systemd", "user", name)
}

func (l *serviceUser) unit(name string) string { return l.ReadFile(l.unitPath(name)) }

// inUnit is a path under the home folder, as a unit has to spell it.
func (l *serviceUser) inUnit(path string) string {
	return strings.ReplaceAll(filepath.Join(l.Home, path), "%", "%%")
}

// verify has systemd check a unit without running it, and returns how it read the unit.
func (l *serviceUser) verify(name string) string {
	l.T.Helper()
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		l.T.Skip("systemd-analyze is not installed, so the units can't be verified")
	}
	analyze := func(level string) string {
		cmd := exec.CommandContext(l.Ctx, "systemd-analyze", "--user", "verify", l.unitPath(name))
		cmd.Env = []string{"HOME=" + l.Home, "XDG_RUNTIME_DIR=" + l.Temp, "SYSTEMD_LOG_LEVEL=" + level}
		output, err := cmd.CombinedOutput()
		require.NoError(l.T, err, "%s", output)
		return string(output)
	}
	// It only warns of a setting that it can't read.
	assert.NotRegexp(l.T, `signal-(mcpl|cli)\.service`, analyze("info"))
	return analyze("debug")
}

func TestInstallNoticesADaemonThatHoldsThePort(t *testing.T) {
	l := newServiceUser(t)
	heard := Settings{"SIGNAL_DM_USERS": SenderA.Number}

	refused := l.service(heard, "install", "--", "signal-cli")
	assert.Equal(t, 1, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "already holds")
	assert.NoFileExists(t, l.envFile)

	assert.Empty(t, l.install(heard, "--serve-only").Stderr)
	assert.Contains(t, l.install(heard).Stderr, "Warning: a daemon already holds")
	assert.Empty(t, l.install(heard).Stderr, "by now it is the unit's")
}

func TestInstallWritesAndStartsBothUnits(t *testing.T) {
	l := newServiceUser(t)
	l.Signal.Stop()

	got := l.install(Settings{"SIGNAL_DM_USERS": SenderA.Number, "SIGNAL_HTTP_TOKEN": FixedToken, "JAVA_HOME": "/opt/java"})

	assert.Equal(t, []string{"--user daemon-reload", "--user enable " + bothUnits, "--user restart " + bothUnits}, l.calls())
	assert.Empty(t, got.Stderr)
	assert.Contains(t, l.ReadFile(l.envFile), "\nSIGNAL_DM_USERS=\""+SenderA.Number+"\"\n")
	assert.Contains(t, l.ReadFile(l.envFile), FixedToken)
	info, err := os.Stat(l.envFile)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
	assert.NotContains(t, l.unit(serveUnit)+l.unit(daemonUnit)+got.Stdout, FixedToken)

	assert.Contains(t, l.unit(serveUnit), "\nType=notify\n")
	assert.Contains(t, l.unit(serveUnit), "\nWatchdogSec=")
	daemon := l.unit(daemonUnit)
	assert.Contains(t, daemon, `ExecStart="`+l.inUnit("bin/signal-cli")+`" --config "`+strings.ReplaceAll(l.inUnit(".local/share/signal-cli"), "$", "$$")+
		`" --scrub-log daemon --http `+strings.TrimPrefix(l.Signal.URL(), "http://")+" --receive-mode=on-connection --no-receive-stdout\n")
	assert.Contains(t, daemon, " JAVA_HOME=/opt/java\n")
	assert.DirExists(t, filepath.Join(l.Home, ".local/share/signal-cli/data"))
	assert.Empty(t, l.Signal.Streams())
}

func TestSystemdReadsTheUnitsAsMeant(t *testing.T) {
	l := newServiceUser(t)
	state := filepath.Join(l.Home, `it's "a\b"`)
	l.install(Settings{"SIGNAL_STATE_DIR": state, "SIGNAL_CONTACTS_FILE": "~/names/contacts.json", "SIGNAL_ATTACH_DIR": "~/cli/attachments/"})

	serve := l.verify(serveUnit)
	for _, line := range []string{
		"Environment: SIGNAL_STATE_DIR=" + state, "EnvironmentFile: " + l.envFile,
		"ReadWritePaths: " + state + " " + filepath.Join(l.Home, "names"),
		"InaccessiblePaths: -" + filepath.Join(l.Home, "cli", "data"),
		"ProtectSystem: strict", "ProtectHome: read-only", "MemoryDenyWriteExecute: yes",
	} {
		assert.Contains(t, serve, line+"\n")
	}
	daemon := l.verify(daemonUnit)
	for _, line := range []string{
		"After: " + serveUnit, "ReadWritePaths: " + filepath.Join(l.Home, "cli") + "\n",
		"ProtectSystem: strict", "PrivateTmp: yes", "MemoryDenyWriteExecute: no",
	} {
		assert.Contains(t, daemon, line)
	}
}

func TestUnitsWithoutNamespacesKeepTheOtherHardening(t *testing.T) {
	l := newServiceUser(t)

	l.install(nil, "--no-namespaces")

	for _, name := range []string{serveUnit, daemonUnit} {
		assert.NotRegexp(t, `(?m)^(Private|Protect|Capability|\w+Paths)`, l.unit(name))
		assert.Contains(t, l.unit(name), "\nSystemCallFilter=@system-service\n")
		l.verify(name)
	}
}

func TestServiceSharesTheStateFolderOfHosts(t *testing.T) {
	t.Parallel()
	for name, stateHome := range map[string]string{"by default": "", "under XDG_STATE_HOME": "elsewhere"} {
		t.Run(name, func(t *testing.T) {
			l := newServiceUser(t)
			shell := Settings{"SIGNAL_STATE_DIR": Unset}
			if stateHome != "" {
				shell["XDG_STATE_HOME"] = filepath.Join(l.Home, stateHome)
			}
			l.install(shell)
			assert.NotContains(t, l.unit(serveUnit), "\nStateDirectory=")
			pinned := regexp.MustCompile(`\nEnvironment="SIGNAL_STATE_DIR=(.*)"\n`).FindStringSubmatch(l.unit(serveUnit))
			require.NotNil(t, pinned)

			l.Serve(Settings{"SIGNAL_STATE_DIR": strings.ReplaceAll(pinned[1], "%%", "%")})
			l.Start(Setup{Env: shell})

			l.Eventually("both to receive into one log", func() bool {
				return strings.Contains(l.Run(shell, "status").Stdout, "2 process(es)")
			})
		})
	}
}

func TestInstallKeepsTheEnvironmentFileAndFollowsIt(t *testing.T) {
	l := newServiceUser(t)
	l.install(nil)
	edited := "SIGNAL_DAEMON_URL=" + l.Signal.URL() + "\r\nSIGNAL_STATE_DIR = ~/moved\r\nSIGNAL_WAKE_WORD=hey\r\n"
	l.put(l.envFile, edited, 0o600)
	require.NoError(t, os.Chmod(l.envFile, 0o644))

	got := l.install(Settings{"SIGNAL_STATE_DIR": l.StateDir})

	assert.Equal(t, edited, l.ReadFile(l.envFile))
	info, err := os.Stat(l.envFile)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
	assert.Contains(t, l.unit(serveUnit), `ReadWritePaths="`+l.inUnit("moved")+"\"\n")
	assert.Contains(t, got.Stderr, "did you mean SIGNAL_WAKE_WORDS?")
	assert.Contains(t, got.Stderr, "everybody who writes")
}

func TestUninstallLeavesTheSettingsAndTheState(t *testing.T) {
	l := newServiceUser(t)
	l.NewToken("kept")
	l.install(Settings{"SIGNAL_STATE_DIR": l.StateDir})
	l.calls()

	got := l.service(nil, "Uninstall")

	require.Zero(t, got.ExitCode, got.Stderr)
	assert.Equal(t, []string{"--user disable --now " + bothUnits, "--user daemon-reload"}, l.calls())
	assert.Empty(t, l.FilesIn(l.unitPath("")))
	assert.FileExists(t, l.envFile)
	assert.Contains(t, l.Run(nil, "token", "list").Stdout, "kept")
	assert.Zero(t, l.service(nil, "uninstall").ExitCode)
}

func TestServeOnlyRemovesTheDaemonsUnit(t *testing.T) {
	l := newServiceUser(t)
	l.install(nil)
	l.calls()

	l.install(nil, "--serve-only")

	assert.Equal(t, []string{"--user disable --now " + daemonUnit, "--user daemon-reload", "--user enable " + serveUnit, "--user restart " + serveUnit}, l.calls())
	assert.NoFileExists(t, l.unitPath(daemonUnit))
}

func TestServiceLeavesAHandwrittenUnitAlone(t *testing.T) {
	l := newServiceUser(t)
	l.put(l.unitPath(daemonUnit), "[Service]\n", 0o644)

	refused := l.service(nil, "install")
	assert.Equal(t, 1, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "--serve-only")
	l.install(nil, "--serve-only")
	assert.Zero(t, l.service(nil, "uninstall").ExitCode)

	assert.Equal(t, "[Service]\n", l.unit(daemonUnit))
	assert.NotContains(t, strings.Join(l.calls(), "\n"), daemonUnit)
}

func TestServiceStatusFailsUnlessEverythingRuns(t *testing.T) {
	l := newServiceUser(t)
	missing := l.service(nil, "status")
	assert.Equal(t, 1, missing.ExitCode)
	assert.Contains(t, missing.Stderr, "service install")
	l.install(nil)
	l.calls()

	running := l.service(nil, "status")

	assert.Equal(t, CommandResult{Stdout: "systemctl ran status\n"}, running)
	assert.Equal(t, []string{"--user status --no-pager --full " + bothUnits}, l.calls())
	assert.Equal(t, 1, l.service(Settings{"FAIL": "status"}, "status").ExitCode)
}

func TestServiceReportsAFailingSystemctl(t *testing.T) {
	l := newServiceUser(t)

	got := l.service(Settings{"FAIL": "restart"}, "install")
	assert.Equal(t, 1, got.ExitCode)
	assert.Contains(t, got.Stderr, "systemctl --user restart")
	assert.NotContains(t, got.Stdout, "Started")

	assert.Equal(t, 1, l.service(Settings{"FAIL": "disable"}, "uninstall").ExitCode)
	assert.FileExists(t, l.unitPath(serveUnit), "a unit that still runs keeps its file")
}

func TestInstallThatCannotWorkChangesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		env              Settings
		envFile, without string
		want             string
	}{
		"no systemd":           {without: "systemctl", want: "needs systemd"},
		"no signal-cli":        {without: "signal-cli", want: "signal-cli is not on PATH"},
		"a bad setting":        {env: Settings{"SIGNAL_DM_USERS": "202 555 0111"}, want: "no country code"},
		"a misspelt allowlist": {env: Settings{"SINGAL_DM_USERS": SenderA.Number}, want: "did you mean SIGNAL_DM_USERS?"},
		"a misspelt tool":      {env: Settings{"SIGNAL_TOOLS": "sned"}, want: "SIGNAL_TOOLS"},
		"one in the file":      {envFile: "SIGNAL_TOOLS=sned", want: "SIGNAL_TOOLS"},
		"a relative path":      {env: Settings{"SIGNAL_STATE_DIR": "state"}, want: "full path"},
		"a line end in a path": {env: Settings{"SIGNAL_STATE_DIR": "~/a\nb"}, want: "can't stand in a unit"},
		"an export":            {envFile: "export SIGNAL_DM_USERS=" + SenderA.Number, want: "line 1"},
		"a byte order mark":    {envFile: "\uFEFFSIGNAL_DM_USERS=" + SenderA.Number, want: "byte order mark"},
		"an exposed daemon":    {envFile: "SIGNAL_DAEMON_URL=http://daemon.invalid:8080", want: "loopback"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newServiceUser(t)
			if c.envFile != "" {
				l.put(l.envFile, c.envFile, 0o600)
			}
			if c.without != "" {
				require.NoError(t, os.Remove(filepath.Join(l.bin, c.without)))
			}
			before := l.FilesIn(l.Home)

			got := l.service(c.env, "install")

			assert.Equal(t, 1, got.ExitCode)
			assert.Contains(t, got.Stderr, c.want)
			assert.Equal(t, before, l.FilesIn(l.Home))
		})
	}
}

func TestInstallRefusesAProgramThatSystemdWouldNotRun(t *testing.T) {
	l := newServiceUser(t)
	quoted := filepath.Join(l.Home, "it's")
	l.put(filepath.Join(quoted, "signal-cli"), "#!/bin/sh\n", 0o700)

	got := l.service(Settings{"PATH": quoted + ":" + l.bin}, "install")

	assert.Equal(t, 1, got.ExitCode)
	assert.Contains(t, got.Stderr, "a quote or a backslash")
	assert.NoFileExists(t, l.envFile)
}

func TestServiceMisuse(t *testing.T) {
	l := newServiceUser(t)

	for _, args := range [][]string{nil, {"start"}, {"install", "now"}, {"status", "--serve-only"}} {
		assert.Equal(t, 2, l.service(nil, args...).ExitCode, args)
	}
}
