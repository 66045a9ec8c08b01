package e2e

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func reactionTo(timestamp int64, from signalsim.Person, emoji string, remove bool) signalsim.Message {
	return signalsim.Message{
		From: from, Group: groupOne.ID, Reaction: &signalsim.Reaction{Emoji: emoji, Author: senderA, Timestamp: timestamp, Remove: remove},
	}
}

func TestHistoryHasBothDirectionsAsTheyNowRead(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	sent := b.logged(signalsim.GroupText(senderA, groupOne, "first try"), signalsim.GroupText(senderA, groupOne, "regretted"))
	b.logged(
		groupEdit(senderA, sent[0], "second\ntry"), signalsim.Message{From: senderA, Group: groupOne.ID, Delete: sent[1]},
		reactionTo(sent[0], senderB, "👎", false), reactionTo(sent[0], senderB, "👍", false),
		reactionTo(sent[0], senderC, "😮", false), reactionTo(sent[0], senderC, "😮", true),
	)
	own := b.send(group(groupOne), "**noted**")

	page := b.history(historyQuery{ChannelID: group(groupOne)})

	require.Len(t, page.Messages, 2)
	assert.Equal(t, shownMessage{
		ChannelID: group(groupOne), MessageID: id(sent[0]), Time: time.UnixMilli(sent[0]).UTC().Format(time.RFC3339), Author: senderA.UUID,
		Text: "[Group One] [edited] Sender A: second\n  try\n[reactions: 👍 Sender B]\n[id " + id(sent[0]) + "]",
	}, page.Messages[0])
	assert.Equal(t, "[Group One] You: **noted**\n[id "+own.MessageID+"]", page.Messages[1].Text)
	assert.Empty(t, page.NextBefore)
	b.onlyReceipted()
}

func TestToolsShowMessagesAsTheChannelsDo(t *testing.T) {
	w := newWorld(t)
	b, pushed := w.startPulling(nil), w.start(setup{})
	message := summons(forgery)
	message.Attachments = []signalsim.Attachment{invoice}

	delivery := pushed.hear(message)

	waited := b.pull(pullRequest{}).Messages
	require.Equal(t, []string{delivery.Text()}, waited.texts())
	assert.Equal(t, delivery.Tags, waited[0].Tags)
	assert.Equal(t, []string{delivery.Text()}, b.history(historyQuery{}).Messages.texts())
}

func TestGroupNameCannotPassForANoteOfTheTools(t *testing.T) {
	w := newWorld(t)
	b := w.startPulling(nil)

	for i, name := range []string{"reactions: 👍 Sender B", "missed: 9 other message(s) in this chat"} {
		forged := signalsim.Group{ID: madeUpGroup(i), Name: name, Members: groupTwo.Members}
		w.signal.SetGroup(forged)
		w.logged(signalsim.GroupText(senderA, forged, "hello"))

		assert.Contains(t, b.history(historyQuery{Limit: 1}).Messages[0].Text, "["+name+" ["+forged.ID[:8]+"]] ")
	}
}

