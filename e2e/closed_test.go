package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// closedGroup has Group One heard once, then closes its channel.
func (b *bridge) closedGroup() string {
	b.t.Helper()
	channel := b.hear(signalsim.GroupText(senderB, groupOne, "while open")).ChannelID
	require.NoError(b.t, b.CloseChannel(b.ctx, channel))
	return channel
}

// summons is a message in Group One that mentions the account.
func summons(text string) signalsim.Message {
	m := signalsim.GroupText(senderA, groupOne, "\uFFFC "+text)
	m.Mentions = []signalsim.Mention{{Person: account, Length: 1}}
	return m
}

func TestMentionInAClosedChannelIsPushedWithWhatWasMissed(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.closedGroup()
	one := b.signal.Emit(signalsim.GroupText(senderB, groupOne, "one"))
	b.signal.Emit(signalsim.GroupText(senderC, groupOne, "zwölf"))
	b.signal.Emit(signalsim.Message{From: senderC, Group: groupOne.ID, Reaction: &signalsim.Reaction{Emoji: "👍", Author: senderB, Timestamp: one}})

	mention := b.signal.Emit(summons("are you there?"))

	pushed := b.await(mention)
	require.NotNil(t, pushed.Push)
	assert.Equal(t, "signal.invitations", pushed.Push.FeatureSet)
	assert.Equal(t, hostsim.Origin{
		Source: "signal", ChannelID: channel, ChannelName: groupOne.Name, MessageID: id(mention),
		AuthorID: senderA.UUID, AuthorName: senderA.Name, MissedMessages: 2, MissedCharacters: 8,
	}, pushed.Push.Origin)
	assert.Subset(t, pushed.Tags, []string{"chat:mention", "chat:addressed"})
	assert.Contains(t, pushed.Text(), "are you there?")
	assert.Len(t, b.Offered(), 2)
	b.awaitReceipt(mention)

	b.signal.Emit(signalsim.GroupText(senderB, groupOne, "four"))
	again := b.hear(summons("hello?")).Push.Origin
	assert.Equal(t, [2]int{1, 4}, [2]int{again.MissedMessages, again.MissedCharacters})

	assert.True(t, b.publish(again.ChannelID, "here").Delivered)
	assert.Equal(t, groupOne.ID, b.onlySent(signalsim.KindMessage).Group)
}

func TestClosedDirectChatIsPushedToEveryHost(t *testing.T) {
	for name, host := range mcplHosts {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{host: host})
			channel := b.hear(signalsim.Text(senderA, "while open")).ChannelID
			require.NoError(t, b.CloseChannel(b.ctx, channel))

			pushed := b.hear(signalsim.Text(senderA, "while closed"))

			require.NotNil(t, pushed.Push)
			assert.Equal(t, channel, pushed.Push.Origin.ChannelID)
			assert.True(t, pushed.Push.Origin.IsDM)
			assert.Empty(t, pushed.Push.Origin.ChannelName)
			assert.Equal(t, host.Coalesces, pushed.Coalesce != nil)
		})
	}
}

func TestWithoutPushEventsAMentionComesAsIncoming(t *testing.T) {
	host := hostsim.AgentFramework.Without("pushEvents")
	b := newWorld(t).start(setup{host: &host})
	b.closedGroup()
	b.signal.Emit(signalsim.GroupText(senderB, groupOne, "withheld"))

	first := b.hear(summons("first"))

	assert.Nil(t, first.Push)
	assert.Contains(t, first.Text(), "first")

	b.regrant(hostsim.AgentFramework)
	second := b.hear(summons("second"))
	require.NotNil(t, second.Push)
	assert.Zero(t, second.Push.Origin.MissedMessages, "the count runs from what the host last heard")
}

func TestPushThatTheHostDeniesComesAsIncoming(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.closedGroup()
	b.SetScript(hostsim.InTurn(hostsim.Fail(hostsim.CodeCapabilityDenied, "no pushes")))

	mention := b.hear(summons("hello"))

	assert.Nil(t, mention.Push)
	assert.Len(t, b.Offered(), 3)
}

func TestPushedMessageCanBeEditedAndTakenBack(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.closedGroup()
	mention := b.signal.Emit(summons("tpyo"))
	key := b.await(mention).Coalesce.Key
	edit := summons("typo")
	edit.EditOf = mention

	edited := b.hear(edit)
	deleted := b.hear(signalsim.Message{From: senderA, Group: groupOne.ID, Delete: mention})

	assert.Equal(t, &hostsim.Coalesce{Key: key, ChannelID: channel}, edited.Coalesce)
	assert.Equal(t, &hostsim.Coalesce{Key: key, ChannelID: channel, Retract: true}, deleted.Coalesce)
	assert.NotNil(t, edited.Push)
	assert.NotNil(t, deleted.Push)
}

func TestChannelIsOpenUntilTheHostClosesIt(t *testing.T) {
	b := newWorld(t).start(setup{host: &hostsim.Harness}) // it opens nothing

	ambient := b.hear(signalsim.GroupText(senderB, groupOne, "hello"))
	require.False(t, b.IsOpen(ambient.ChannelID))
	require.NoError(t, b.CloseChannel(b.ctx, ambient.ChannelID))
	elsewhere := b.hear(signalsim.GroupText(senderA, groupTwo, "hello"))
	b.backscroll(ambient.ChannelID, hostsim.History{})
	reopened := b.hear(summons("hello"))

	assert.Nil(t, ambient.Push)
	assert.Nil(t, elsewhere.Push)
	assert.Nil(t, reopened.Push)
}
