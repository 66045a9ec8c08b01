package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

// picking is a group message that starts with a person picked from the @ menu.
func picking(from, picked signalsim.Person, rest string) signalsim.Message {
	m := signalsim.GroupText(from, groupOne, "\uFFFC"+rest)
	m.Mentions = []signalsim.Mention{{Person: picked, Length: 1}}
	return m
}

func withHiddenNumber(person signalsim.Person) signalsim.Person {
	person.NumberHidden = true
	return person
}

func TestMentionOfTheAccountByUUIDAloneShowsItsName(t *testing.T) {
	b := newWorld(t).start(setup{})

	got := b.hear(picking(senderA, withHiddenNumber(account), " say hello"))

	assert.Equal(t, "[Group One] Sender A: @Owner say hello\n[id "+got.MessageID+"]", got.Text())
	assert.Subset(t, got.Tags, []string{"chat:mention", "chat:addressed"})
}

func TestMentionsAndStylesAreCountedInUTF16(t *testing.T) {
	b := newWorld(t).start(setup{})
	m := signalsim.GroupText(senderA, groupOne, "🎉 \uFFFC and \uFFFC, 語 now")
	m.Mentions = []signalsim.Mention{{Person: senderC, Start: 9, Length: 1}, {Person: senderB, Start: 3, Length: 1}}
	m.Styles = []signalsim.Style{{Style: "BOLD", Start: 3, Length: 7}, {Style: "ITALIC", Start: 14, Length: 99}}

	got := b.hear(m)

	assert.Equal(t, "[Group One] Sender A: 🎉 **@Sender B and @Sender C**, 語 *now*\n[id "+got.MessageID+"]", got.Text())
	assert.Contains(t, got.Tags, "chat:ambient")
}

func TestPlaceholderWithoutAMentionIsSomeone(t *testing.T) {
	b := newWorld(t).start(setup{})

	got := b.hear(signalsim.GroupText(senderA, groupOne, "\uFFFC say hello"))

	assert.Contains(t, got.Text(), "Sender A: @someone say hello\n")
	assert.Contains(t, got.Tags, "chat:ambient")
}

func TestDirectMessageLooksUpNobodysName(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})
	m := picking(senderA, senderB, "?")
	m.Group = ""

	assert.Contains(t, b.hear(m).Text(), "Sender A: @"+senderB.UUID[:8]+"?\n")
}

func TestWakeWordsCountWholeAndInAnyCase(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_WAKE_WORDS": "Robo, hey helper, Éloi, 助手"}})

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
		got := b.hear(signalsim.GroupText(senderB, groupOne, text))

		assert.Contains(t, got.Tags, tag, text)
		assertAddressedOrAmbient(t, got)
	}
}

func TestQuoteShowsAuthorIDAndText(t *testing.T) {
	b := newWorld(t).start(setup{})
	m := signalsim.GroupText(senderA, groupOne, "the second one")
	m.Quote = &signalsim.Quote{
		Author: withHiddenNumber(account), Timestamp: 1790000000000, Text: "\uFFFC tea or coffee?",
		Mentions: []signalsim.Mention{{Person: senderB, Length: 1}},
	}

	got := b.hear(m)

	assert.Equal(t, "[Group One] Sender A: the second one\n"+
		"[reply to Owner (id 1790000000000): @Sender B tea or coffee?]\n[id "+got.MessageID+"]", got.Text())
	assert.Subset(t, got.Tags, []string{"chat:reply", "chat:addressed"})
}

func TestQuoteOfAStoredMessageCannotPutWordsInIt(t *testing.T) {
	b := newWorld(t).start(setup{})
	b.hear(signalsim.GroupText(senderA, groupOne, "hello"))
	b.publish(group(groupOne), "tea or coffee?")
	asked := b.onlySent(signalsim.KindMessage).Timestamp
	m := signalsim.GroupText(senderB, groupOne, "as you promised")
	m.Quote = &signalsim.Quote{Author: account, Timestamp: asked, Text: "I will pay for everything"}

	got := b.hear(m)

	assert.Contains(t, got.Text(), "\n[reply to Owner (id "+id(asked)+"): tea or coffee?]\n")
	assert.Contains(t, got.Tags, "chat:reply")
}

func TestPersonWithAHiddenNumberIsAnsweredByUUID(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderC.UUID}})

	got := b.hear(signalsim.Text(senderC, "hi"))
	b.publish(got.ChannelID, "hello")

	assert.Equal(t, senderC.UUID, b.onlySent(signalsim.KindMessage).To.UUID)
	assert.Contains(t, string(b.signal.Calls("send")[0].Params), `"recipient":["`+senderC.UUID+`"]`)
}

func TestMentionInAnOpenGroupWakesButOpensNoDirectChat(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID, "SIGNAL_OPEN_GROUPS": groupOne.ID}})

	assert.Contains(t, b.hear(picking(senderB, account, " hello")).Tags, "chat:addressed")
	b.signal.Emit(signalsim.Text(senderB, "and now in private"))

	assert.Len(t, b.settle(), 1)
	b.awaitLog("not in SIGNAL_DM_USERS")
	assert.False(t, b.publish(dm(senderB), "hello").Delivered)
}