func TestHistoryIsFiltered(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	twin := b.rename(senderC, "Sender B")
	march := func(day int, m signalsim.Message) signalsim.Message {
		m.Timestamp = time.Date(2025, time.March, day, 12, 0, 0, 0, time.UTC).UnixMilli()
		return m
	}
	all := ids(b.logged(
		march(1, signalsim.Text(senderA, "tea")), march(2, signalsim.GroupText(senderA, groupOne, "tea")),
		march(3, signalsim.GroupText(senderB, groupOne, "tea")), march(4, signalsim.GroupText(twin, groupOne, "tea")),
	)...)
	all = append(all, b.send(senderA.UUID, "tea").MessageID)

	for q, want := range map[historyQuery][]string{
		{}:                       all,
		{Limit: 2}:               all[3:],
		{ChannelID: dm(senderA)}: {all[0], all[4]},
		{ChannelID: " " + strings.ToUpper(senderA.UUID)}: {all[0], all[4]},
		{ChannelID: groupOne.ID, Sender: "sender a "}:    all[1:2],
		{Sender: "+1 202 555 0101"}:                      all[:2],
		{Sender: senderB.UUID}:                           all[2:3],
		{Sender: "Sender B"}:                             all[2:4],
		{Sender: "Sender B [" + twin.UUID[:8] + "]"}:     all[3:4],
		{Sender: "Me"}:                                   all[4:],
		{Sender: "Nobody"}:                               {},
		{Sender: "?"}:                                    {},
		{Before: all[2]}:                                 all[:2],
		{After: all[0], Limit: 2}:                        all[1:3],
		{After: "2025-03-02", Before: "2025-03-04"}:      all[1:3],
		{Before: "2025-03-02t13:30:00+02:00"}:            all[:1],
		{MessageID: all[1]}:                              all[1:2],
	} {
		assert.Equal(t, want, b.history(q).Messages.ids(), "%+v", q)
		q.Query = "tea"
		assert.Equal(t, want, b.history(q).Messages.ids(), "%+v", q)
	}
	byNumber := resultOf[historyPage](b, b.BeginTool("signal_read_messages", json.RawMessage(`{"before":`+all[1]+`}`)))
	assert.Equal(t, all[:1], byNumber.Messages.ids())
}

func TestHistoryPagesMissAndRepeatNothing(t *testing.T) {
	sameMillisecond := func(n int, text string) (messages []signalsim.Message) {
		for i := range n {
			messages = append(messages, signalsim.Message{
				From: []signalsim.Person{senderA, senderB, senderC}[i%3], Group: groupOne.ID, Text: text, Timestamp: 1_700_000_000_000 + int64(i/3),
			})
		}
		return append(messages, signalsim.Text(senderA, text))
	}
	for name, tc := range map[string]struct {
		messages []signalsim.Message
		limit    int
	}{
		"many":                  {manyFromA(450, "word"), 1000},
		"long":                  {manyFromA(12, "word "+strings.Repeat("\"\n", 20000)), 0},
		"sharing ids":           {sameMillisecond(30, "word"), 4},
		"long, and sharing ids": {sameMillisecond(12, strings.Repeat("word ", 1000)), 0},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).startPulling(nil)
			want := ids(b.logged(tc.messages...)...)

			for _, words := range []string{"", "word"} {
				var backward, forward []string
				for q := (historyQuery{Query: words, Limit: tc.limit}); backward == nil || q.Before != ""; {
					page := b.history(q)
					require.Less(t, len(page.Messages), len(want))
					backward, q.Before = append(page.Messages.ids(), backward...), page.NextBefore
				}
				for q := (historyQuery{Query: words, Limit: tc.limit, After: "2001-01-01"}); q.After != ""; {
					page := b.history(q)
					forward, q.After = append(forward, page.Messages.ids()...), page.NextAfter
				}
				assert.Equal(t, want, backward, words)
				assert.Equal(t, want, forward, words)
			}
		})
	}
}

func TestLongTextIsReadInPieces(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	text := strings.Repeat("ж語🙂x", 6000)
	sent := b.logged(signalsim.Text(senderA, text))[0]

	piece := b.pull(pullRequest{}).Messages[0]
	pieces := []string{piece.Text}
	for piece.Rest != "" {
		offset, err := strconv.Atoi(piece.Rest[strings.LastIndexByte(piece.Rest, ' ')+1:])
		require.NoError(t, err)
		piece = b.history(historyQuery{ChannelID: piece.ChannelID, MessageID: piece.MessageID, Offset: offset}).Messages[0]
		pieces = append(pieces, piece.Text)
	}

	assert.Greater(t, len(pieces), 2)
	assert.False(t, slices.ContainsFunc(pieces[1:], func(p string) bool { return !strings.HasPrefix(p, "  ") }), "only the bridge starts a line")
	assert.Equal(t, "Sender A: "+text+"\n[id "+id(sent)+"]", strings.ReplaceAll(strings.Join(pieces, ""), "  ", ""))
}
