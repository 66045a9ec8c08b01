package server_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// regrant replaces the grant with a profile's.
func regrant(b *Bridge, host hostsim.Profile) {
	b.T.Helper()
	_, err := b.Grant(b.Ctx, b.GrantOf(host.Capabilities))
	require.NoError(b.T, err)
}

func awaitToolChanges(b *Bridge, n int) {
	b.T.Helper()
	b.Until("news of the tools", func() bool {
		return len(slices.DeleteFunc(b.Notifications(), func(f hostsim.Frame) bool {
			return f.Method != "notifications/tools/list_changed"
		})) >= n
	})
}

func TestToolsFollowTheGrant(t *testing.T) {
	t.Parallel()
	for name, narrow := range map[string]hostsim.Grant{
		"no tools":           {Capabilities: hostsim.AgentFramework.Without("tools").Capabilities},
		"no publishing":      {Capabilities: hostsim.AgentFramework.Without("channels.publish").Capabilities},
		"messaging disabled": {Capabilities: hostsim.AgentFramework.Capabilities, Disabled: []string{"signal.messaging"}},
		"messaging left out": {Capabilities: hostsim.AgentFramework.Capabilities, Enabled: []string{"signal.typing"}},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})

			b.Begin("featureSets/update", narrow) // the call comes right behind it, before the receipt
			_, err := b.CallTool(b.Ctx, "signal_send", SendArgs{Recipient: SenderA.UUID, Message: "denied"})

			require.ErrorContains(t, err, "not available")
			tools, err := b.ListTools(b.Ctx)
			require.NoError(t, err)
			assert.Empty(t, tools)
			awaitToolChanges(b, 1)

			regrant(b, hostsim.AgentFramework)

			b.Send(SenderA.UUID, "granted")
			awaitToolChanges(b, 2)
			assert.Equal(t, "granted", b.OnlySent(signalsim.KindMessage).Text)
		})
	}
}

func TestNarrowedGrantHoldsMessagesUntilItWidens(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.Hear(signalsim.Text(SenderA, "before"))

		regrant(b, hostsim.AgentFramework.Without("channels.incoming"))
		held := b.Signal.Emit(signalsim.Text(SenderA, "kept for later"))
		b.Eventually("the message to be stored", func() bool { return b.Stored("kept for later") })
		require.NoError(t, b.Request(b.Ctx, "ping", nil, nil))
		assert.Len(t, b.Offered(), 1)

		regrant(b, hostsim.AgentFramework)
		assert.Equal(t, []string{first.MessageID, ID(held)}, MessageIDs(b.OfferedSoFar()))
	})
}

func TestTypingAndAcknowledgingFollowTheGrant(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := StartTyping(t, Setup{})
		message := b.Accepted()[0]

		regrant(b, hostsim.AgentFramework.Without("channels.typing", "channels.acknowledge"))
		require.NoError(t, b.Typing(message.ChannelID, "start"))
		_, err := b.Acknowledge(b.Ctx, hostsim.Acknowledgment{ChannelID: message.ChannelID, MessageID: message.MessageID})
		RequireCode(t, hostsim.CodeCapabilityDenied, err)
		assert.True(t, b.MustPublish(message.ChannelID, "messaging goes on").Delivered)

		regrant(b, hostsim.AgentFramework)
		b.SendTyping(message.ChannelID)
		assert.Len(t, b.Signal.Calls("sendTyping"), 1, "only the one to the other chat")
		assert.True(t, b.MustAcknowledge(message.ChannelID, message.MessageID, "").Acknowledged)
	})
}

func TestContradictoryGrantGrantsNothing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		_, err := b.Grant(b.Ctx, hostsim.Grant{Capabilities: hostsim.AgentFramework.Capabilities, Denied: []string{"tools"}})

		RequireCode(t, hostsim.CodeInvalidParams, err)
		_, err = b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: DM(SenderA), Content: hostsim.Text("hello")})
		RequireCode(t, hostsim.CodeCapabilityDenied, err)
	})
}

func TestToolsAreClassed(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		classes := func(env Settings) map[string][]string {
			tools, err := w.Start(Setup{Env: env, Host: &hostsim.PlainMCP}).ListTools(w.Ctx)
			require.NoError(t, err)
			byName := map[string][]string{}
			for _, tool := range tools {
				assert.Contains(t, tool.Meta.Class, "comms", tool.Name)
				byName[tool.Name] = tool.Meta.Class
			}
			return byName
		}

		usual, withFolder := classes(nil), classes(Settings{"SIGNAL_SEND_DIRS": w.Home})

		assert.Equal(t, []string{"comms"}, usual["signal_send"])
		assert.Equal(t, []string{"comms", "files"}, usual["signal_get_attachment"])
		assert.Equal(t, []string{"comms", "files"}, withFolder["signal_send"])
	})
}

func TestOntologyDeclaresTheTagsThatAreSent(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.Signal.Emit(GroupMention("see https://example.com"))
		b.Signal.Emit(WithFile(signalsim.Attachment{ContentType: "image/png", Data: PNGFile(t, 8, 8)}))
		b.Signal.Emit(signalsim.Message{From: SenderB, Group: GroupOne.ID, Reaction: &signalsim.Reaction{Emoji: "👍", Author: SenderA, Timestamp: first}})

		for _, name := range []string{"signal.messaging", "signal.invitations"} {
			ontology := b.FeatureSets()[name].Ontology
			for _, delivery := range b.AwaitCount(3) {
				assert.Subset(t, ontology.CoreTags, delivery.Tags)
			}
			assert.Equal(t, []hostsim.Treatment{
				{TagsAny: []string{"chat:addressed"}, Behavior: "immediate"},
				{TagsAny: []string{"chat:ambient"}, Behavior: "mute"},
			}, ontology.Treatment)
		}
	})
}

func TestMessagingWorksWithoutOpeningAndClosing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		host := hostsim.Plugin.Without("channels.lifecycle")
		b := NewWorld(t).Start(Setup{Host: &host})

		b.Hear(signalsim.Text(SenderA, "hello"))
		b.Send(SenderA.UUID, "hello")

		regrant(b, host.Without("channels.publish"))
		b.AwaitLog("turns messaging off")
		assert.Contains(t, b.Stderr.String(), "channels.publish")
	})
}

func TestLargePictureComesWithoutCoalescing(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		picture := append(JPEGFile(t, 8, 8), make([]byte, 825_000)...)

		got := b.Hear(WithFile(signalsim.Attachment{ContentType: "image/jpeg", Data: picture}))

		image, _ := SoleImage(t, got.Content)
		assert.Greater(t, len(image.Data), 800_000)
		assert.Nil(t, got.Coalesce)
		assert.Len(t, b.Offered(), 1)
	})
}
