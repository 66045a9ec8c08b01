package delivery_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func backscrollIDs(opened hostsim.Opened) []string {
	return Each(opened.History, func(m hostsim.Message) string { return m.MessageID })
}

func TestWithheldMessagesAreReadAsBackscroll(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.ClosedGroup()
		one := b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "one"))
		two := b.Signal.Emit(signalsim.GroupText(SenderC, GroupOne, "two"))
		b.Signal.Emit(signalsim.GroupText(SenderA, GroupTwo, "another chat"))
		mention := b.Await(b.Signal.Emit(GroupMention("what do you think?")))

		opened := b.Backscroll(channel, hostsim.History{Limit: 2, Before: mention.MessageID})

		require.Equal(t, IDs(one, two), backscrollIDs(opened))
		assert.True(t, opened.HistoryTruncated)
		assert.Equal(t, "[Group One] Sender C: two\n[id "+ID(two)+"]", opened.History[1].Text())
		assert.Equal(t, hostsim.Author{ID: SenderC.UUID, Name: SenderC.Name}, opened.History[1].Author)
		assert.NotContains(t, MessageIDs(b.OfferedSoFar()), ID(one), "opening delivers nothing a second time")

		older := b.Backscroll(channel, hostsim.History{Limit: 2, Before: ID(one)})
		assert.Equal(t, []string{b.Accepted()[0].MessageID}, backscrollIDs(older))
		assert.False(t, older.HistoryTruncated)
	})
}

func TestBackscrollShowsBothSidesAsTheyNowRead(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		edited := b.Signal.Emit(signalsim.Text(SenderA, "tpyo"))
		deleted := b.Signal.Emit(signalsim.Text(SenderA, "regretted"))
		photo := b.Signal.Emit(WithFile(signalsim.Attachment{ContentType: "image/png", Filename: "score.png", Data: PNGFile(t, 8, 8)}))
		b.Await(photo)
		own := b.Send(SenderA.UUID, "**thanks**")
		b.Hear(signalsim.Message{From: SenderA, Text: "typo", EditOf: edited})
		b.Hear(signalsim.Message{From: SenderA, Delete: deleted})

		opened := b.Restart().Backscroll(DM(SenderA), hostsim.History{Limit: 20})

		require.Equal(t, append(IDs(edited, photo), own.MessageID), backscrollIDs(opened))
		assert.Contains(t, opened.History[0].Text(), ": typo\n")
		assert.Contains(t, opened.History[1].Text(), "score.png")
		assert.Empty(t, opened.History[1].Content.OfType("image"), "hosts show backscroll as text")
		assert.Contains(t, opened.History[2].Text(), "**thanks**")
		assert.Contains(t, opened.History[2].Tags, "chat:from-self")
	})
}

func TestBackscrollComesOnlyWhenAskedFor(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		channel := b.ClosedGroup()

		_, err := b.OpenChannel(b.Ctx, channel, hostsim.History{Limit: 5, Before: "yesterday"})

		RequireCode(t, hostsim.CodeInvalidParams, err)
		assert.Nil(t, b.Backscroll(channel, hostsim.History{}).History)
	})
}
