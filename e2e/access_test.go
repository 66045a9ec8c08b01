package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/signalsim"
)

func TestOpenAllowlistIsWarnedOf(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": ""}})

	b.awaitLog("SIGNAL_DM_USERS")
	assert.Equal(t, dm(senderC), b.hear(signalsim.Text(senderC, "hello")).ChannelID)
}

func TestStrangerLeavesNoTrace(t *testing.T) {
	w := newWorld(t)
	contacts := filepath.Join(w.home, "contacts.json")
	b := w.start(setup{env: settings{"SIGNAL_DM_USERS": senderA.Number, "SIGNAL_CONTACTS_FILE": contacts}})

	w.signal.Emit(signalsim.Text(senderB, "words of a stranger"))
	w.signal.Emit(signalsim.GroupText(senderB, groupOne, "words of a stranger"))
	w.signal.Emit(signalsim.Message{From: senderB, Reaction: &signalsim.Reaction{Emoji: "👍", Author: account, Timestamp: 1790000000000}})
	heard := w.signal.Emit(signalsim.Text(senderA, "words of a friend"))

	w.awaitReceipt(heard)
	assert.Equal(t, ids(heard), messageIDs(b.Offered()))
	assert.Equal(t, []string{dm(senderA)}, b.listed())
	assert.Len(t, b.Channels(), 1)
	b.stop()
	assert.Len(t, w.signal.Sent(), 1, "only the friend's receipt goes out")
	assert.True(t, w.stored("words of a friend"))
	for _, trace := range []string{"words of a stranger", senderB.Name} {
		assert.False(t, w.stored(trace), trace)
	}
	assert.NotContains(t, w.readFile(contacts), senderB.UUID)
}

func TestAllowlistAsPeopleTypeIt(t *testing.T) {
	for name, list := range map[string]string{
		"numbers":                 "+12025550101,+12025550103",
		"spaces and a last comma": " +12025550101 , +12025550103, ",
		"punctuated numbers":      "+1 (202) 555-0101, +1 202-555-0103",
		"upper-case UUIDs":        strings.ToUpper(senderA.UUID + "," + senderC.UUID),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.signal.Emit(signalsim.Text(senderB, "not listed"))
			hidden := w.signal.Emit(signalsim.Text(senderC, "listed, with a hidden number"))

			b := w.start(setup{env: settings{"SIGNAL_DM_USERS": list}})

			b.await(hidden)
			assert.Equal(t, ids(hidden), messageIDs(b.settle()))
		})
	}
}

func TestOpenGroupGivesNoRightToADirectChat(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID, "SIGNAL_OPEN_GROUPS": groupOne.ID + ","}})

	inGroup := b.signal.Emit(signalsim.GroupText(senderB, groupOne, "heard"))
	b.signal.Emit(signalsim.Text(senderB, "not heard"))

	assert.Equal(t, ids(inGroup), messageIDs(b.settle()))
	assert.NotContains(t, b.listed(), dm(senderB))
}

func TestGroupWhitelistShutsOutEverythingElse(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_GROUP_WHITELIST": " " + group(groupOne)}})

	b.signal.Emit(signalsim.Text(senderA, "a direct chat"))
	b.signal.Emit(signalsim.GroupText(senderA, groupTwo, "another group"))

	assert.Empty(t, b.settleWith(signalsim.Message{From: senderB, Group: groupOne.ID}))
	assert.Equal(t, []string{group(groupOne)}, b.listed())
}

func TestOwnPhoneIsHeardOnlyWhenListed(t *testing.T) {
	for name, tc := range map[string]struct {
		users string
		heard int
	}{
		"open allowlist": {"", 0},
		"not listed":     {senderA.Number, 0},
		"listed":         {senderA.Number + "," + account.Number, 2},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": tc.users}})

			b.signal.Emit(signalsim.NoteToSelf("a note"))
			b.signal.Emit(signalsim.Message{From: account, To: senderA, Text: "in an admitted chat"})
			b.signal.Emit(signalsim.Message{From: account, To: senderB, Text: "in another chat"})

			assert.Len(t, b.settle(), tc.heard)
		})
	}
}

func TestGroupsInTheSettingsAreRegisteredBeforeAnybodySpeaks(t *testing.T) {
	for _, variable := range []string{"SIGNAL_OPEN_GROUPS", "SIGNAL_GROUP_WHITELIST"} {
		t.Run(variable, func(t *testing.T) {
			w := newWorld(t)
			without := groupTwo
			without.Members, without.Admins = []string{senderA.UUID}, []string{senderA.UUID}
			w.signal.SetGroup(without)
			w.signal.Inject(signalsim.Fault{Method: "listGroups", Status: 500})
			names := w.writeFile("contacts.json", "{}")
			b := w.start(setup{env: settings{variable: groupOne.ID + "," + groupTwo.ID, "SIGNAL_CONTACTS_FILE": names}})

			b.until("the group's name", func() bool {
				channel, _ := b.Channel(group(groupOne))
				return channel.Label == "Signal group: Group One"
			})
			assert.Equal(t, []string{group(groupOne)}, b.listed())
			assert.Empty(t, b.storedTexts(group(groupOne)))

			w.signal.SetGroup(groupTwo)
			w.signal.Emit(signalsim.Message{From: senderA, Group: groupTwo.ID, GroupUpdate: true})
			b.awaitChannel(group(groupTwo))

			b.restart().awaitChannel(group(groupOne))
			assert.Equal(t, "{}", w.readFile(names), "the file would admit them after the settings no longer do")
		})
	}
}
