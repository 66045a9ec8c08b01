package account_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestContactsFileRegistersItsChats(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		path := w.WriteFile("contacts.json", `{"`+SenderA.UUID+`": "Sender A", "`+SenderB.UUID+`": "Sender B", "group:`+GroupOne.ID+`": "Group One"}`)

		b := w.Start(Setup{Env: Settings{"SIGNAL_CONTACTS_FILE": path, "SIGNAL_DM_USERS": SenderA.UUID, "SIGNAL_OPEN_GROUPS": GroupOne.ID}})

		assert.Equal(t, "Signal DM: Sender A", b.AwaitChannel(DM(SenderA)).Label)
		assert.Equal(t, "Signal group: Group One", b.AwaitChannel(Group(GroupOne)).Label)
		assert.NotContains(t, b.Listed(), DM(SenderB), "a name in the file admits nobody")
	})
}

func TestContactsFileIsKeptCurrent(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		path := w.WriteFile("contacts.json", `{"`+SenderC.UUID+`": "Sender C"}`)
		before, err := os.Stat(path)
		require.NoError(t, err)
		// While the old file is open, no new one can be taken for it.
		old, err := os.Open(path)
		require.NoError(t, err)
		defer old.Close()
		b := w.Start(Setup{Env: Settings{"SIGNAL_CONTACTS_FILE": path}})

		b.Hear(signalsim.Text(SenderA, "hello"))
		b.Hear(signalsim.GroupText(SenderA, GroupOne, "hello"))

		var names map[string]string
		w.Eventually("the group to be in the file", func() bool {
			require.NoError(t, json.Unmarshal([]byte(w.ReadFile(path)), &names))
			return names["group:"+GroupOne.ID] != ""
		})
		assert.Subset(t, names, map[string]string{SenderA.UUID: "Sender A", SenderC.UUID: "Sender C", "group:" + GroupOne.ID: "Group One"})
		after, err := os.Stat(path)
		require.NoError(t, err)
		assert.False(t, os.SameFile(before, after), "the file is replaced, not rewritten in place")
	})
}

func TestMissingContactsFileIsCreated(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		path := filepath.Join(w.Home, "contacts.json")
		b := w.Start(Setup{Env: Settings{"SIGNAL_CONTACTS_FILE": path}})

		b.Hear(signalsim.Text(SenderA, "hello"))
		b.Stop()

		assert.Contains(t, w.ReadFile(path), SenderA.UUID)
	})
}

func TestUnreadableContactsAreNamed(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		path := w.WriteFile("contacts.json", `{"Choir": "x", "`+SenderA.UUID+`": 1, "`+SenderB.UUID+`": "x", "`+SenderC.Number+`": "x"}`)

		b := w.Start(Setup{Env: Settings{"SIGNAL_CONTACTS_FILE": path}})

		b.AwaitLog(`keys="[Choir ` + SenderA.UUID + `]"`)
	})
}
