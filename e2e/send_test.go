package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func TestToolsAreDescribed(t *testing.T) {
	b := NewWorld(t).Start(Setup{})

	tools, err := b.ListTools(b.Ctx)

	require.NoError(t, err)
	assert.Subset(t, Each(tools, func(tool hostsim.Tool) string { return tool.Name }), []string{"signal_send", "signal_react"})
	for _, tool := range tools {
		assert.NotEmpty(t, tool.Description, tool.Name)
		assert.Equal(t, "object", tool.InputSchema.Type, tool.Name)
	}
}
