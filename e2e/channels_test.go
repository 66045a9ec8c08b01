package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestChannelsAreListed(t *testing.T) {
	b := newWorld(t).start(setup{})
	assert.Empty(t, b.listed())

	b.hear(signalsim.Text(senderA, "hello"))
	b.hear(signalsim.GroupText(senderB, groupOne, "hello"))

	listed, err := b.ListChannels(b.ctx)
	require.NoError(t, err)
	assert.ElementsMatch(t, b.Channels(), listed)
	assert.ElementsMatch(t, []string{dm(senderA), group(groupOne)}, b.listed())
}

func TestClosedChannelIsQuietUntilOpened(t *testing.T) {
	b := newWorld(t).start(setup{})
	first := b.hear(signalsim.GroupText(senderB, groupOne, "while open"))

	for range 2 {
		require.NoError(t, b.CloseChannel(b.ctx, first.ChannelID))
	}
	withheld := b.signal.Emit(signalsim.GroupText(senderB, groupOne, "while closed"))
	assert.Equal(t, []string{first.MessageID}, messageIDs(b.settle()))

	for range 2 {
		_, err := b.OpenChannel(b.ctx, first.ChannelID, hostsim.History{})
		require.NoError(t, err)
	}
	last := b.signal.Emit(signalsim.GroupText(senderB, groupOne, "open again"))
	b.awaitReceipt(last)
	assert.NotContains(t, b.receipted(), withheld)
}

func TestUnknownChannelCannotBeOpened(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})

	for _, channel := range []string{"signal:dm:nobody", "discord:123", dm(senderB)} {
		_, err := b.OpenChannel(b.ctx, channel, hostsim.History{})
		requireCode(t, hostsim.CodeUnknownChannel, err)
	}
}

func TestForgottenChannelIsRegisteredAgain(t *testing.T) {
	for name, host := range mcplHosts {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{host: host})
			b.hear(signalsim.Text(senderA, "first"))

			b.Forget(dm(senderA))

			assert.Contains(t, b.hear(signalsim.Text(senderA, "second")).Text(), "second")
		})
	}
}

func TestPublishSendsToTheChannel(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.hear(signalsim.Text(senderC, "hello")).ChannelID

	published := b.publish(channel, "**Hello** yourself")

	sent := b.onlySent(signalsim.KindMessage)
	assert.Equal(t, hostsim.Published{Delivered: true, MessageID: id(sent.Timestamp)}, published)
	assert.Equal(t, senderC.UUID, sent.To.UUID)
	assert.Equal(t, "Hello yourself", sent.Text)
	assert.Equal(t, []signalsim.Style{{Style: "BOLD", Length: 5}}, sent.Styles)
}

func TestPublishAsANotification(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.hear(signalsim.GroupText(senderA, groupTwo, "hello")).ChannelID

	require.NoError(t, b.NotifyPublish(hostsim.Publication{ChannelID: channel, Content: hostsim.Text("hello yourself")}))

	sent := b.awaitSent(func(s signalsim.Sent) bool { return s.Kind == signalsim.KindMessage })
	assert.Equal(t, groupTwo.ID, sent.Group)
	assert.Equal(t, "hello yourself", sent.Text)
}

func TestPublishThatSendsNothingSaysWhy(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.hear(signalsim.Text(senderA, "hello")).ChannelID
	b.signal.FailRecipient(senderA, signalsim.Failure{Type: signalsim.UnregisteredFailure, Method: "send", Times: signalsim.Always})

	for _, text := range []string{"", "hello yourself"} {
		published := b.publish(channel, text)

		assert.False(t, published.Delivered)
		assert.Empty(t, published.MessageID)
		assert.NotEmpty(t, published.Reason)
	}
}

func TestPublishOfUnknownOutcomeIsAnError(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.hear(signalsim.Text(senderA, "hello")).ChannelID
	b.signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Drop: true})

	_, err := b.Publish(b.ctx, hostsim.Publication{ChannelID: channel, Content: hostsim.Text("once")})

	var answer *hostsim.Error
	require.ErrorAs(t, err, &answer)
	assert.NotContains(t, []int{hostsim.CodeNotPermitted, hostsim.CodeUnknownChannel}, answer.Code)
	assert.Len(t, b.signal.Calls("send"), 1)
}

func TestPublishGoesExactlyWhereItIsAimed(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID + "," + senderC.UUID}})
	channel := b.awaitChannel(b.hear(signalsim.Text(senderA, "hello")).ChannelID)
	b.hear(signalsim.Text(senderC, "the latest chat"))
	aim := func(channelID, thread string) hostsim.Published {
		published, err := b.Publish(b.ctx, hostsim.Publication{ChannelID: channelID, Content: hostsim.Text("hello"), ThreadID: json.RawMessage(thread)})
		require.NoError(t, err)
		return published
	}

	for _, refused := range []hostsim.Published{aim(channel.ID, `"a thread"`), aim("", ""), aim(dm(senderB), "")} {
		assert.False(t, refused.Delivered)
		assert.NotEmpty(t, refused.Reason)
	}
	published := aim(channel.ID, "null")

	assert.Contains(t, string(channel.Capabilities), `"publish":{"target":"exact"}`)
	assert.Equal(t, "null", string(published.ThreadID))
	assert.Equal(t, senderA.UUID, b.onlySent(signalsim.KindMessage).To.UUID)
}
