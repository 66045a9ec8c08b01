package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"signal-mcpl/channels"
)

func TestVariablesAreReadAsSystemdReadsThem(t *testing.T) {
	for content, want := range map[string][]string{
		"# A=1\n\n  ; B=2\n":         nil,
		"A=1\r\n B = two words \r\n": {"A=1", "B=two words"},
		"A=\nB=2":                    {"A=", "B=2"},
		`A=it's "so" # $HOME`:        {`A=it's "so" # $HOME`},
		"A=one,\\\ntwo\\\\":          {`A=one,two\`},
		"A='one\\n\nB=2'\n":          {"A=one\\n\nB=2"},
		`A="\"\$\\ \n"`:              {`A="$\ \n`},
	} {
		got, err := ParseVariables(content)
		require.NoError(t, err, content)
		assert.Equal(t, want, got, content)
	}
}

func TestLinesThatSystemdWouldSkipOrGarbleAreRefused(t *testing.T) {
	for _, line := range []string{"export A=secret", "A secret", "A: secret", `A="secret`, `A="secret" # note`, "\ufeffA=secret"} {
		_, err := ParseVariables("B='two\nlines'\n" + line + "\n")
		require.ErrorContains(t, err, "line 3", line)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestOnlyTheBridgesVariablesAreWrittenAndTheyReadBack(t *testing.T) {
	own := []string{"SIGNAL_A=", "SIGNAL_B= 100% $HOME `id` \"x\" 'y' \\", "SIGNAL_C=one\r\ntwo\\\n=é"}

	got, err := ParseVariables(FormatVariables(append([]string{"API_KEY=1", "SIGNAL_CLI_OPTS=-Xmx1g"}, own...)))

	require.NoError(t, err)
	assert.Equal(t, own, got)
}

func environWithFile(t *testing.T, content string, others ...string) []string {
	t.Helper()
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "settings"), []byte(content), 0o600))
	return append(others, "HOME="+home, "SIGNAL_ENV_FILE=~/settings")
}

func TestEnvFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "SIGNAL_DM_USERS=+12025550111\n# a comment\nSIGNAL_WAKE_WORDS = \"zoë\"\nSIGNAL_SPLIT_BYTES='500'"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, content := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), wide} {
		settings, err := Load(environWithFile(t, content))

		require.NoError(t, err)
		assert.Equal(t, []channels.Person{{Number: "+12025550111"}}, settings.DMUsers)
		assert.Equal(t, []string{"zoë"}, settings.WakeWords)
		assert.Equal(t, 500, settings.SplitBytes)
	}
}

func TestEnvironmentWinsOverTheEnvFileUnlessEmpty(t *testing.T) {
	settings, err := Load(environWithFile(t, "SIGNAL_DM_USERS=+12025550111\nSIGNAL_SPLIT_BYTES=500", "SIGNAL_DM_USERS=", "SIGNAL_SPLIT_BYTES=900"))

	require.NoError(t, err)
	assert.Len(t, settings.DMUsers, 1)
	assert.Equal(t, 900, settings.SplitBytes)
}

func TestEnvFileThatCannotBeReadStopsTheStart(t *testing.T) {
	for want, environ := range map[string][]string{
		"SIGNAL_ENV_FILE: open":        {"HOME=/", "SIGNAL_ENV_FILE=" + filepath.Join(t.TempDir(), "missing")},
		"line 2":                       environWithFile(t, "\nSIGNAL_DM_USERS +12025550111"),
		"did you mean SIGNAL_DM_USERS": environWithFile(t, "signal_dm_users=+12025550111"),
	} {
		_, err := Load(environ)
		assert.ErrorContains(t, err, want)
	}
}

func TestLenientLoadNamesEachFaultOfTheEnvFile(t *testing.T) {
	_, faults, _ := LoadLenient(environWithFile(t, "SIGNAL_PERSIST=maybe\nSIGNAL_SPLIT_BYTES=1"))

	assert.Len(t, faults, 2)
}
