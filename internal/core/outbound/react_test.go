package outbound_test

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

type reactArgs struct {
	ChannelID       string          `json:"channelId"`
	TargetTimestamp json.RawMessage `json:"targetTimestamp"` // a number or a string
	Emoji           string          `json:"emoji"`
	TargetAuthor    string          `json:"targetAuthor,omitempty"`
	Remove          bool            `json:"remove,omitempty"`
}

func TestReactLooksUpTheAuthor(t *testing.T) {
	t.Parallel()
	for name, encode := range map[string]func(string) string{
		"timestamp as a number": func(digits string) string { return digits },
		"timestamp as a string": strconv.Quote,
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{})
			target := b.Hear(signalsim.GroupText(SenderC, GroupOne, "hello"))

			var result SendResult
			args := reactArgs{ChannelID: target.ChannelID, TargetTimestamp: json.RawMessage(encode(target.MessageID)), Emoji: "👍"}
			require.NoError(t, b.Call("signal_react", args).Decode(&result))

			sent := b.OnlySent(signalsim.KindReaction)
			assert.Equal(t, "sent", result.Status)
			assert.Equal(t, GroupOne.ID, sent.Group)
			assert.Equal(t, target.MessageID, ID(sent.Target))
			assert.Equal(t, SenderC.UUID, sent.TargetAuthor.UUID)
			assert.Equal(t, "👍", sent.Emoji)
			assert.False(t, sent.Remove)
		})
	}
}

func TestReactToTheAgentsOwnMessage(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.Text(SenderA, "hello"))
		own := b.Send(SenderA.UUID, "hello yourself")

		b.Call("signal_react", reactArgs{ChannelID: own.ChannelID, TargetTimestamp: json.RawMessage(own.MessageID), Emoji: "🎉"})

		assert.Equal(t, Account.UUID, b.OnlySent(signalsim.KindReaction).TargetAuthor.UUID)
	})
}

func TestReactionIsRemovedFromANamedAuthorsMessage(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		b.Call("signal_react", reactArgs{
			ChannelID: Group(GroupOne), TargetTimestamp: json.RawMessage("1790000030000"),
			Emoji: "👍", TargetAuthor: SenderB.Number, Remove: true,
		})

		sent := b.OnlySent(signalsim.KindReaction)
		assert.Equal(t, SenderB.UUID, sent.TargetAuthor.UUID)
		assert.True(t, sent.Remove)
	})
}

func TestBadReactionIsRefused(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.Hear(signalsim.Message{From: SenderA, Group: GroupOne.ID, Text: "hello", Timestamp: 1790000030000}).ChannelID
		known := json.RawMessage("1790000030000")

		unknown := reactArgs{ChannelID: channel, TargetTimestamp: json.RawMessage("1790000099000"), Emoji: "👍"}
		assert.Contains(t, b.CallFailing("signal_react", unknown), "targetAuthor")
		for _, args := range []reactArgs{
			{ChannelID: channel, TargetTimestamp: json.RawMessage(`"yesterday"`), Emoji: "👍"},
			{ChannelID: channel, TargetTimestamp: known},
			{ChannelID: channel, TargetTimestamp: known, Emoji: "👍", TargetAuthor: "name.123"},
			{ChannelID: "Group One", TargetTimestamp: known, Emoji: "👍"},
		} {
			b.CallFailing("signal_react", args)
		}

		assert.Empty(t, b.Signal.Calls("sendReaction"))
	})
}

func TestReactToOwnMessageWorksOnceTheAccountIsKnown(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		own := b.Send(SenderA.UUID, "hello")
		args := reactArgs{ChannelID: own.ChannelID, TargetTimestamp: json.RawMessage(own.MessageID), Emoji: "🎉"}

		assert.Contains(t, b.CallFailing("signal_react", args), "try again once a message has come in")
		b.Hear(signalsim.Text(SenderA, "hello"))
		b.Call("signal_react", args)

		assert.Equal(t, Account.UUID, b.OnlySent(signalsim.KindReaction).TargetAuthor.UUID)
	})
}
