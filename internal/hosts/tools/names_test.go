package tools_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

var (
	saved    = signalsim.Person{UUID: "aaaa0000-0000-4000-8000-000000000001", Number: "+12025550161", Name: "Profile", SavedName: "Sám Rivera"}
	stranger = signalsim.Person{UUID: "bbbb0000-0000-4000-8000-000000000002", Number: "+12025550162", Name: "The Bank"}
)

func TestNameOfOneChatReadsItAndSaysWhoThatWas(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		w.Signal.SetPerson(stranger)
		b := w.StartPlainMCP(nil)
		sent := b.EmitAndAwaitCommit(signalsim.Text(stranger, "cancelled"), signalsim.GroupText(SenderB, GroupOne, "two"), signalsim.Text(SenderA, "three"))

		assert.Equal(t, IDs(sent[1]), b.History(HistoryQuery{ChannelID: "group one"}).Messages.IDs())
		assert.Equal(t, IDs(sent[0]), b.History(HistoryQuery{Sender: "bank"}).Messages.IDs())
		assert.Equal(t, IDs(sent[2]), b.CallWait(WaitArgs{Channels: []string{"Sender A"}}).Messages.IDs())
		assert.Contains(t, b.Call("signal_read_messages", HistoryQuery{ChannelID: "BANK"}).Text(),
			`{"resolved":[{"given":"BANK","name":"The Bank","channelId":"`+DM(stranger)+`"}],"messages":[{`)
		assert.Equal(t, IDs(sent[2]), b.History(HistoryQuery{ChannelID: "Signal DM: Sender A"}).Messages.IDs())
		assert.Equal(t, IDs(sent[1]), b.History(HistoryQuery{ChannelID: "#signal group: group one"}).Messages.IDs())
		assert.Contains(t, b.CallFailing("signal_read_messages", HistoryQuery{ChannelID: "Signal DM: Group One"}), "not a recipient")
		assert.Regexp(t, "fits several.*"+DM(SenderA), b.CallFailing("signal_read_messages", HistoryQuery{ChannelID: "Sender"}))
		assert.Contains(t, b.Call("signal_read_messages", HistoryQuery{Query: "cancel"}).Text(), `"hint":"Only whole words match`)
	})
}

func TestSendGoesByNameOnlyToSavedContacts(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		w.Signal.SetPerson(saved)
		w.Signal.SetPerson(stranger)
		b := w.StartPlainMCP(nil)
		b.EmitAndAwaitCommit(signalsim.Text(stranger, "hello"), signalsim.GroupText(SenderA, GroupOne, "hello"))

		assert.Equal(t, DM(saved), b.Send("sam", "one").ChannelID)
		for _, name := range []string{"The Bank", "Signal DM: The Bank", "Group One"} {
			assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: name, Message: "no"}), "neither a saved contact nor listed")
		}
		assert.Contains(t, b.Call("signal_send", raw(`{"recipients":["Rivera","The Bank"],"message":"two"}`)).Text(), `"retry":["The Bank"]`)

		b.EmitAndAwaitCommit(signalsim.Text(b.Rename(stranger, "Sam Rivera"), "it is me"))
		assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: "Sam Rivera", Message: "no"}), "fits several")
		assert.Equal(t, []string{saved.UUID, saved.UUID}, b.ChatsWrittenTo())
	})
}

func TestNamesReachTheListedAndRevealNobodyElse(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		w.Signal.SetPerson(saved)
		b := w.StartPlainMCP(Settings{"SIGNAL_DM_USERS": SenderA.Number, "SIGNAL_OPEN_GROUPS": GroupOne.ID})

		assert.Equal(t, DM(SenderA), b.Send("Sender", "hello").ChannelID)
		assert.Equal(t, Group(GroupOne), b.Send("Group One", "hello").ChannelID)
		assert.Equal(t,
			strings.ReplaceAll(b.CallFailing("signal_send", SendArgs{Recipient: "Nobody", Message: "no"}), "Nobody", "Rivera"),
			b.CallFailing("signal_send", SendArgs{Recipient: "Rivera", Message: "no"}))
	})
}

func TestUsernameLinkIsARecipientAndKeepsItsLetterCase(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		person := SenderC
		person.UsernameLink = "https://signal.me/#eu/" + strings.Repeat("aB3-", 16)
		w.Signal.SetPerson(person)
		b := w.StartPlainMCP(nil)

		for _, link := range []string{person.UsernameLink, "u:" + person.UsernameLink, strings.TrimPrefix(person.UsernameLink, "https://")} {
			assert.Equal(t, DM(SenderC), b.Send(link, "hello").ChannelID)
		}
		assert.Contains(t, b.CallFailing("signal_send", SendArgs{Recipient: strings.ToLower(person.UsernameLink), Message: "no"}), "nobody on Signal")
	})
}

func TestNumberOfAnOwnerWhoIsNotHeardReadsLikeTheirChatsID(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(Settings{"SIGNAL_OWNER": SenderA.Number, "SIGNAL_DM_USERS": SenderB.Number})
		b.Send(SenderA.Number, "hello")

		assert.Equal(t, b.History(HistoryQuery{ChannelID: DM(SenderA)}), b.History(HistoryQuery{ChannelID: SenderA.Number}))
		assert.Contains(t, b.CallFailing("signal_read_messages", HistoryQuery{ChannelID: saved.Number}), "no such chat")
	})
}
