package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestClosedDirectChatIsPushedToEveryHost(t *testing.T) {
	t.Parallel()
	for name, host := range MCPLHosts {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Host: host})
			channel := b.Hear(signalsim.Text(SenderA, "while open")).ChannelID
			require.NoError(t, b.CloseChannel(b.Ctx, channel))

			pushed := b.Hear(signalsim.Text(SenderA, "while closed"))

			require.NotNil(t, pushed.Push)
			assert.Equal(t, channel, pushed.Push.Origin.ChannelID)
			assert.True(t, pushed.Push.Origin.IsDM)
			assert.Empty(t, pushed.Push.Origin.ChannelName)
			assert.Equal(t, host.Coalesces, pushed.Coalesce != nil)
		})
	}
}

func TestWithoutPushEventsAMentionComesAsIncoming(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		host := hostsim.AgentFramework.Without("pushEvents")
		b := NewWorld(t).Start(Setup{Host: &host})
		b.ClosedGroup()
		b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "skipped"))

		first := b.Hear(GroupMention("first"))

		assert.Nil(t, first.Push)
		assert.Contains(t, first.Text(), "first")

		regrant(b, hostsim.AgentFramework)
		second := b.Hear(GroupMention("second"))
		require.NotNil(t, second.Push)
		assert.Zero(t, second.Push.Origin.MissedMessages, "the count runs from what the host last heard")
	})
}

func TestPushThatTheHostDeniesComesAsIncoming(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.ClosedGroup()
		b.SetScript(hostsim.InTurn(hostsim.Fail(hostsim.CodeCapabilityDenied, "no pushes")))

		mention := b.Hear(GroupMention("hello"))

		assert.Nil(t, mention.Push)
		assert.Len(t, b.Offered(), 3)
	})
}

func TestPushedMessageCanBeEditedAndTakenBack(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.ClosedGroup()
		mention := b.Signal.Emit(GroupMention("tpyo"))
		key := b.Await(mention).Coalesce.Key
		edit := GroupMention("typo")
		edit.EditOf = mention

		edited := b.Hear(edit)
		deleted := b.Hear(signalsim.Message{From: SenderA, Group: GroupOne.ID, Delete: mention})

		assert.Equal(t, &hostsim.Coalesce{Key: key, ChannelID: channel}, edited.Coalesce)
		assert.Equal(t, &hostsim.Coalesce{Key: key, ChannelID: channel, Retract: true}, deleted.Coalesce)
		assert.NotNil(t, edited.Push)
		assert.NotNil(t, deleted.Push)
	})
}

func TestChannelIsOpenUntilTheHostClosesIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Host: &hostsim.Harness}) // it opens nothing

		ambient := b.Hear(signalsim.GroupText(SenderB, GroupOne, "hello"))
		require.False(t, b.IsOpen(ambient.ChannelID))
		require.NoError(t, b.CloseChannel(b.Ctx, ambient.ChannelID))
		elsewhere := b.Hear(signalsim.GroupText(SenderA, GroupTwo, "hello"))
		b.Backscroll(ambient.ChannelID, hostsim.History{})
		reopened := b.Hear(GroupMention("hello"))

		assert.Nil(t, ambient.Push)
		assert.Nil(t, elsewhere.Push)
		assert.Nil(t, reopened.Push)
	})
}
