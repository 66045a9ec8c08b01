package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestEveryMCPLHostHearsAndAnswers(t *testing.T) {
	t.Parallel()
	for name, host := range MCPLHosts {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			backlog := w.Signal.Emit(signalsim.Text(SenderA, "sent before the start"))
			// serve keeps a backlog only for a consumer that it knows of at its start.
			b := w.Start(Setup{Host: host, Env: Settings{"SIGNAL_CONSUMER": "agent"}})

			assert.Equal(t, host.Coalesces, b.Await(backlog).Coalesce != nil)
			w.AwaitReceipt(backlog)
			channel := b.Hear(signalsim.GroupText(SenderB, GroupOne, "hello")).ChannelID
			opened, err := b.OpenChannel(w.Ctx, channel, hostsim.History{})
			require.NoError(t, err)
			assert.Equal(t, "Signal group: Group One", opened.Channel.Label)

			assert.True(t, b.MustPublish(channel, "hello yourself").Delivered)
			assert.Equal(t, GroupOne.ID, w.OnlySent(signalsim.KindMessage).Group)
		})
	}
}
