package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func TestNotificationCanOnlyNarrowAGrant(t *testing.T) {
	b := NewWorld(t).Start(Setup{})

	require.NoError(t, b.NotifyGrant(hostsim.Grant{Disabled: []string{"signal.messaging"}}))
	require.NoError(t, b.NotifyGrant(b.GrantOf(hostsim.AgentFramework.Capabilities)))

	_, err := b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: DM(SenderA), Content: hostsim.Text("hello")})
	RequireCode(t, hostsim.CodeSetDisabled, err)
}
