package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// amendment is the arguments of signal_edit and signal_delete.
type amendment struct {
	ChannelID string `json:"channelId"`
	MessageID string `json:"messageId"`
	Message   string `json:"message,omitempty"`
}

func (b *bridge) editSent(own sendResult, message string) sendResult {
	b.t.Helper()
	return b.reportOf(b.BeginTool("signal_edit", amendment{own.ChannelID, own.MessageID, message})).sendResult
}

func (b *bridge) deleteSent(own sendResult) sendResult {
	b.t.Helper()
	return b.reportOf(b.BeginTool("signal_delete", amendment{ChannelID: own.ChannelID, MessageID: own.MessageID})).sendResult
}

func TestEachEditReplacesTheLastUnderOneID(t *testing.T) {
	b := newWorld(t).start(setup{})
	own := b.send(group(groupOne), "first")

	assert.Equal(t, own, b.editSent(own, "second"))
	b.hear(signalsim.GroupText(senderA, groupOne, "the account is known from here on"))
	b = b.restart()
	assert.Equal(t, own, b.editSent(own, "**third**, @Sender B"))

	edits := b.signal.Sent(signalsim.KindEdit)
	require.Len(t, edits, 2)
	assert.Equal(t, own.MessageID, id(edits[0].Target))
	assert.Equal(t, edits[0].Timestamp, edits[1].Target)
	assert.Equal(t, "third, \uFFFC", edits[1].Text)
	assert.Equal(t, []signalsim.Style{{Style: "BOLD", Length: 5}}, edits[1].Styles)
	assert.Equal(t, []signalsim.Mention{{Person: senderB, Start: 7, Length: 1}}, edits[1].Mentions)
	assert.Contains(t, b.backscroll(own.ChannelID, hostsim.History{Limit: 5}).History[0].Text(), "**third**")
}

func TestEditsSentWithoutWaitingFormAChain(t *testing.T) {
	b := newWorld(t).start(setup{})
	own := b.send(senderA.UUID, "first")

	b.BeginTool("signal_edit", amendment{own.ChannelID, own.MessageID, "second"})
	b.editSent(own, "third")

	edits := b.signal.Sent(signalsim.KindEdit)
	require.Len(t, edits, 2)
	assert.Equal(t, "third", edits[1].Text)
	assert.Equal(t, edits[0].Timestamp, edits[1].Target)
}

func TestEditedReplyKeepsItsQuote(t *testing.T) {
	b := newWorld(t).start(setup{})
	asked := b.signal.Emit(signalsim.Text(senderA, "tea or coffee?"))
	b.await(asked)
	own := b.post(letter{Recipient: senderA.UUID, Message: "tae", ReplyTo: id(asked)}).sendResult

	b.editSent(own, "tea")
	assert.Equal(t, &signalsim.Quote{Author: senderA, Timestamp: asked, Text: "tea or coffee?"}, b.lastSent(signalsim.KindEdit).Quote)

	b.hear(signalsim.Message{From: senderA, Delete: asked})
	b.editSent(own, "coffee")
	assert.Equal(t, &signalsim.Quote{Author: senderA, Timestamp: asked}, b.lastSent(signalsim.KindEdit).Quote)
}

func TestAgentDeletesItsMessageAsOftenAsItLikes(t *testing.T) {
	b := newWorld(t).start(setup{})
	own := b.send(senderA.UUID, "first")
	b.editSent(own, "second")

	for range 2 {
		assert.Equal(t, own, b.deleteSent(own))
	}

	targets := each(b.signal.Sent(signalsim.KindDelete), func(s signalsim.Sent) string { return id(s.Target) })
	assert.Equal(t, []string{own.MessageID, own.MessageID}, targets)
	assert.Empty(t, b.backscroll(own.ChannelID, hostsim.History{Limit: 5}).History)
	assert.Contains(t, b.callFailing("signal_edit", amendment{own.ChannelID, own.MessageID, "third"}), "deleted")
}

func TestOnlyTheAgentsOwnMessagesCanBeChanged(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID + "," + account.Number}})
	theirs := b.hear(signalsim.Text(senderA, "hello"))
	owners := b.hear(signalsim.Message{From: account, To: senderA, Text: "from the phone"})
	elsewhere := b.send(group(groupOne), "hello")

	for target, why := range map[string]string{
		theirs.MessageID: "that you sent", owners.MessageID: "that you sent", elsewhere.MessageID: "no message",
	} {
		assert.Contains(t, b.callFailing("signal_edit", amendment{dm(senderA), target, "changed"}), why)
		assert.Contains(t, b.callFailing("signal_delete", amendment{ChannelID: dm(senderA), MessageID: target}), why)
	}

	assert.Empty(t, b.signal.Sent(signalsim.KindEdit, signalsim.KindDelete))
}

func TestEditThatIsNoSingleMessageIsRefused(t *testing.T) {
	b := newWorld(t).start(setup{})
	own := b.send(senderA.UUID, "first")

	for why, text := range map[string]string{"empty": " \n", "64000 bytes": strings.Repeat("x", 64001)} {
		assert.Contains(t, b.callFailing("signal_edit", amendment{own.ChannelID, own.MessageID, text}), why)
	}

	assert.Empty(t, b.signal.Sent(signalsim.KindEdit))
}

func TestChangingOnePartOfASplitMessageNamesTheOthers(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_SPLIT_BYTES": "100"}})
	parts := b.post(letter{Recipient: senderA.Number, Message: strings.Repeat("word ", 50)}).Parts
	whole := b.send(senderA.UUID, "short")
	require.Len(t, parts, 3)
	change := func(tool, id, message string) sendReport {
		return b.reportOf(b.BeginTool(tool, amendment{dm(senderA), id, message}))
	}

	edited := change("signal_edit", parts[1], "new")

	assert.Equal(t, []string{parts[0], parts[2]}, edited.OtherParts)
	assert.Contains(t, edited.Reason, "otherParts")
	assert.Equal(t, parts[1:], change("signal_delete", parts[0], "").OtherParts)
	assert.Equal(t, parts[2:], change("signal_delete", parts[1], "").OtherParts)
	assert.Empty(t, change("signal_delete", parts[2], "").OtherParts)
	assert.Equal(t, sendReport{sendResult: whole}, change("signal_delete", whole.MessageID, ""))
}
