package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestDirectMessageArrivesInItsOwnChannel(t *testing.T) {
	b := NewWorld(t).Start(Setup{})

	sent := time.Now().UnixMilli()
	got := b.Hear(signalsim.Message{From: SenderA, Text: "Hello there", Timestamp: sent})

	assert.Equal(t, DM(SenderA), got.ChannelID)
	assert.Equal(t, ID(sent), got.MessageID)
	assert.Equal(t, hostsim.Author{ID: SenderA.UUID, Name: "Sender A"}, got.Author)
	assert.Equal(t, "Sender A: Hello there\n[id "+ID(sent)+"]", got.Text())
	assert.ElementsMatch(t, []string{"chat:dm", "chat:addressed", "chat:from-human", "chat:private"}, got.Tags)
	when, err := time.Parse(time.RFC3339, got.Timestamp)
	require.NoError(t, err)
	assert.Equal(t, sent, when.UnixMilli())

	channel := b.AwaitChannel(DM(SenderA))
	assert.Equal(t, "dm", channel.Type)
	assert.Equal(t, "Signal DM: Sender A", channel.Label)
	assert.Equal(t, "bidirectional", channel.Direction)
	assert.True(t, channel.InitiallyOpen)
	assert.NotEmpty(t, channel.Address)
	assert.Equal(t, hostsim.ChannelMetadata{ChannelType: "dm", RecipientID: SenderA.UUID, RecipientName: "Sender A"}, channel.Metadata)
}
