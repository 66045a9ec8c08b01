package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func TestPublishWithABlockThatCannotBeSentSendsNothing(t *testing.T) {
	b := NewWorld(t).Start(Setup{})

	for why, block := range map[string]hostsim.Block{"resource": {Type: "resource"}, "bytes": {Type: "image", MIMEType: "image/png"}} {
		published, err := b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: DM(SenderA), Content: append(hostsim.Text("look"), block)})

		require.NoError(t, err)
		assert.False(t, published.Delivered)
		assert.Contains(t, published.Reason, why)
	}
	assert.Empty(t, b.Signal.Calls("send"))
}
