package outbound_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestReplyQuotesTheTextAsItNowReads(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		asked := b.Signal.Emit(signalsim.Text(SenderA, "tpyo"))
		b.Await(asked)
		b.Hear(signalsim.Message{From: SenderA, Text: "typo", EditOf: asked})

		b.SendWith(SendRequest{Recipient: SenderA.Number, Message: "noted", ReplyTo: ID(asked)})

		assert.Equal(t, &signalsim.Quote{Author: SenderA, Timestamp: asked, Text: "typo"}, b.OnlySent(signalsim.KindMessage).Quote)
	})
}

func TestAgentCanQuoteItself(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		own := b.Send(SenderA.UUID, "first")
		reply := SendRequest{Recipient: own.ChannelID, Message: "second", ReplyTo: own.MessageID}
		assert.Contains(t, b.CallFailing("signal_send", reply), "leave replyTo out", "nothing has named the account yet")
		b.Hear(signalsim.Text(SenderA, "hello"))

		b.SendWith(reply)

		quote := b.LastSent(signalsim.KindMessage).Quote
		assert.Equal(t, Account.UUID, quote.Author.UUID)
		assert.Equal(t, "first", quote.Text)
	})
}

func TestLongReplyQuotesOnceAndBriefly(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		asked := b.Hear(signalsim.Text(SenderA, strings.Repeat("語", 3000)))

		b.SendWith(SendRequest{Recipient: asked.ChannelID, Message: strings.Repeat("word ", 500), ReplyTo: asked.MessageID})

		sent := b.Signal.Sent(signalsim.KindMessage)
		require.Len(t, sent, 2)
		assert.Equal(t, strings.Repeat("語", 333), sent[0].Quote.Text)
		assert.Nil(t, sent[1].Quote)
	})
}

func TestReplyToWhatIsNotInTheChatIsRefused(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		private := b.Hear(signalsim.Text(SenderB, "a secret"))
		deleted := b.Signal.Emit(signalsim.Text(SenderA, "regretted"))
		b.Await(deleted)
		b.Hear(signalsim.Message{From: SenderA, Delete: deleted})

		for _, target := range []string{private.MessageID, ID(deleted), "1790000099000", "yesterday"} {
			assert.Contains(t, b.CallFailing("signal_send", SendRequest{Recipient: DM(SenderA), Message: "hello", ReplyTo: target}), target)
		}

		assert.Empty(t, b.Signal.Calls("send"))
	})
}

func TestNamesOfMembersBecomeMentions(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		b.Send(Group(GroupOne), "🎉 **@Sender B** and @sender c, not `@Sender A` or @Nobody")

		sent := b.OnlySent(signalsim.KindMessage)
		assert.Equal(t, "🎉 \uFFFC and \uFFFC, not @Sender A or @Nobody", sent.Text)
		assert.Equal(t, []signalsim.Mention{{Person: SenderB, Start: 3, Length: 1}, {Person: SenderC, Start: 9, Length: 1}}, sent.Mentions)
		assert.ElementsMatch(t, []signalsim.Style{{Style: "BOLD", Start: 3, Length: 1}, {Style: "MONOSPACE", Start: 16, Length: 9}}, sent.Styles)
	})
}

func TestOnlyAMemberOfTheGroupIsMentioned(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.Text(SenderB, "hello"))

		b.MustPublish(DM(SenderB), "@Sender B")
		b.Send(Group(GroupTwo), "@Sender B")

		assert.Equal(t, []string{"@Sender B", "@Sender B"}, b.SentTexts())
	})
}

func TestSharedNameMentionsNobodyUnlessToldApart(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		namesake := SenderC
		namesake.Name = SenderB.Name
		b.Signal.SetPerson(namesake)
		b.Hear(signalsim.GroupText(SenderB, GroupOne, "hello"))
		shown := b.Hear(signalsim.GroupText(namesake, GroupOne, "hello")).Author.Name

		b.MustPublish(Group(GroupOne), "@Sender B, I mean @"+shown)

		sent := b.OnlySent(signalsim.KindMessage)
		assert.Equal(t, "@Sender B, I mean \uFFFC", sent.Text)
		assert.Equal(t, []signalsim.Mention{{Person: namesake, Start: 18, Length: 1}}, sent.Mentions)
	})
}
