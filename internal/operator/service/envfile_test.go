package service

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
		got, err := parseVariables(content)
		require.NoError(t, err, content)
		assert.Equal(t, want, got, content)
	}
}

func TestLinesThatSystemdWouldSkipOrGarbleAreRefused(t *testing.T) {
	for _, line := range []string{"export A=secret", "A secret", "A: secret", `A="secret`, `A="secret" # note`, "\ufeffA=secret"} {
		_, err := parseVariables("B='two\nlines'\n" + line + "\n")
		require.ErrorContains(t, err, "line 3", line)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestOnlyTheBridgesVariablesAreWrittenAndTheyReadBack(t *testing.T) {
	own := []string{"SIGNAL_A=", "SIGNAL_B= 100% $HOME `id` \"x\" 'y' \\", "SIGNAL_C=one\r\ntwo\\\n=é"}

	got, err := parseVariables(formatVariables(append([]string{"API_KEY=1", "SIGNAL_CLI_OPTS=-Xmx1g"}, own...)))

	require.NoError(t, err)
	assert.Equal(t, own, got)
}
