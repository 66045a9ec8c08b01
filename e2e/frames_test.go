package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func TestRequestsBeforeTheHandshakeAreRefused(t *testing.T) {
	b := NewWorld(t).Launch(Setup{})

	_, err := b.CallTool(b.Ctx, "signal_send", SendArgs{Recipient: SenderA.UUID, Message: "too early"})
	require.ErrorAs(t, err, new(*hostsim.Error))
	_, err = b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: DM(SenderA), Content: hostsim.Text("too early")})
	require.ErrorAs(t, err, new(*hostsim.Error))

	require.NoError(t, b.Handshake(b.Ctx))
	b.Send(SenderA.UUID, "in time")
	assert.Equal(t, []string{"in time"}, b.SentTexts())
}
