package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestMentionInAClosedChannelIsPushedWithWhatWasMissed(t *testing.T) {
	b := NewWorld(t).Start(Setup{})
	channel := b.ClosedGroup()
	one := b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "one"))
	b.Signal.Emit(signalsim.GroupText(SenderC, GroupOne, "zwölf"))
	b.Signal.Emit(signalsim.Message{From: SenderC, Group: GroupOne.ID, Reaction: &signalsim.Reaction{Emoji: "👍", Author: SenderB, Timestamp: one}})

	mention := b.Signal.Emit(GroupMention("are you there?"))

	pushed := b.Await(mention)
	require.NotNil(t, pushed.Push)
	assert.Equal(t, "signal.invitations", pushed.Push.FeatureSet)
	assert.Equal(t, hostsim.Origin{
		Source: "signal", ChannelID: channel, ChannelName: GroupOne.Name, MessageID: ID(mention),
		AuthorID: SenderA.UUID, AuthorName: SenderA.Name, MissedMessages: 2, MissedCharacters: 8,
	}, pushed.Push.Origin)
	assert.Subset(t, pushed.Tags, []string{"chat:mention", "chat:addressed"})
	assert.Contains(t, pushed.Text(), "are you there?")
	assert.Len(t, b.Offered(), 2)
	b.AwaitReceipt(mention)

	b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "four"))
	again := b.Hear(GroupMention("hello?")).Push.Origin
	assert.Equal(t, [2]int{1, 4}, [2]int{again.MissedMessages, again.MissedCharacters})

	assert.True(t, b.MustPublish(again.ChannelID, "here").Delivered)
	assert.Equal(t, GroupOne.ID, b.OnlySent(signalsim.KindMessage).Group)
}
