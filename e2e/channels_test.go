package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestChannelsAreListed(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	assert.Empty(t, b.Listed())

	b.Hear(signalsim.Text(SenderA, "hello"))
	b.Hear(signalsim.GroupText(SenderB, GroupOne, "hello"))

	listed, err := b.ListChannels(b.Ctx)
	require.NoError(t, err)
	assert.ElementsMatch(t, b.Channels(), listed)
	assert.ElementsMatch(t, []string{DM(SenderA), Group(GroupOne)}, b.Listed())
}
