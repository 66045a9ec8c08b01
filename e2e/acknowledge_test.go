package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestDeclinedInvitationGetsAReaction(t *testing.T) {
	t.Parallel()
	for value, emoji := range map[string]string{"": "👀", "🙏🏽": "🙏🏽", "👍\n": "👍"} {
		t.Run(emoji, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})
			channel := b.ClosedGroup()
			mention := b.Hear(GroupMention("hello"))

			answer := b.MustAcknowledge(channel, mention.MessageID, value)

			assert.Equal(t, hostsim.Acknowledged{Acknowledged: true, Representation: emoji}, answer)
			sent := b.OnlySent(signalsim.KindReaction)
			assert.Equal(t, []string{GroupOne.ID, SenderA.UUID, mention.MessageID, emoji},
				[]string{sent.Group, sent.TargetAuthor.UUID, ID(sent.Target), sent.Emoji})
			assert.NotNil(t, b.Hear(GroupMention("again")).Push, "the channel stays closed")
		})
	}
}
