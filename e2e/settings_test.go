package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func TestUnreadableSettingStopsTheStart(t *testing.T) {
	for _, tc := range []struct{ variable, value, culprit string }{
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
			w := newWorld(t)

			got := w.run(settings{tc.variable: tc.value}, "--stdio")

			assert.NotZero(t, got.exitCode)
			assert.Empty(t, got.stdout)
			assert.Contains(t, got.stderr, tc.variable)
			assert.Contains(t, got.stderr, tc.culprit)
			assert.Equal(t, 1, strings.Count(got.stderr, "\n"), got.stderr)
			assert.Empty(t, w.signal.Streams())
		})
	}
}

func TestMistakenSettingsAreWarnedOf(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{env: settings{
		"SIGNAL_WAKE_WORD": "confidential", "SIGNAL_COLOUR": "confidential", "SIGNAL_CLI_OPTS": "confidential",
		"SIGNAL_SEND_DIRS":  w.home + "," + w.home + string(os.PathListSeparator) + w.temp,
		"SIGNAL_DAEMON_URL": w.signal.URL() + "/api/v1/rpc",
	}})

	b.awaitLog("did you mean SIGNAL_WAKE_WORDS?")
	b.awaitLog("SIGNAL_COLOUR")
	b.awaitLog("put a comma between two folders")
	assert.Equal(t, 1, strings.Count(b.stderr.String(), "SIGNAL_SEND_DIRS"))
	assert.NotRegexp(t, "confidential|SIGNAL_CLI", b.stderr.String())
}

func TestUnusableStateFolderNamesItsVariable(t *testing.T) {
	w := newWorld(t)

	got := w.run(settings{"SIGNAL_STATE_DIR": w.writeFile("a file", "")}, "--stdio")

	assert.NotZero(t, got.exitCode)
	assert.Contains(t, got.stderr, "SIGNAL_STATE_DIR: ")
}

func TestDebugLogIsPrivateJSONWithoutBodies(t *testing.T) {
	w := newWorld(t)
	path := filepath.Join(w.home, "debug.jsonl")
	b := w.start(setup{env: settings{"SIGNAL_DEBUG_LOG": path, "SIGNAL_DM_USERS": senderA.UUID}})

	w.signal.Emit(signalsim.Text(senderB, "confidential from a stranger"))
	w.signal.EmitJSON([]byte(`{"envelope":{"dataMessage":{"message":"confidential and cut off`))
	b.hear(signalsim.Text(senderA, "confidential question"))
	b.send(senderA.UUID, "confidential answer")
	b.stop()
	firstRun := w.readFile(path)
	w.start(b.setup).stop()

	log := w.readFile(path)
	require.NotEmpty(t, firstRun)
	assert.True(t, strings.HasPrefix(log, firstRun), "the second run appends")
	for line := range strings.Lines(log) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
	assert.NotContains(t, log+b.stderr.String(), "confidential")
	assertMode(t, 0o600, path)
}

func assertMode(t *testing.T, want os.FileMode, path string) {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		assert.Equal(t, want, info.Mode().Perm(), path)
	}
}
