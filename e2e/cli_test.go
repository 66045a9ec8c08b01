package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestHelpAndVersion(t *testing.T) {
	w := NewWorld(t)

	help := w.Run(nil, "--help")
	assert.Zero(t, help.ExitCode)
	assert.Contains(t, help.Stdout, "--stdio")
	assert.Contains(t, help.Stdout, "demo")

	version := w.Run(nil, "--version")
	assert.Zero(t, version.ExitCode)
	assert.Regexp(t, `^signal-mcpl \S+`, version.Stdout)
}

func TestMisuseShowsTheUsage(t *testing.T) {
	w := NewWorld(t)

	for _, args := range [][]string{nil, {"no-such-command"}, {"--no-such-flag"}} {
		got := w.Run(nil, args...)

		assert.Equal(t, 2, got.ExitCode, args)
		assert.Contains(t, got.Stdout+got.Stderr, "--stdio", args)
	}
	assert.Empty(t, w.Signal.Streams())
}

func TestDemoShowsBothSidesAndTouchesNothing(t *testing.T) {
	w := NewWorld(t)

	got := w.Run(Settings{"SIGNAL_DM_USERS": "not for the demo"}, "demo")

	require.Zero(t, got.ExitCode, got.Stderr)
	for _, shown := range []string{
		"Sender A: Is rehearsal still on tonight?", "chat:addressed",
		"[Choir] Sender B:", "chat:ambient",
		"[Choir] Sender A: @Owner which piece should we start with?", "chat:mention",
		"(quoting Sender A)", "): The madrigal or the canon?]", "chat:reply",
		"[image attached: score.png]", "image/png",
		"Yes, at 7 pm in the small hall.", `bold "7 pm"`,
		"reacted 👍 on your message",
	} {
		assert.Contains(t, got.Stdout, shown)
	}
	assert.Empty(t, got.Stderr)
	assert.Empty(t, w.Signal.Calls(), "the configured daemon is left alone")
	assert.NoDirExists(t, w.StateDir)
	for _, dir := range []string{w.Home, w.Temp} {
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}
