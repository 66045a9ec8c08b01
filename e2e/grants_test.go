package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// regrant replaces the grant with a profile's.
func (b *bridge) regrant(host hostsim.Profile) {
	b.t.Helper()
	_, err := b.Grant(b.ctx, b.GrantOf(host.Capabilities))
	require.NoError(b.t, err)
}

func (b *bridge) awaitToolChanges(n int) {
	b.t.Helper()
	b.until("news of the tools", func() bool {
		return len(slices.DeleteFunc(b.Notifications(), func(f hostsim.Frame) bool {
			return f.Method != "notifications/tools/list_changed"
		})) >= n
	})
}

func TestToolsFollowTheGrant(t *testing.T) {
	for name, narrow := range map[string]hostsim.Grant{
		"no tools":           {Capabilities: hostsim.AgentFramework.Without("tools").Capabilities},
		"no publishing":      {Capabilities: hostsim.AgentFramework.Without("channels.publish").Capabilities},
		"messaging disabled": {Capabilities: hostsim.AgentFramework.Capabilities, Disabled: []string{"signal.messaging"}},
		"messaging left out": {Capabilities: hostsim.AgentFramework.Capabilities, Enabled: []string{"signal.typing"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{})

			b.Begin("featureSets/update", narrow) // the call comes right behind it, before the receipt
			_, err := b.CallTool(b.ctx, "signal_send", sendArgs{senderA.UUID, "denied"})

			require.ErrorContains(t, err, "not available")
			tools, err := b.ListTools(b.ctx)
			require.NoError(t, err)
			assert.Empty(t, tools)
			b.awaitToolChanges(1)

			b.regrant(hostsim.AgentFramework)

			b.send(senderA.UUID, "granted")
			b.awaitToolChanges(2)
			assert.Equal(t, "granted", b.onlySent(signalsim.KindMessage).Text)
		})
	}
}

func TestNarrowedGrantHoldsMessagesUntilItWidens(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.hear(signalsim.Text(senderA, "before"))

	b.regrant(hostsim.AgentFramework.Without("channels.incoming"))
	held := b.signal.Emit(signalsim.Text(senderA, "kept for later"))
	b.eventually("the message to be stored", func() bool { return b.stored("kept for later") })
	require.NoError(t, b.Request(b.ctx, "ping", nil, nil))
	assert.Len(t, b.Offered(), 1)

	b.regrant(hostsim.AgentFramework)
	assert.Equal(t, []string{first.MessageID, id(held)}, messageIDs(b.settle()))
}

func TestTypingAndAcknowledgingFollowTheGrant(t *testing.T) {
	b := startTyping(t, setup{})
	message := b.Accepted()[0]

	b.regrant(hostsim.AgentFramework.Without("channels.typing", "channels.acknowledge"))
	require.NoError(t, b.Typing(message.ChannelID, "start"))
	_, err := b.Acknowledge(b.ctx, hostsim.Acknowledgment{ChannelID: message.ChannelID, MessageID: message.MessageID})
	requireCode(t, hostsim.CodeCapabilityDenied, err)
	assert.True(t, b.publish(message.ChannelID, "messaging goes on").Delivered)

	b.regrant(hostsim.AgentFramework)
	b.typeIn(message.ChannelID)
	assert.Len(t, b.signal.Calls("sendTyping"), 1, "only the one to the other chat")
	assert.True(t, b.acknowledge(message.ChannelID, message.MessageID, "").Acknowledged)
}

func TestNotificationCanOnlyNarrowAGrant(t *testing.T) {
	b := newWorld(t).start(setup{})

	require.NoError(t, b.NotifyGrant(hostsim.Grant{Disabled: []string{"signal.messaging"}}))
	require.NoError(t, b.NotifyGrant(b.GrantOf(hostsim.AgentFramework.Capabilities)))

	_, err := b.Publish(b.ctx, hostsim.Publication{ChannelID: dm(senderA), Content: hostsim.Text("hello")})
	requireCode(t, hostsim.CodeSetDisabled, err)
}

func TestContradictoryGrantGrantsNothing(t *testing.T) {
	b := newWorld(t).start(setup{})

	_, err := b.Grant(b.ctx, hostsim.Grant{Capabilities: hostsim.AgentFramework.Capabilities, Denied: []string{"tools"}})

	requireCode(t, hostsim.CodeInvalidParams, err)
	_, err = b.Publish(b.ctx, hostsim.Publication{ChannelID: dm(senderA), Content: hostsim.Text("hello")})
	requireCode(t, hostsim.CodeCapabilityDenied, err)
}

func TestToolsAreClassed(t *testing.T) {
	w := newWorld(t)
	classes := func(env settings) map[string][]string {
		tools, err := w.start(setup{env: env, host: &hostsim.PlainMCP}).ListTools(w.ctx)
		require.NoError(t, err)
		byName := map[string][]string{}
		for _, tool := range tools {
			assert.Contains(t, tool.Meta.Class, "comms", tool.Name)
			byName[tool.Name] = tool.Meta.Class
		}
		return byName
	}

	usual, withFolder := classes(nil), classes(settings{"SIGNAL_SEND_DIRS": w.home})

	assert.Equal(t, []string{"comms"}, usual["signal_send"])
	assert.Equal(t, []string{"comms", "files"}, usual["signal_get_attachment"])
	assert.Equal(t, []string{"comms", "files"}, withFolder["signal_send"])
}

func TestOntologyDeclaresTheTagsThatAreSent(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.signal.Emit(summons("see https://example.com"))
	b.signal.Emit(withFile(signalsim.Attachment{ContentType: "image/png", Data: pngFile(t, 8, 8)}))
	b.signal.Emit(signalsim.Message{From: senderB, Group: groupOne.ID, Reaction: &signalsim.Reaction{Emoji: "👍", Author: senderA, Timestamp: first}})

	for _, name := range []string{"signal.messaging", "signal.invitations"} {
		ontology := b.FeatureSets()[name].Ontology
		for _, delivery := range b.awaitCount(3) {
			assert.Subset(t, ontology.CoreTags, delivery.Tags)
		}
		assert.Equal(t, []hostsim.Treatment{
			{TagsAny: []string{"chat:addressed"}, Behavior: "immediate"},
			{TagsAny: []string{"chat:ambient"}, Behavior: "mute"},
		}, ontology.Treatment)
	}
}
