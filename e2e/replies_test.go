package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func TestReplyQuotesTheMessageFromTheLog(t *testing.T) {
	b := newWorld(t).start(setup{})
	question := signalsim.Message{
		From: senderC, Group: groupOne.ID, Text: "\uFFFC tea or coffee?",
		Mentions: []signalsim.Mention{{Person: senderB, Length: 1}}, Styles: []signalsim.Style{{Style: "BOLD", Start: 2, Length: 3}},
	}
	asked := b.signal.Emit(question)
	b.await(asked)

	b.restart().post(letter{Recipient: group(groupOne), Message: "tea", ReplyTo: id(asked)})

	assert.Equal(t, &signalsim.Quote{
		Author: senderC, Timestamp: asked, Text: question.Text, Mentions: question.Mentions, Styles: question.Styles,
	}, b.onlySent(signalsim.KindMessage).Quote)
}

func TestReplyQuotesTheTextAsItNowReads(t *testing.T) {
	b := newWorld(t).start(setup{})
	asked := b.signal.Emit(signalsim.Text(senderA, "tpyo"))
	b.await(asked)
	b.hear(signalsim.Message{From: senderA, Text: "typo", EditOf: asked})

	b.post(letter{Recipient: senderA.Number, Message: "noted", ReplyTo: id(asked)})

	assert.Equal(t, &signalsim.Quote{Author: senderA, Timestamp: asked, Text: "typo"}, b.onlySent(signalsim.KindMessage).Quote)
}

func TestAgentCanQuoteItself(t *testing.T) {
	b := newWorld(t).start(setup{})
	own := b.send(senderA.UUID, "first")
	reply := letter{Recipient: own.ChannelID, Message: "second", ReplyTo: own.MessageID}
	assert.Contains(t, b.callFailing("signal_send", reply), "leave replyTo out", "nothing has named the account yet")
	b.hear(signalsim.Text(senderA, "hello"))

	b.post(reply)

	quote := b.lastSent(signalsim.KindMessage).Quote
	assert.Equal(t, account.UUID, quote.Author.UUID)
	assert.Equal(t, "first", quote.Text)
}

func TestLongReplyQuotesOnceAndBriefly(t *testing.T) {
	b := newWorld(t).start(setup{})
	asked := b.hear(signalsim.Text(senderA, strings.Repeat("語", 3000)))

	b.post(letter{Recipient: asked.ChannelID, Message: strings.Repeat("word ", 500), ReplyTo: asked.MessageID})

	sent := b.signal.Sent(signalsim.KindMessage)
	require.Len(t, sent, 2)
	assert.Equal(t, strings.Repeat("語", 333), sent[0].Quote.Text)
	assert.Nil(t, sent[1].Quote)
}

func TestReplyToWhatIsNotInTheChatIsRefused(t *testing.T) {
	b := newWorld(t).start(setup{})
	private := b.hear(signalsim.Text(senderB, "a secret"))
	deleted := b.signal.Emit(signalsim.Text(senderA, "regretted"))
	b.await(deleted)
	b.hear(signalsim.Message{From: senderA, Delete: deleted})

	for _, target := range []string{private.MessageID, id(deleted), "1790000099000", "yesterday"} {
		assert.Contains(t, b.callFailing("signal_send", letter{Recipient: dm(senderA), Message: "hello", ReplyTo: target}), target)
	}

	assert.Empty(t, b.signal.Calls("send"))
}

func TestNamesOfMembersBecomeMentions(t *testing.T) {
	b := newWorld(t).start(setup{})

	b.send(group(groupOne), "🎉 **@Sender B** and @sender c, not `@Sender A` or @Nobody")

	sent := b.onlySent(signalsim.KindMessage)
	assert.Equal(t, "🎉 \uFFFC and \uFFFC, not @Sender A or @Nobody", sent.Text)
	assert.Equal(t, []signalsim.Mention{{Person: senderB, Start: 3, Length: 1}, {Person: senderC, Start: 9, Length: 1}}, sent.Mentions)
	assert.ElementsMatch(t, []signalsim.Style{{Style: "BOLD", Start: 3, Length: 1}, {Style: "MONOSPACE", Start: 16, Length: 9}}, sent.Styles)
}

func TestOnlyAMemberOfTheGroupIsMentioned(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.Text(senderB, "hello"))

	b.publish(dm(senderB), "@Sender B")
	b.send(group(groupTwo), "@Sender B")

	assert.Equal(t, []string{"@Sender B", "@Sender B"}, b.sentTexts())
}

func TestSharedNameMentionsNobodyUnlessToldApart(t *testing.T) {
	b := newWorld(t).start(setup{})
	namesake := senderC
	namesake.Name = senderB.Name
	b.signal.SetPerson(namesake)
	b.hear(signalsim.GroupText(senderB, groupOne, "hello"))
	shown := b.hear(signalsim.GroupText(namesake, groupOne, "hello")).Author.Name

	b.publish(group(groupOne), "@Sender B, I mean @"+shown)

	sent := b.onlySent(signalsim.KindMessage)
	assert.Equal(t, "@Sender B, I mean \uFFFC", sent.Text)
	assert.Equal(t, []signalsim.Mention{{Person: namesake, Start: 18, Length: 1}}, sent.Mentions)
}
