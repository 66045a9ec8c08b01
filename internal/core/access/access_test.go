package access_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestStrangerLeavesNoTrace(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		contacts := filepath.Join(w.Home, "contacts.json")
		b := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.Number, "SIGNAL_CONTACTS_FILE": contacts}})

		w.Signal.Emit(signalsim.Text(SenderB, "words of a stranger"))
		w.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "words of a stranger"))
		w.Signal.Emit(signalsim.Message{From: SenderB, Reaction: &signalsim.Reaction{Emoji: "👍", Author: Account, Timestamp: 1790000000000}})
		heard := w.Signal.Emit(signalsim.Text(SenderA, "words of a friend"))

		w.AwaitReceipt(heard)
		assert.Equal(t, IDs(heard), MessageIDs(b.Offered()))
		assert.Equal(t, []string{DM(SenderA)}, b.Listed())
		assert.Len(t, b.Channels(), 1)
		b.Stop()
		assert.Len(t, w.Signal.Sent(), 1, "only the friend's receipt goes out")
		assert.True(t, w.Stored("words of a friend"))
		for _, trace := range []string{"words of a stranger", SenderB.Name} {
			assert.False(t, w.Stored(trace), trace)
		}
		assert.NotContains(t, w.ReadFile(contacts), SenderB.UUID)
	})
}

func TestAllowlistAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	for name, list := range map[string]string{
		"numbers":                 "+12025550101,+12025550103",
		"spaces and a last comma": " +12025550101 , +12025550103, ",
		"punctuated numbers":      "+1 (202) 555-0101, +1 202-555-0103",
		"upper-case UUIDs":        strings.ToUpper(SenderA.UUID + "," + SenderC.UUID),
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			w := NewWorld(t)
			w.Signal.Emit(signalsim.Text(SenderB, "not listed"))
			hidden := w.Signal.Emit(signalsim.Text(SenderC, "listed, with a hidden number"))

			b := w.Start(Setup{Env: Settings{"SIGNAL_DM_USERS": list}})

			b.Await(hidden)
			assert.Equal(t, IDs(hidden), MessageIDs(b.OfferedSoFar()))
		})
	}
}

func TestOpenGroupGivesNoRightToADirectChat(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID, "SIGNAL_OPEN_GROUPS": GroupOne.ID + ","}})

		inGroup := b.Signal.Emit(signalsim.GroupText(SenderB, GroupOne, "heard"))
		b.Signal.Emit(signalsim.Text(SenderB, "not heard"))

		assert.Equal(t, IDs(inGroup), MessageIDs(b.OfferedSoFar()))
		assert.NotContains(t, b.Listed(), DM(SenderB))
	})
}

func TestGroupWhitelistShutsOutEverythingElse(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_GROUP_WHITELIST": " " + Group(GroupOne)}})

		b.Signal.Emit(signalsim.Text(SenderA, "a direct chat"))
		b.Signal.Emit(signalsim.GroupText(SenderA, GroupTwo, "another group"))

		assert.Empty(t, b.OfferedBefore(signalsim.Message{From: SenderB, Group: GroupOne.ID}))
		assert.Equal(t, []string{Group(GroupOne)}, b.Listed())
	})
}

func TestOwnPhoneIsHeardOnlyWhenListed(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		users string
		heard int
	}{
		"open allowlist": {"", 0},
		"not listed":     {SenderA.Number, 0},
		"listed":         {SenderA.Number + "," + Account.Number, 2},
	} {
		FakeClockRun(t, name, func(t *testing.T) {
			b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": tc.users}})

			b.Signal.Emit(signalsim.NoteToSelf("a note"))
			b.Signal.Emit(signalsim.Message{From: Account, To: SenderA, Text: "in an admitted chat"})
			b.Signal.Emit(signalsim.Message{From: Account, To: SenderB, Text: "in another chat"})

			assert.Len(t, b.OfferedSoFar(), tc.heard)
		})
	}
}

func TestGroupsInTheSettingsAreRegisteredBeforeAnybodySpeaks(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"SIGNAL_OPEN_GROUPS", "SIGNAL_GROUP_WHITELIST"} {
		FakeClockRun(t, variable, func(t *testing.T) {
			w := NewWorld(t)
			without := GroupTwo
			without.Members, without.Admins = []string{SenderA.UUID}, []string{SenderA.UUID}
			w.Signal.SetGroup(without)
			w.Signal.Inject(signalsim.Fault{Method: "listGroups", Status: 500})
			names := w.WriteFile("contacts.json", "{}")
			b := w.Start(Setup{Env: Settings{variable: GroupOne.ID + "," + GroupTwo.ID, "SIGNAL_CONTACTS_FILE": names}})

			b.Until("the group's name", func() bool {
				channel, _ := b.Channel(Group(GroupOne))
				return channel.Label == "Signal group: Group One"
			})
			assert.Equal(t, []string{Group(GroupOne)}, b.Listed())
			assert.Empty(t, b.StoredTexts(Group(GroupOne)))

			w.Signal.SetGroup(GroupTwo)
			w.Signal.Emit(signalsim.Message{From: SenderA, Group: GroupTwo.ID, GroupUpdate: true})
			b.AwaitChannel(Group(GroupTwo))

			b.Restart().AwaitChannel(Group(GroupOne))
			assert.Equal(t, "{}", w.ReadFile(names), "the file would admit them after the settings no longer do")
		})
	}
}
