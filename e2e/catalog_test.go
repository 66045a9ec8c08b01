package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
)

func TestUnknownToolInTheSettingStopsTheStart(t *testing.T) {
	got := NewWorld(t).Run(Settings{"SIGNAL_TOOLS": "send,read_mesages"}, "--stdio")

	assert.Equal(t, 1, got.ExitCode)
	assert.Regexp(t, `SIGNAL_TOOLS: "read_mesages" is not a tool.*signal_read_messages`, got.Stderr)
}
