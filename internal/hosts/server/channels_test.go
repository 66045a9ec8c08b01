package server_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestClosedChannelIsQuietUntilOpened(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		first := b.Hear(signalsim.GroupText(SenderB, GroupOne, "while open"))

		for range 2 {
			require.NoError(t, b.CloseChannel(b.Ctx, first.ChannelID))
		}
		skipped := b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "while closed"))
		assert.Equal(t, []string{first.MessageID}, MessageIDs(b.OfferedSoFar()))

		for range 2 {
			_, err := b.OpenChannel(b.Ctx, first.ChannelID, hostsim.History{})
			require.NoError(t, err)
		}
		last := b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "open again"))
		b.AwaitReceipt(last)
		assert.NotContains(t, b.Receipted(), skipped)
	})
}

func TestUnknownChannelCannotBeOpened(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})

		for _, channel := range []string{"signal:dm:nobody", "discord:123", DM(SenderB)} {
			_, err := b.OpenChannel(b.Ctx, channel, hostsim.History{})
			RequireCode(t, hostsim.CodeUnknownChannel, err)
		}
	})
}

func TestForgottenChannelIsRegisteredAgain(t *testing.T) {
	t.Parallel()
	for name, host := range MCPLHosts {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Host: host})
			b.Hear(signalsim.Text(SenderA, "first"))

			b.Forget(DM(SenderA))

			assert.Contains(t, b.Hear(signalsim.Text(SenderA, "second")).Text(), "second")
		})
	}
}

func TestPublishSendsToTheChannel(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.Hear(signalsim.Text(SenderC, "hello")).ChannelID

		published := b.MustPublish(channel, "**Hello** yourself")

		sent := b.OnlySent(signalsim.KindMessage)
		assert.Equal(t, hostsim.Published{Delivered: true, MessageID: ID(sent.Timestamp)}, published)
		assert.Equal(t, SenderC.UUID, sent.To.UUID)
		assert.Equal(t, "Hello yourself", sent.Text)
		assert.Equal(t, []signalsim.Style{{Style: "BOLD", Length: 5}}, sent.Styles)
	})
}

func TestPublishAsANotification(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.Hear(signalsim.GroupText(SenderA, GroupTwo, "hello")).ChannelID

		require.NoError(t, b.NotifyPublish(hostsim.PublishParams{ChannelID: channel, Content: hostsim.Text("hello yourself")}))

		sent := b.AwaitSent(func(s signalsim.Sent) bool { return s.Kind == signalsim.KindMessage })
		assert.Equal(t, GroupTwo.ID, sent.Group)
		assert.Equal(t, "hello yourself", sent.Text)
	})
}

func TestPublishThatSendsNothingSaysWhy(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.Hear(signalsim.Text(SenderA, "hello")).ChannelID
		b.Signal.FailRecipient(SenderA, signalsim.Failure{Type: signalsim.UnregisteredFailure, Method: "send", Times: signalsim.Always})

		for _, text := range []string{"", "hello yourself"} {
			published := b.MustPublish(channel, text)

			assert.False(t, published.Delivered)
			assert.Empty(t, published.MessageID)
			assert.NotEmpty(t, published.Reason)
		}
	})
}

func TestPublishOfUnknownOutcomeIsAnError(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.Hear(signalsim.Text(SenderA, "hello")).ChannelID
		b.Signal.Inject(signalsim.Fault{Method: "send", AfterEffect: true, Drop: true})

		_, err := b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: channel, Content: hostsim.Text("once")})

		var answer *hostsim.Error
		require.ErrorAs(t, err, &answer)
		assert.NotContains(t, []int{hostsim.CodeNotPermitted, hostsim.CodeUnknownChannel}, answer.Code)
		assert.Len(t, b.Signal.Calls("send"), 1)
	})
}

func TestPublishGoesExactlyWhereItIsAimed(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID + "," + SenderC.UUID}})
		channel := b.AwaitChannel(b.Hear(signalsim.Text(SenderA, "hello")).ChannelID)
		b.Hear(signalsim.Text(SenderC, "the latest chat"))
		aim := func(channelID, thread string) hostsim.Published {
			published, err := b.Publish(b.Ctx, hostsim.PublishParams{ChannelID: channelID, Content: hostsim.Text("hello"), ThreadID: json.RawMessage(thread)})
			require.NoError(t, err)
			return published
		}

		for _, refused := range []hostsim.Published{aim(channel.ID, `"a thread"`), aim("", ""), aim(DM(SenderB), "")} {
			assert.False(t, refused.Delivered)
			assert.NotEmpty(t, refused.Reason)
		}
		published := aim(channel.ID, "null")

		assert.Contains(t, string(channel.Capabilities), `"publish":{"target":"exact"}`)
		assert.Equal(t, "null", string(published.ThreadID))
		assert.Equal(t, SenderA.UUID, b.OnlySent(signalsim.KindMessage).To.UUID)
	})
}
