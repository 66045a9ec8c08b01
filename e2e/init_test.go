package e2e

import (
	"cmp"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

type serverEntry struct {
	Command   string
	Args      []string
	Env       map[string]string
	Transport *serverEntry
}

// launchIn finds the bridge's command in any host's configuration.
func launchIn(t *testing.T, host, text string) *serverEntry {
	t.Helper()
	var file struct {
		MCPServers map[string]*serverEntry `toml:"mcp_servers"`
		Servers    map[string]*serverEntry
	}
	if host == "codex" {
		require.NoError(t, toml.Unmarshal([]byte(text), &file), text)
	} else {
		require.NoError(t, json.Unmarshal([]byte(text), &file), text)
	}
	entry := cmp.Or(file.MCPServers["signal"], file.Servers["signal"])
	require.NotNil(t, entry, text)
	return cmp.Or(entry.Transport, entry)
}

func TestInitPrintsWhatStartsABridge(t *testing.T) {
	t.Parallel()
	const awkward = "say \"hi\" \\ it's <é> \t\x01\x7f 🙂,\nsecond"
	for _, host := range []string{"connectome", "mcpl-plugin", "claude-code", "claude-desktop", "codex"} {
		t.Run(host, func(t *testing.T) {
			w := NewWorld(t)
			got := w.Run(Settings{
				"SIGNAL_DM_USERS": SenderA.Number, "SIGNAL_WAKE_WORDS": awkward, "SIGNAL_STATE_DIR": "my state", "SIGNAL_SEND_DIRS": "~/a; b",
				"SIGNAL_CONSUMER": " ", "SIGNAL_DEBUG_LOG": "off", "SIGNAL_HTTP_TOKEN": FixedToken, "SIGNAL_HTTP_TOKN": FixedToken,
			}, "init", host)
			require.Zero(t, got.ExitCode, got.Stderr)
			assert.NotContains(t, got.Stdout+got.Stderr, FixedToken)
			assert.Empty(t, w.Signal.Calls())
			assert.Empty(t, w.FilesIn(w.Home))

			launch := launchIn(t, host, got.Stdout)
			home, err := filepath.EvalSymlinks(w.Home)
			require.NoError(t, err)
			require.Equal(t, map[string]string{
				"SIGNAL_DAEMON_URL": w.Signal.URL(), "SIGNAL_ATTACH_DIR": w.AttachDir, "SIGNAL_DM_USERS": SenderA.Number,
				"SIGNAL_WAKE_WORDS": awkward, "SIGNAL_DEBUG_LOG": "off", "SIGNAL_STATE_DIR": filepath.Join(home, "my state"),
				"SIGNAL_SEND_DIRS": filepath.Join(w.Home, "a") + "," + filepath.Join(home, "b"),
			}, launch.Env)

			cmd := exec.CommandContext(w.Ctx, launch.Command, launch.Args...)
			cmd.Dir = w.Temp
			for name, value := range launch.Env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			b := w.StartCommand(cmd, nil, func(conn hostsim.Conn) hostsim.Conn { return conn })
			w.Signal.Emit(signalsim.Text(SenderB, "not listed"))
			assert.Empty(t, b.OfferedSoFar())
			assert.FileExists(t, filepath.Join(w.Home, "my state", "log.db"))
		})
	}
}

func TestInitAgreesWithTheManual(t *testing.T) {
	w := NewWorld(t)
	manual := w.ReadFile("../docs/hosts.md")
	env := Settings{
		"SIGNAL_ACCOUNT": "+12025550100", "SIGNAL_DM_USERS": "+12025550111", "SIGNAL_SEND_POLICY": "allowlist",
		"SIGNAL_STATE_DIR": Unset, "SIGNAL_ATTACH_DIR": Unset,
	}
	for host, heading := range map[string]string{
		"connectome": "Connectome", "mcpl-plugin": "The MCPL plugin", "claude-code": "Claude Desktop", "claude-desktop": "Claude Desktop", "codex": "Codex",
	} {
		_, section, _ := strings.Cut(manual, "\n## "+heading)
		_, example, _ := strings.Cut(strings.Split(section, "```")[1], "\n")
		cmd := w.Command(env, "init", host)
		cmd.Env = append(cmd.Env, "SIGNAL_DAEMON_URL=") // as in the manual; init calls nobody
		printed, err := cmd.Output()
		require.NoError(t, err)

		want, got := launchIn(t, host, example), launchIn(t, host, string(printed))
		example = strings.Replace(example, want.Command, got.Command, 1)
		assert.Equal(t, launchIn(t, host, example), got, host)
		if host != "codex" {
			assert.JSONEq(t, example, string(printed), host)
		}
	}
}

func TestInitPinsAStateFolderThatAHostWouldNotFind(t *testing.T) {
	w := NewWorld(t)

	got := w.Run(Settings{"SIGNAL_STATE_DIR": Unset, "XDG_STATE_HOME": w.Temp}, "init", "codex")

	assert.Equal(t, filepath.Join(w.Temp, "signal-mcpl"), launchIn(t, "codex", got.Stdout).Env["SIGNAL_STATE_DIR"])
	assert.Contains(t, got.Stderr, "config.toml")
	assert.Contains(t, got.Stderr, "SIGNAL_DM_USERS is not set")
}

func TestInitTakesNamesAsTypedAndRefusesTheRest(t *testing.T) {
	w := NewWorld(t)

	assert.Equal(t, mustRun(w, "init", "claude-desktop"), mustRun(w, "init", "Claude", "Desktop"))
	for _, args := range [][]string{{"init"}, {"init", "claude"}} {
		got := w.Run(nil, args...)
		assert.Equal(t, 2, got.ExitCode)
		assert.Contains(t, got.Stderr, "claude-code, claude-desktop")
	}
	unreadable := w.Run(Settings{"SIGNAL_DM_USERS": "Ada"}, "init", "codex")
	assert.Equal(t, 1, unreadable.ExitCode)
	assert.Empty(t, unreadable.Stdout)
}
