package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

type rosterEntry struct {
	ChannelID, Kind, Name, Number string
	Admitted                      bool
}

func (w *world) roster(env settings) (entries []rosterEntry) {
	w.t.Helper()
	got := w.run(env, "chats", "--json")
	require.NoError(w.t, json.Unmarshal([]byte(got.stdout), &entries), got.stderr)
	return entries
}

func (w *world) admitted(env settings) (chats []string) {
	w.t.Helper()
	for _, entry := range w.roster(env) {
		if entry.Admitted {
			chats = append(chats, entry.ChannelID)
		}
	}
	return chats
}

func TestChatsListsEverybodyAndSaysWhoIsAdmitted(t *testing.T) {
	w := newWorld(t, daemonWith(account))
	stranger, left := senderB, groupTwo
	stranger.Stranger, left.Members = true, []string{senderA.UUID}
	w.signal.SetPerson(stranger)
	w.signal.SetGroup(left)

	got := w.roster(settings{"SIGNAL_DM_USERS": senderC.Number, "SIGNAL_OPEN_GROUPS": groupOne.ID})

	assert.Equal(t, []rosterEntry{
		{dm(account), "self", "Owner", account.Number, false},
		{dm(senderA), "person", "Sender A", senderA.Number, false},
		{dm(senderB), "person", "Sender B", senderB.Number, false},
		{dm(senderC), "person", "Sender C", senderC.Number, true},
		{group(groupOne), "group", "Group One", "", true},
		{group(groupTwo), "other-group", "Group Two", "", false},
	}, got)
	assert.Empty(t, w.signal.Streams())
	assert.False(t, w.stored("Sender B") || w.stored(senderB.UUID), "nothing is kept of those who aren't heard")
}

func TestChatsPrintsIDsThatTheAllowlistsTake(t *testing.T) {
	w := newWorld(t)
	idOf := func(name string) string {
		for line := range strings.Lines(w.operate("chats")) {
			if strings.HasSuffix(line, name+"\n") {
				return strings.Fields(line)[0]
			}
		}
		return "not listed"
	}
	env := settings{"SIGNAL_DM_USERS": idOf("Sender A")}

	assert.Equal(t, []string{group(groupTwo)}, w.admitted(settings{"SIGNAL_GROUP_WHITELIST": idOf("Group Two")}))
	assert.Equal(t, []string{dm(senderA)}, w.admitted(env))
	w.start(setup{env: env}).hear(signalsim.GroupText(senderA, groupOne, "hello"))
	assert.Equal(t, []string{dm(senderA), group(groupOne)}, w.admitted(env), "a heard person has spoken there")
}

func TestChatsKeepsNamesHarmless(t *testing.T) {
	w := newWorld(t)
	lines := strings.Count(w.operate("chats"), "\n")
	person, g := senderA, groupOne
	person.Name = "Eve\x1b]0;title\a\u009b2J\u202e\r\nsignal:dm:x\tperson\tyes"
	g.Name = person.Name
	w.signal.SetPerson(person)
	w.signal.SetGroup(g)

	table := w.operate("chats")

	assert.Equal(t, lines, strings.Count(table, "\n"))
	assert.Equal(t, 2, strings.Count(table, "Eve"))
	assert.False(t, strings.ContainsAny(table+w.operate("chats", "--json"), "\x1b\a\u009b\u202e\r\t"))
}

func TestChatsSaysWhyItCannotList(t *testing.T) {
	w := newWorld(t, daemonWith(account, senderB))

	unchosen := w.run(nil, "chats")
	w.signal.Stop()
	down := w.run(nil, "chats")

	assert.Equal(t, []int{1, 1}, []int{unchosen.exitCode, down.exitCode})
	assert.Contains(t, unchosen.stderr, "SIGNAL_ACCOUNT")
	assert.Contains(t, down.stderr, "unreachable")
}
