package outbound_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func TestEditsSentWithoutWaitingFormAChain(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		own := b.Send(SenderA.UUID, "first")

		b.BeginTool("signal_edit", EditRequest{ChannelID: own.ChannelID, MessageID: own.MessageID, Message: "second"})
		b.EditSent(own, "third")

		edits := b.Signal.Sent(signalsim.KindEdit)
		require.Len(t, edits, 2)
		assert.Equal(t, "third", edits[1].Text)
		assert.Equal(t, edits[0].Timestamp, edits[1].Target)
	})
}

func TestEditedReplyKeepsItsQuote(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		asked := b.Signal.Emit(signalsim.Text(SenderA, "tea or coffee?"))
		b.Await(asked)
		own := b.SendWith(SendRequest{Recipient: SenderA.UUID, Message: "tae", ReplyTo: ID(asked)}).SendResult

		b.EditSent(own, "tea")
		assert.Equal(t, &signalsim.Quote{Author: SenderA, Timestamp: asked, Text: "tea or coffee?"}, b.LastSent(signalsim.KindEdit).Quote)

		b.Hear(signalsim.Message{From: SenderA, Delete: asked})
		b.EditSent(own, "coffee")
		assert.Equal(t, &signalsim.Quote{Author: SenderA, Timestamp: asked}, b.LastSent(signalsim.KindEdit).Quote)
	})
}

func TestAgentDeletesItsMessageAsOftenAsItLikes(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		own := b.Send(SenderA.UUID, "first")
		b.EditSent(own, "second")

		for range 2 {
			assert.Equal(t, own, b.DeleteSent(own))
		}

		targets := Each(b.Signal.Sent(signalsim.KindDelete), func(s signalsim.Sent) string { return ID(s.Target) })
		assert.Equal(t, []string{own.MessageID, own.MessageID}, targets)
		assert.Empty(t, b.Backscroll(own.ChannelID, hostsim.History{Limit: 5}).History)
		assert.Contains(t, b.CallFailing("signal_edit", EditRequest{ChannelID: own.ChannelID, MessageID: own.MessageID, Message: "third"}), "deleted")
	})
}

func TestOnlyTheAgentsOwnMessagesCanBeChanged(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID + "," + Account.Number}})
		theirs := b.Hear(signalsim.Text(SenderA, "hello"))
		owners := b.Hear(signalsim.Message{From: Account, To: SenderA, Text: "from the phone"})
		elsewhere := b.Send(Group(GroupOne), "hello")

		for target, why := range map[string]string{
			theirs.MessageID: "that you sent", owners.MessageID: "that you sent", elsewhere.MessageID: "no message",
		} {
			assert.Contains(t, b.CallFailing("signal_edit", EditRequest{ChannelID: DM(SenderA), MessageID: target, Message: "changed"}), why)
			assert.Contains(t, b.CallFailing("signal_delete", EditRequest{ChannelID: DM(SenderA), MessageID: target}), why)
		}

		assert.Empty(t, b.Signal.Sent(signalsim.KindEdit, signalsim.KindDelete))
	})
}

func TestEditThatIsNoSingleMessageIsRefused(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		own := b.Send(SenderA.UUID, "first")

		for why, text := range map[string]string{"empty": " \n", "64000 bytes": strings.Repeat("x", 64001)} {
			assert.Contains(t, b.CallFailing("signal_edit", EditRequest{ChannelID: own.ChannelID, MessageID: own.MessageID, Message: text}), why)
		}

		assert.Empty(t, b.Signal.Sent(signalsim.KindEdit))
	})
}

func TestChangingOnePartOfASplitMessageNamesTheOthers(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SPLIT_BYTES": "100"}})
		parts := b.SendWith(SendRequest{Recipient: SenderA.Number, Message: strings.Repeat("word ", 50)}).Parts
		whole := b.Send(SenderA.UUID, "short")
		require.Len(t, parts, 3)
		change := func(tool, id, message string) SendReport {
			return b.ReportOf(b.BeginTool(tool, EditRequest{ChannelID: DM(SenderA), MessageID: id, Message: message}))
		}

		edited := change("signal_edit", parts[1], "new")

		assert.Equal(t, []string{parts[0], parts[2]}, edited.OtherParts)
		assert.Contains(t, edited.Reason, "otherParts")
		assert.Equal(t, parts[1:], change("signal_delete", parts[0], "").OtherParts)
		assert.Equal(t, parts[2:], change("signal_delete", parts[1], "").OtherParts)
		assert.Empty(t, change("signal_delete", parts[2], "").OtherParts)
		assert.Equal(t, SendReport{SendResult: whole}, change("signal_delete", whole.MessageID, ""))
	})
}
