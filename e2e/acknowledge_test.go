package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func (b *bridge) acknowledge(channelID, messageID, value string) hostsim.Acknowledged {
	b.t.Helper()
	answer, err := b.Acknowledge(b.ctx, hostsim.Acknowledgment{ChannelID: channelID, MessageID: messageID, Intent: "seen-not-opening", Value: value})
	require.NoError(b.t, err)
	return answer
}

func TestDeclinedInvitationGetsAReaction(t *testing.T) {
	for value, emoji := range map[string]string{"": "👀", "🙏🏽": "🙏🏽", "👍\n": "👍"} {
		t.Run(emoji, func(t *testing.T) {
			b := newWorld(t).start(setup{})
			channel := b.closedGroup()
			mention := b.hear(summons("hello"))

			answer := b.acknowledge(channel, mention.MessageID, value)

			assert.Equal(t, hostsim.Acknowledged{Acknowledged: true, Representation: emoji}, answer)
			sent := b.onlySent(signalsim.KindReaction)
			assert.Equal(t, []string{groupOne.ID, senderA.UUID, mention.MessageID, emoji},
				[]string{sent.Group, sent.TargetAuthor.UUID, id(sent.Target), sent.Emoji})
			assert.NotNil(t, b.hear(summons("again")).Push, "the channel stays closed")
		})
	}
}

func TestAcknowledgmentThatCannotBeShownSaysWhy(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})
	known := b.hear(signalsim.Text(senderA, "hello")).MessageID

	for why, answer := range map[string]hostsim.Acknowledged{
		"no message":   b.acknowledge(dm(senderA), "1790000099000", ""),
		"yesterday":    b.acknowledge(dm(senderA), "yesterday", ""),
		"one emoji":    b.acknowledge(dm(senderA), known, ":eyes:"),
		"no such chat": b.acknowledge(dm(senderB), known, ""),
	} {
		assert.False(t, answer.Acknowledged, why)
		assert.Contains(t, answer.Reason, why)
	}
	assert.Empty(t, b.signal.Calls("sendReaction"))
}
