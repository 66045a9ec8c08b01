package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommandLineIsSplitWithoutAShell(t *testing.T) {
	words, err := parseCommandLine(`listen  -m "my model" --say='a b' "" $HOME;x C:\bin`)
	require.NoError(t, err)
	assert.Equal(t, CommandLine{"listen", "-m", "my model", "--say=a b", "", "$HOME;x", `C:\bin`}, words)

	_, err = parseCommandLine(`listen "open`)
	assert.ErrorContains(t, err, "not closed")
}

func TestTranscriptionURLIsTakenInEachUsualForm(t *testing.T) {
	for _, typed := range []string{"https://host", "https://host/v1/", "https://host/v1/audio/transcriptions"} {
		endpoint, err := parseTranscriptionURL(typed)
		require.NoError(t, err)
		assert.Equal(t, "https://host/v1/audio/transcriptions", endpoint)
	}
	_, err := parseTranscriptionURL("user:secret@host")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "secret")
}
