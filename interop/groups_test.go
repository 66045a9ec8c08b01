package interop

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAGroupThatTheAgentCreatesReachesItsMembers(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		agent := w.startAgent(nil)
		var created struct{ ChannelID string }
		result := agent.call("signal_group", arguments{"action": "create", "name": "Altos", "members": []string{w.a.UUID, w.b.Number}})
		require.NoError(t, result.Decode(&created))

		want := message{
			Timestamp: agent.act("signal_send", arguments{"recipient": created.ChannelID, "message": "Welcome"}),
			Group:     strings.TrimPrefix(created.ChannelID, groupChannel("")), Text: "Welcome",
		}
		w.requireShown(w.a, want)
		w.requireShown(w.b, want)
	})
}
