package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestUnreadableSettingStopsTheStart(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ variable, value, wantInError string }{
		{"SIGNAL_DM_USERS", "+12025550101, 2025550102", "2025550102"},
		{"SIGNAL_DM_USERS", "Sender A", "Sender A"},
		{"SIGNAL_DM_USERS", ",,", ",,"},
		{"SIGNAL_OPEN_GROUPS", "Group One", "Group One"},
		{"SIGNAL_GROUP_WHITELIST", ",", ","},
		{"SIGNAL_ACCOUNT", "2025550100", "2025550100"},
		{"SIGNAL_SELF_UUID", "5e1f0000", "5e1f0000"},
		{"SIGNAL_ATTACH_MAX_BYTES", "plenty", "plenty"},
		{"SIGNAL_ATTACH_MAX_BYTES", "-1", "-1"},
		{"SIGNAL_PERSIST", "maybe", "maybe"},
		{"SIGNAL_READ_RECEIPTS", "sometimes", "sometimes"},
	} {
		t.Run(tc.variable+" "+tc.value, func(t *testing.T) {
			w := NewWorld(t)

			got := w.Run(Settings{tc.variable: tc.value}, "--stdio")

			assert.NotZero(t, got.ExitCode)
			assert.Empty(t, got.Stdout)
			assert.Contains(t, got.Stderr, tc.variable)
			assert.Contains(t, got.Stderr, tc.wantInError)
			assert.Equal(t, 1, strings.Count(got.Stderr, "\n"), got.Stderr)
			assert.Empty(t, w.Signal.Streams())
		})
	}
}

func TestMistakenSettingsAreWarnedOf(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{Env: Settings{
		"SIGNAL_WAKE_WORD": "confidential", "SIGNAL_COLOUR": "confidential", "SIGNAL_CLI_OPTS": "confidential",
		"SIGNAL_SEND_DIRS":  w.Home + "," + w.Home + string(os.PathListSeparator) + w.Temp,
		"SIGNAL_DAEMON_URL": w.Signal.URL() + "/api/v1/rpc",
	}})

	b.AwaitLog("did you mean SIGNAL_WAKE_WORDS?")
	b.AwaitLog("SIGNAL_COLOUR")
	b.AwaitLog("put a comma between two folders")
	assert.Equal(t, 1, strings.Count(b.Stderr.String(), "SIGNAL_SEND_DIRS"))
	assert.NotRegexp(t, "confidential|SIGNAL_CLI", b.Stderr.String())
}

func TestUnusableStateFolderNamesItsVariable(t *testing.T) {
	w := NewWorld(t)

	got := w.Run(Settings{"SIGNAL_STATE_DIR": w.WriteFile("a file", "")}, "--stdio")

	assert.NotZero(t, got.ExitCode)
	assert.Contains(t, got.Stderr, "SIGNAL_STATE_DIR: ")
}

func TestDebugLogIsPrivateJSONWithoutBodies(t *testing.T) {
	w := NewWorld(t)
	path := filepath.Join(w.Home, "debug.jsonl")
	b := w.Start(Setup{Env: Settings{"SIGNAL_DEBUG_LOG": path, "SIGNAL_DM_USERS": SenderA.UUID}})

	w.Signal.Emit(signalsim.Text(SenderB, "confidential from a stranger"))
	w.Signal.EmitJSON([]byte(`{"envelope":{"dataMessage":{"message":"confidential and cut off`))
	b.Hear(signalsim.Text(SenderA, "confidential question"))
	b.Send(SenderA.UUID, "confidential answer")
	b.Stop()
	firstRun := w.ReadFile(path)
	w.Start(b.Setup).Stop()

	log := w.ReadFile(path)
	require.NotEmpty(t, firstRun)
	assert.True(t, strings.HasPrefix(log, firstRun), "the second run appends")
	for line := range strings.Lines(log) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
	assert.NotContains(t, log+b.Stderr.String(), "confidential")
	AssertMode(t, 0o600, path)
}
