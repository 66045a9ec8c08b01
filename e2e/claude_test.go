package e2e

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func TestClaudeChannelOffersOnlyRevisionsWithAHandshake(t *testing.T) {
	w := NewStdioWorld(t)
	for channel, want := range map[string]string{"false": "2026-07-28", "true": "2025-11-25"} {
		client := mcp.NewClient(&mcp.Implementation{Name: "claude-code"}, nil)

		session, err := client.Connect(w.Ctx, &mcp.CommandTransport{Command: w.Command(Settings{"SIGNAL_CLAUDE_CHANNEL": channel}, "--stdio")}, nil)

		require.NoError(t, err)
		assert.Equal(t, want, session.InitializeResult().ProtocolVersion)
		assert.NoError(t, session.Close())
	}

	newest := hostsim.PlainMCP
	newest.ProtocolVersion = "2026-07-28"
	server, err := w.Launch(Setup{Env: ClaudeChannel, Host: &newest}).Initialize(w.Ctx)
	require.NoError(t, err)
	assert.Equal(t, "2025-11-25", server.ProtocolVersion)
}
