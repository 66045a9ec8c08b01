package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func TestContactsFileRegistersItsChats(t *testing.T) {
	w := newWorld(t)
	path := w.writeFile("contacts.json", `{"`+senderA.UUID+`": "Sender A", "`+senderB.UUID+`": "Sender B", "group:`+groupOne.ID+`": "Group One"}`)

	b := w.start(setup{env: settings{"SIGNAL_CONTACTS_FILE": path, "SIGNAL_DM_USERS": senderA.UUID, "SIGNAL_OPEN_GROUPS": groupOne.ID}})

	assert.Equal(t, "Signal DM: Sender A", b.awaitChannel(dm(senderA)).Label)
	assert.Equal(t, "Signal group: Group One", b.awaitChannel(group(groupOne)).Label)
	assert.NotContains(t, b.listed(), dm(senderB), "a name in the file admits nobody")
}

func TestContactsFileIsKeptCurrent(t *testing.T) {
	w := newWorld(t)
	path := w.writeFile("contacts.json", `{"`+senderC.UUID+`": "Sender C"}`)
	before, err := os.Stat(path)
	require.NoError(t, err)
	// While the old file is open, no new one can be taken for it.
	old, err := os.Open(path)
	require.NoError(t, err)
	defer old.Close()
	b := w.start(setup{env: settings{"SIGNAL_CONTACTS_FILE": path}})

	b.hear(signalsim.Text(senderA, "hello"))
	b.hear(signalsim.GroupText(senderA, groupOne, "hello"))

	var names map[string]string
	w.eventually("the group to be in the file", func() bool {
		require.NoError(t, json.Unmarshal([]byte(w.readFile(path)), &names))
		return names["group:"+groupOne.ID] != ""
	})
	assert.Subset(t, names, map[string]string{senderA.UUID: "Sender A", senderC.UUID: "Sender C", "group:" + groupOne.ID: "Group One"})
	after, err := os.Stat(path)
	require.NoError(t, err)
	assert.False(t, os.SameFile(before, after), "the file is replaced, not rewritten in place")
}

func TestMissingContactsFileIsCreated(t *testing.T) {
	w := newWorld(t)
	path := filepath.Join(w.home, "contacts.json")
	b := w.start(setup{env: settings{"SIGNAL_CONTACTS_FILE": path}})

	b.hear(signalsim.Text(senderA, "hello"))
	b.stop()

	assert.Contains(t, w.readFile(path), senderA.UUID)
}

func TestBrokenContactsFileIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	broken := "{\n  \"" + senderA.UUID + "\": \"Sender A\"\n  \"" + senderB.UUID + "\": \"Sender B\"\n}\n"
	path := w.writeFile("contacts.json", broken)

	got := w.run(settings{"SIGNAL_CONTACTS_FILE": path}, "--stdio")

	assert.NotZero(t, got.exitCode)
	assert.Contains(t, got.stderr, path)
	assert.Regexp(t, `line 3|:3:`, got.stderr)
	assert.Equal(t, broken, w.readFile(path))
}

func TestUnreadableContactsAreNamed(t *testing.T) {
	w := newWorld(t)
	path := w.writeFile("contacts.json", `{"Choir": "x", "`+senderA.UUID+`": 1, "`+senderB.UUID+`": "x", "`+senderC.Number+`": "x"}`)

	b := w.start(setup{env: settings{"SIGNAL_CONTACTS_FILE": path}})

	b.awaitLog(`keys="[Choir ` + senderA.UUID + `]"`)
}
