package demo_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/operator/demo"
)

// The end-to-end tests run the demo with a bridge that works.
func TestBrokenBridgeFailsTheDemo(t *testing.T) {
	// The test binary exits at once, complaining of the flag --stdio.
	notABridge, err := os.Executable()
	require.NoError(t, err)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var out strings.Builder

	err = demo.Run(t.Context(), notABridge, &out)

	require.ErrorContains(t, err, "connecting to the bridge")
	assert.ErrorContains(t, err, "-stdio")
	assert.NotContains(t, out.String(), "worked")
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}
