package bridgetest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
)

var testFunction = regexp.MustCompile(`(?m)^func (Test\w+)\(`)

// RepeatOverWebSocket runs the tests of some files again, with each host connected
// through serve and /mcpl. It is for the files about what passes between a host and
// the bridge. A topic is a file's name without "_test.go".
func RepeatOverWebSocket(t *testing.T, topics ...string) {
	t.Helper()
	short.Skip(t)
	t.Parallel()
	var tests []string
	for _, topic := range topics {
		source, err := os.ReadFile(topic + "_test.go")
		require.NoError(t, err)
		for _, match := range testFunction.FindAllStringSubmatch(string(source), -1) {
			tests = append(tests, match[1])
		}
	}
	self, err := os.Executable()
	require.NoError(t, err)
	args := []string{"-websocket", "-test.run", "^(" + strings.Join(tests, "|") + ")$"}
	if Binary != "" {
		require.NoError(t, readSources())
		args = append(args, "-binary", Binary)
	}

	output, err := exec.CommandContext(t.Context(), self, args...).CombinedOutput()

	require.NoError(t, err, "to repeat one: go test . -websocket -run <name>\n%s", output)
	assert.NotContains(t, string(output), "no tests to run")
	t.Logf("%d tests", len(tests))
}
