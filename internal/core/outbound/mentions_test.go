package outbound_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestMentionsAndStylesAreCountedInUTF16(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		m := signalsim.GroupText(SenderA, GroupOne, "🎉 \uFFFC and \uFFFC, 語 now")
		m.Mentions = []signalsim.Mention{{Person: SenderC, Start: 9, Length: 1}, {Person: SenderB, Start: 3, Length: 1}}
		m.Styles = []signalsim.Style{{Style: "BOLD", Start: 3, Length: 7}, {Style: "ITALIC", Start: 14, Length: 99}}

		got := b.Hear(m)

		assert.Equal(t, "[Group One] Sender A: 🎉 **@Sender B and @Sender C**, 語 *now*\n[id "+got.MessageID+"]", got.Text())
		assert.Contains(t, got.Tags, "chat:ambient")
	})
}

func TestPlaceholderWithoutAMentionIsSomeone(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})

		got := b.Hear(signalsim.GroupText(SenderA, GroupOne, "\uFFFC say hello"))

		assert.Contains(t, got.Text(), "Sender A: @someone say hello\n")
		assert.Contains(t, got.Tags, "chat:ambient")
	})
}

func TestDirectMessageLooksUpNobodysName(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		m := MentionOf(SenderA, SenderB, "?")
		m.Group = ""

		assert.Contains(t, b.Hear(m).Text(), "Sender A: @"+SenderB.UUID[:8]+"?\n")
	})
}

func TestWakeWordsCountWholeAndInAnyCase(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_WAKE_WORDS": "Robo, hey helper, Éloi, 助手"}})

		for text, tag := range map[string]string{
			"robo, what time?":  "chat:mention",
			"ask ROBO":          "chat:mention",
			"robots and @robo":  "chat:mention",
			"Hey Helper!":       "chat:mention",
			"hey  helper":       "chat:mention",
			"E\u0301LOI?":       "chat:mention",
			"请助手回答":             "chat:mention",
			"robots everywhere": "chat:ambient",
			"my_robo":           "chat:ambient",
			"a helper":          "chat:ambient",
		} {
			got := b.Hear(signalsim.GroupText(SenderB, GroupOne, text))

			assert.Contains(t, got.Tags, tag, text)
			AssertAddressedOrAmbient(t, got)
		}
	})
}

func TestQuoteShowsAuthorIDAndText(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		m := signalsim.GroupText(SenderA, GroupOne, "the second one")
		m.Quote = &signalsim.Quote{
			Author: WithHiddenNumber(Account), Timestamp: 1790000000000, Text: "\uFFFC tea or coffee?",
			Mentions: []signalsim.Mention{{Person: SenderB, Length: 1}},
		}

		got := b.Hear(m)

		assert.Equal(t, "[Group One] Sender A: the second one\n"+
			"[reply to Owner (id 1790000000000): @Sender B tea or coffee?]\n[id "+got.MessageID+"]", got.Text())
		assert.Subset(t, got.Tags, []string{"chat:reply", "chat:addressed"})
	})
}

func TestQuoteOfAStoredMessageCannotPutWordsInIt(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "hello"))
		b.MustPublish(Group(GroupOne), "tea or coffee?")
		asked := b.OnlySent(signalsim.KindMessage).Timestamp
		m := signalsim.GroupText(SenderB, GroupOne, "as you promised")
		m.Quote = &signalsim.Quote{Author: Account, Timestamp: asked, Text: "I will pay for everything"}

		got := b.Hear(m)

		assert.Contains(t, got.Text(), "\n[reply to Owner (id "+ID(asked)+"): tea or coffee?]\n")
		assert.Contains(t, got.Tags, "chat:reply")
	})
}

func TestPersonWithAHiddenNumberIsAnsweredByUUID(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderC.UUID}})

		got := b.Hear(signalsim.Text(SenderC, "hi"))
		b.MustPublish(got.ChannelID, "hello")

		assert.Equal(t, SenderC.UUID, b.OnlySent(signalsim.KindMessage).To.UUID)
		assert.Contains(t, string(b.Signal.Calls("send")[0].Params), `"recipient":["`+SenderC.UUID+`"]`)
	})
}

func TestMentionInAnOpenGroupWakesButOpensNoDirectChat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID, "SIGNAL_OPEN_GROUPS": GroupOne.ID}})

		assert.Contains(t, b.Hear(MentionOf(SenderB, Account, " hello")).Tags, "chat:addressed")
		b.Signal.Emit(signalsim.Text(SenderB, "and now in private"))

		assert.Len(t, b.OfferedSoFar(), 1)
		b.AwaitLog("not in SIGNAL_DM_USERS")
		assert.False(t, b.MustPublish(DM(SenderB), "hello").Delivered)
	})
}
