package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestNoteToSelfIsADirectChatWhoseRepliesNotifyThePhone(t *testing.T) {
	b := NewWorld(t).StartLinked()

	got := b.Hear(signalsim.Message{From: WithHiddenNumber(Account), Text: "remind me"})
	require.True(t, b.MustPublish(got.ChannelID, "I will").Delivered)

	assert.Equal(t, DM(Account), got.ChannelID)
	assert.ElementsMatch(t, []string{"chat:dm", "chat:addressed", "chat:from-human", "chat:private"}, got.Tags)
	reply := b.OnlySent(signalsim.KindMessage)
	assert.Equal(t, Account.UUID, reply.To.UUID)
	assert.False(t, reply.SyncOnly)
}
