package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestHistoryHasBothDirectionsAsTheyNowRead(t *testing.T) {
	b := NewWorld(t).StartPlainMCP(nil)
	sent := b.EmitAndAwaitCommit(signalsim.GroupText(SenderA, GroupOne, "first try"), signalsim.GroupText(SenderA, GroupOne, "regretted"))
	b.EmitAndAwaitCommit(
		GroupEdit(SenderA, sent[0], "second\ntry"), signalsim.Message{From: SenderA, Group: GroupOne.ID, Delete: sent[1]},
		ReactionTo(sent[0], SenderB, "👎", false), ReactionTo(sent[0], SenderB, "👍", false),
		ReactionTo(sent[0], SenderC, "😮", false), ReactionTo(sent[0], SenderC, "😮", true),
	)
	own := b.Send(Group(GroupOne), "**noted**")

	page := b.History(HistoryQuery{ChannelID: Group(GroupOne)})

	require.Len(t, page.Messages, 2)
	assert.Equal(t, ShownMessage{
		ChannelID: Group(GroupOne), MessageID: ID(sent[0]), Time: time.UnixMilli(sent[0]).UTC().Format(time.RFC3339), Author: SenderA.UUID,
		Text: "[Group One] [edited] Sender A: second\n  try\n[reactions: 👍 Sender B]\n[id " + ID(sent[0]) + "]",
	}, page.Messages[0])
	assert.Equal(t, "[Group One] You: **noted**\n[id "+own.MessageID+"]", page.Messages[1].Text)
	assert.Empty(t, page.NextBefore)
	b.OnlyReceipted()
}
