package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// backscroll opens a channel with history.
func (b *bridge) backscroll(channelID string, history hostsim.History) hostsim.Opened {
	b.t.Helper()
	opened, err := b.OpenChannel(b.ctx, channelID, history)
	require.NoError(b.t, err)
	return opened
}

func backscrollIDs(opened hostsim.Opened) []string {
	return each(opened.History, func(m hostsim.Message) string { return m.MessageID })
}

func TestWithheldMessagesAreReadAsBackscroll(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.closedGroup()
	one := b.signal.Emit(signalsim.GroupText(senderB, groupOne, "one"))
	two := b.signal.Emit(signalsim.GroupText(senderC, groupOne, "two"))
	b.signal.Emit(signalsim.GroupText(senderA, groupTwo, "another chat"))
	mention := b.await(b.signal.Emit(summons("what do you think?")))

	opened := b.backscroll(channel, hostsim.History{Limit: 2, Before: mention.MessageID})

	require.Equal(t, ids(one, two), backscrollIDs(opened))
	assert.True(t, opened.HistoryTruncated)
	assert.Equal(t, "[Group One] Sender C: two\n[id "+id(two)+"]", opened.History[1].Text())
	assert.Equal(t, hostsim.Author{ID: senderC.UUID, Name: senderC.Name}, opened.History[1].Author)
	assert.NotContains(t, messageIDs(b.settle()), id(one), "opening delivers nothing a second time")

	older := b.backscroll(channel, hostsim.History{Limit: 2, Before: id(one)})
	assert.Equal(t, []string{b.Accepted()[0].MessageID}, backscrollIDs(older))
	assert.False(t, older.HistoryTruncated)
}

func TestBackscrollShowsBothSidesAsTheyNowRead(t *testing.T) {
	b := newWorld(t).start(setup{})
	edited := b.signal.Emit(signalsim.Text(senderA, "tpyo"))
	deleted := b.signal.Emit(signalsim.Text(senderA, "regretted"))
	photo := b.signal.Emit(withFile(signalsim.Attachment{ContentType: "image/png", Filename: "score.png", Data: pngFile(t, 8, 8)}))
	b.await(photo)
	own := b.send(senderA.UUID, "**thanks**")
	b.hear(signalsim.Message{From: senderA, Text: "typo", EditOf: edited})
	b.hear(signalsim.Message{From: senderA, Delete: deleted})

	opened := b.restart().backscroll(dm(senderA), hostsim.History{Limit: 20})

	require.Equal(t, append(ids(edited, photo), own.MessageID), backscrollIDs(opened))
	assert.Contains(t, opened.History[0].Text(), ": typo\n")
	assert.Contains(t, opened.History[1].Text(), "score.png")
	assert.Empty(t, opened.History[1].Content.OfType("image"), "hosts show backscroll as text")
	assert.Contains(t, opened.History[2].Text(), "**thanks**")
	assert.Contains(t, opened.History[2].Tags, "chat:from-self")
}

func TestBackscrollKeepsToItsDeclaredLimit(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.awaitChannel(b.closedGroup())
	var declared struct {
		History struct {
			MaxMessages           int
			SupportsBeforeMessage bool
		}
	}
	require.NoError(t, json.Unmarshal(channel.Capabilities, &declared))
	for range declared.History.MaxMessages {
		b.signal.Emit(signalsim.GroupText(senderB, groupOne, "chatter"))
	}
	last := b.hear(summons("hello"))

	opened := b.backscroll(channel.ID, hostsim.History{Limit: 500})

	assert.True(t, declared.History.SupportsBeforeMessage)
	require.Len(t, opened.History, declared.History.MaxMessages)
	assert.Equal(t, last.MessageID, opened.History[len(opened.History)-1].MessageID)
	assert.True(t, opened.HistoryTruncated)
}

func TestBackscrollComesOnlyWhenAskedFor(t *testing.T) {
	b := newWorld(t).start(setup{})
	channel := b.closedGroup()

	_, err := b.OpenChannel(b.ctx, channel, hostsim.History{Limit: 5, Before: "yesterday"})

	requireCode(t, hostsim.CodeInvalidParams, err)
	assert.Nil(t, b.backscroll(channel, hostsim.History{}).History)
}
