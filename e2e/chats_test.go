package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

type rosterEntry struct {
	ChannelID, Kind, Name, Number string
	Admitted                      bool
}

func roster(w *World, env Settings) (entries []rosterEntry) {
	w.T.Helper()
	got := w.Run(env, "chats", "--json")
	require.NoError(w.T, json.Unmarshal([]byte(got.Stdout), &entries), got.Stderr)
	return entries
}

func admitted(w *World, env Settings) (chats []string) {
	w.T.Helper()
	for _, entry := range roster(w, env) {
		if entry.Admitted {
			chats = append(chats, entry.ChannelID)
		}
	}
	return chats
}

func TestChatsListsEverybodyAndSaysWhoIsAdmitted(t *testing.T) {
	w := NewWorld(t, daemonWith(Account))
	stranger, left := SenderB, GroupTwo
	stranger.Stranger, left.Members = true, []string{SenderA.UUID}
	w.Signal.SetPerson(stranger)
	w.Signal.SetGroup(left)

	got := roster(w, Settings{"SIGNAL_DM_USERS": SenderC.Number, "SIGNAL_OPEN_GROUPS": GroupOne.ID})

	assert.Equal(t, []rosterEntry{
		{DM(Account), "self", "Owner", Account.Number, false},
		{DM(SenderA), "person", "Sender A", SenderA.Number, false},
		{DM(SenderB), "person", "Sender B", SenderB.Number, false},
		{DM(SenderC), "person", "Sender C", SenderC.Number, true},
		{Group(GroupOne), "group", "Group One", "", true},
		{Group(GroupTwo), "other-group", "Group Two", "", false},
	}, got)
	assert.Empty(t, w.Signal.Streams())
	assert.False(t, w.Stored("Sender B") || w.Stored(SenderB.UUID), "nothing is kept of those who aren't heard")
}

func TestChatsPrintsIDsThatTheAllowlistsTake(t *testing.T) {
	w := NewWorld(t)
	idOf := func(name string) string {
		for line := range strings.Lines(mustRun(w, "chats")) {
			if strings.HasSuffix(line, name+"\n") {
				return strings.Fields(line)[0]
			}
		}
		return "not listed"
	}
	env := Settings{"SIGNAL_DM_USERS": idOf("Sender A")}

	assert.Equal(t, []string{Group(GroupTwo)}, admitted(w, Settings{"SIGNAL_GROUP_WHITELIST": idOf("Group Two")}))
	assert.Equal(t, []string{DM(SenderA)}, admitted(w, env))
	w.Start(Setup{Env: env}).Hear(signalsim.GroupText(SenderA, GroupOne, "hello"))
	assert.Equal(t, []string{DM(SenderA), Group(GroupOne)}, admitted(w, env), "a heard person has spoken there")
}

func TestChatsKeepsNamesHarmless(t *testing.T) {
	w := NewWorld(t)
	lines := strings.Count(mustRun(w, "chats"), "\n")
	person, g := SenderA, GroupOne
	person.Name = "Eve\x1b]0;title\a\u009b2J\u202e\r\nsignal:dm:x\tperson\tyes"
	g.Name = person.Name
	w.Signal.SetPerson(person)
	w.Signal.SetGroup(g)

	table := mustRun(w, "chats")

	assert.Equal(t, lines, strings.Count(table, "\n"))
	assert.Equal(t, 2, strings.Count(table, "Eve"))
	assert.False(t, strings.ContainsAny(table+mustRun(w, "chats", "--json"), "\x1b\a\u009b\u202e\r\t"))
}

func TestChatsSaysWhyItCannotList(t *testing.T) {
	w := NewWorld(t, daemonWith(Account, SenderB))

	unchosen := w.Run(nil, "chats")
	w.Signal.Stop()
	down := w.Run(nil, "chats")

	assert.Equal(t, []int{1, 1}, []int{unchosen.ExitCode, down.ExitCode})
	assert.Contains(t, unchosen.Stderr, "SIGNAL_ACCOUNT")
	assert.Contains(t, down.Stderr, "unreachable")
}
