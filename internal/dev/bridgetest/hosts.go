package bridgetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

var ClaudeChannel = Settings{"SIGNAL_CLAUDE_CHANNEL": "true"}

func NewStdioWorld(t *testing.T) *World {
	t.Helper()
	if *OverWebSocket {
		t.Skip("Claude Code's channel is on stdio only")
	}
	return NewWorld(t)
}

// ClosedGroup has Group One heard once, then closes its channel.
func (b *Bridge) ClosedGroup() string {
	b.T.Helper()
	channel := b.Hear(signalsim.GroupText(SenderB, GroupOne, "while open")).ChannelID
	require.NoError(b.T, b.CloseChannel(b.Ctx, channel))
	return channel
}

// GroupMention is a message in Group One that mentions the account.
func GroupMention(text string) signalsim.Message { return MentionOf(SenderA, Account, " "+text) }

const FrameLimit = 32 << 20

// PaddedPing returns a request of exactly the given size.
func PaddedPing(size int) []byte {
	const start, end = `{"jsonrpc":"2.0","id":"padded","method":"ping"`, "}"
	return []byte(start + strings.Repeat(" ", size-len(start)-len(end)) + end)
}

var MCPLHosts = map[string]*hostsim.Profile{
	"agent-framework":     &hostsim.AgentFramework,
	"plugin":              &hostsim.Plugin,
	"old agent-framework": &hostsim.OldAgentFramework,
	"harness":             &hostsim.Harness,
}

func RequireCode(t *testing.T, code int, err error) {
	t.Helper()
	var answer *hostsim.Error
	require.ErrorAs(t, err, &answer)
	require.NotNil(t, answer)
	require.Equal(t, code, answer.Code, answer.Message)
}

// OverHTTP runs a test for a revision with sessions, and for one without.
func OverHTTP(t *testing.T, test func(t *testing.T, w *World, revision string)) {
	for _, revision := range []string{WithSessions, WithoutSessions} {
		t.Run(revision, func(t *testing.T) { test(t, NewWorld(t), revision) })
	}
}

const WaitRequest = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"signal_wait","arguments":{"timeoutSeconds":4},"_meta":{"progressToken":1}}}`
