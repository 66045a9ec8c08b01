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
	const awkward = "say \"hi\" \\ it's <é> \t\x01\x7f 🙂,\nsecond"
	for _, host := range []string{"connectome", "mcpl-plugin", "claude-code", "claude-desktop", "codex"} {
		t.Run(host, func(t *testing.T) {
			w := newWorld(t)
			got := w.run(settings{
				"SIGNAL_DM_USERS": senderA.Number, "SIGNAL_WAKE_WORDS": awkward, "SIGNAL_STATE_DIR": "my state", "SIGNAL_SEND_DIRS": "~/a; b",
				"SIGNAL_CONSUMER": " ", "SIGNAL_DEBUG_LOG": "off", "SIGNAL_HTTP_TOKEN": fixedToken, "SIGNAL_HTTP_TOKN": fixedToken,
			}, "init", host)
			require.Zero(t, got.exitCode, got.stderr)
			assert.NotContains(t, got.stdout+got.stderr, fixedToken)
			assert.Empty(t, w.signal.Calls())
			assert.Empty(t, w.filesIn(w.home))

			launch := launchIn(t, host, got.stdout)
			home, err := filepath.EvalSymlinks(w.home)
			require.NoError(t, err)
			require.Equal(t, map[string]string{
				"SIGNAL_DAEMON_URL": w.signal.URL(), "SIGNAL_ATTACH_DIR": w.attachDir, "SIGNAL_DM_USERS": senderA.Number,
				"SIGNAL_WAKE_WORDS": awkward, "SIGNAL_DEBUG_LOG": "off", "SIGNAL_STATE_DIR": filepath.Join(home, "my state"),
				"SIGNAL_SEND_DIRS": filepath.Join(w.home, "a") + "," + filepath.Join(home, "b"),
			}, launch.Env)

			cmd := exec.CommandContext(w.ctx, launch.Command, launch.Args...)
			cmd.Dir = w.temp
			for name, value := range launch.Env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			b := w.startCommand(cmd, nil, func(conn hostsim.Conn) hostsim.Conn { return conn })
			w.signal.Emit(signalsim.Text(senderB, "not listed"))
			assert.Empty(t, b.settle())
			assert.FileExists(t, filepath.Join(w.home, "my state", "log.db"))
		})
	}
}

func TestInitAgreesWithTheManual(t *testing.T) {
	w := newWorld(t)
	manual := w.readFile("../docs/hosts.md")
	env := settings{
		"SIGNAL_ACCOUNT": "+12025550100", "SIGNAL_DM_USERS": "+12025550111", "SIGNAL_SEND_POLICY": "allowlist",
		"SIGNAL_STATE_DIR": unset, "SIGNAL_ATTACH_DIR": unset,
	}
	for host, heading := range map[string]string{
		"connectome": "Connectome", "mcpl-plugin": "The MCPL plugin", "claude-code": "Claude Desktop", "claude-desktop": "Claude Desktop", "codex": "Codex",
	} {
		_, section, _ := strings.Cut(manual, "\n## "+heading)
		_, example, _ := strings.Cut(strings.Split(section, "```")[1], "\n")
		cmd := w.command(env, "init", host)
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
	w := newWorld(t)

	got := w.run(settings{"SIGNAL_STATE_DIR": unset, "XDG_STATE_HOME": w.temp}, "init", "codex")

	assert.Equal(t, filepath.Join(w.temp, "signal-mcpl"), launchIn(t, "codex", got.stdout).Env["SIGNAL_STATE_DIR"])
	assert.Contains(t, got.stderr, "config.toml")
	assert.Contains(t, got.stderr, "SIGNAL_DM_USERS is not set")
}

func TestInitTakesNamesAsTypedAndRefusesTheRest(t *testing.T) {
	w := newWorld(t)

	assert.Equal(t, w.operate("init", "claude-desktop"), w.operate("init", "Claude", "Desktop"))
	for _, args := range [][]string{{"init"}, {"init", "claude"}} {
		got := w.run(nil, args...)
		assert.Equal(t, 2, got.exitCode)
		assert.Contains(t, got.stderr, "claude-code, claude-desktop")
	}
	unreadable := w.run(settings{"SIGNAL_DM_USERS": "Ada"}, "init", "codex")
	assert.Equal(t, 1, unreadable.exitCode)
	assert.Empty(t, unreadable.stdout)
}
