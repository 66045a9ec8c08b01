package e2e

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	for name, encode := range map[string]func(string) string{
		"timestamp as a number": func(digits string) string { return digits },
		"timestamp as a string": strconv.Quote,
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{})
			target := b.hear(signalsim.GroupText(senderC, groupOne, "hello"))

			var result sendResult
			args := reactArgs{ChannelID: target.ChannelID, TargetTimestamp: json.RawMessage(encode(target.MessageID)), Emoji: "👍"}
			require.NoError(t, b.call("signal_react", args).Decode(&result))

			sent := b.onlySent(signalsim.KindReaction)
			assert.Equal(t, "sent", result.Status)
			assert.Equal(t, groupOne.ID, sent.Group)
			assert.Equal(t, target.MessageID, id(sent.Target))
			assert.Equal(t, senderC.UUID, sent.TargetAuthor.UUID)
			assert.Equal(t, "👍", sent.Emoji)
			assert.False(t, sent.Remove)
		})
	}
}

func TestReactToTheAgentsOwnMessage(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.Text(senderA, "hello"))
	own := b.send(senderA.UUID, "hello yourself")

	b.call("signal_react", reactArgs{ChannelID: own.ChannelID, TargetTimestamp: json.RawMessage(own.MessageID), Emoji: "🎉"})

	assert.Equal(t, account.UUID, b.onlySent(signalsim.KindReaction).TargetAuthor.UUID)
}

func TestReactionIsRemovedFromANamedAuthorsMessage(t *testing.T) {
	b := newWorld(t).start(setup{})

	b.call("signal_react", reactArgs{
		ChannelID: group(groupOne), TargetTimestamp: json.RawMessage("1790000030000"),
		Emoji: "👍", TargetAuthor: senderB.Number, Remove: true,
	})

	sent := b.onlySent(signalsim.KindReaction)
	assert.Equal(t, senderB.UUID, sent.TargetAuthor.UUID)
	assert.True(t, sent.Remove)
}

func TestBadReactionIsRefused(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.hear(signalsim.Message{From: senderA, Group: groupOne.ID, Text: "hello", Timestamp: 1790000030000}).ChannelID
	known := json.RawMessage("1790000030000")

	unknown := reactArgs{ChannelID: channel, TargetTimestamp: json.RawMessage("1790000099000"), Emoji: "👍"}
	assert.Contains(t, b.callFailing("signal_react", unknown), "targetAuthor")
	for _, args := range []reactArgs{
		{ChannelID: channel, TargetTimestamp: json.RawMessage(`"yesterday"`), Emoji: "👍"},
		{ChannelID: channel, TargetTimestamp: known},
		{ChannelID: channel, TargetTimestamp: known, Emoji: "👍", TargetAuthor: "name.123"},
		{ChannelID: "Group One", TargetTimestamp: known, Emoji: "👍"},
	} {
		b.callFailing("signal_react", args)
	}

	assert.Empty(t, b.signal.Calls("sendReaction"))
}

func TestReactToOwnMessageWorksOnceTheAccountIsKnown(t *testing.T) {
	b := newWorld(t).start(setup{})
	own := b.send(senderA.UUID, "hello")
	args := reactArgs{ChannelID: own.ChannelID, TargetTimestamp: json.RawMessage(own.MessageID), Emoji: "🎉"}

	assert.Contains(t, b.callFailing("signal_react", args), "try again once a message has come in")
	b.hear(signalsim.Text(senderA, "hello"))
	b.call("signal_react", args)

	assert.Equal(t, account.UUID, b.onlySent(signalsim.KindReaction).TargetAuthor.UUID)
}
