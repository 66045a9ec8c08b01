package outbound_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func changeGroup(b *Bridge, change GroupChange) SendReport {
	b.T.Helper()
	return b.ReportOf(b.BeginTool("signal_group", change))
}

// groupAt returns a group as the daemon has it now.
func groupAt(w *World, channelID string) signalsim.Group {
	w.T.Helper()
	groups := w.Signal.Groups()
	i := slices.IndexFunc(groups, func(g signalsim.Group) bool { return Group(g) == channelID })
	require.GreaterOrEqual(w.T, i, 0, "there is no %s", channelID)
	return groups[i]
}

// outsideGroup is Group One without the account.
func outsideGroup() signalsim.Group {
	g := GroupOne
	g.Members, g.InviteLink = []string{SenderA.UUID, SenderB.UUID}, "https://signal.group/#CjQKIAbc-_09"
	return g
}

func TestGroupFromCreationToLeaving(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{})
		w.Signal.FailRecipient(SenderA, signalsim.Failure{Type: signalsim.NetworkFailure}) // a change stands, whoever is told

		created := changeGroup(b, GroupChange{Action: " Create", Name: " The **Choir** ", Members: []string{"+1 202 555 0101"}})

		require.Equal(t, "sent", created.Status)
		choir := created.ChannelID
		assert.Equal(t, "The **Choir**", groupAt(w, choir).Name)
		assert.Contains(t, ItemNames(b.List("groups", ListQuery{}).Groups), "The **Choir**")
		b.Send(choir, "welcome")
		b = b.Restart()
		add := GroupChange{Action: "add", ChannelID: choir, Members: []string{DM(SenderB), "u:" + SenderC.Username}}
		assert.Empty(t, changeGroup(b, add).Reason)
		assert.Contains(t, changeGroup(w.StartPlainMCP(nil), add).Reason, "Nothing changed")
		changeGroup(b, GroupChange{Action: "remove", ChannelID: choir, Members: []string{SenderA.UUID}})
		assert.Equal(t, []string{Account.UUID, SenderB.UUID, SenderC.UUID}, groupAt(w, choir).Members)

		assert.Regexp(t, "^Nothing was sent.*last admin.*members", b.CallFailing("signal_group", GroupChange{Action: "leave", ChannelID: choir}))
		changeGroup(b, GroupChange{Action: "leave", ChannelID: choir, Members: []string{SenderB.Number}})
		assert.Equal(t, []string{SenderB.UUID, SenderC.UUID}, groupAt(w, choir).Members)
		assert.Equal(t, []string{SenderB.UUID}, groupAt(w, choir).Admins)
		assert.Equal(t, []string{"leave-group", "leave-group", "remove-members", "add-members", "add-members", "send", "create-group"},
			Each(b.SentLog(choir), func(s LoggedSend) string { return s.Action }))
	})
}

func TestJoiningByALink(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_DM_USERS": SenderA.UUID}})
		g := outsideGroup()
		g.Unknown, g.NeedsApproval = true, true
		b.Signal.SetGroup(g)
		join := GroupChange{Action: "join", Link: " " + g.InviteLink + "\n"}

		assert.Contains(t, changeGroup(b, join).Reason, "has yet to approve")
		assert.Equal(t, []string{Account.UUID}, groupAt(b.World, Group(g)).Requesting)

		g.NeedsApproval = false
		b.Signal.SetGroup(g)
		joined := changeGroup(b, join)
		assert.Equal(t, Group(g), joined.ChannelID)
		assert.Contains(t, joined.Reason, "not open to you until")
		assert.Contains(t, groupAt(b.World, Group(g)).Members, Account.UUID)
		assert.False(t, b.Stored(g.InviteLink))
	})
}

func TestAcceptingAnInvitation(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{})
		g := outsideGroup()
		g.Pending = []string{Account.UUID}
		b.Signal.SetGroup(g)

		accepted := changeGroup(b, GroupChange{Action: "accept", ChannelID: Group(g), Members: []string{SenderC.UUID}})

		assert.Equal(t, Group(g), accepted.ChannelID)
		assert.Equal(t, []string{SenderA.UUID, SenderB.UUID, Account.UUID}, groupAt(b.World, Group(g)).Members)
	})
}

func TestGroupIsNoWayAroundTheAllowlist(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).Start(Setup{Env: Settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_DM_USERS": SenderA.UUID, "SIGNAL_OPEN_GROUPS": GroupTwo.ID}})
		b.Signal.SetGroup(outsideGroup())

		for _, change := range []GroupChange{
			{Action: "create", Name: "a", Members: []string{SenderA.UUID, SenderB.Number}},
			{Action: "add", ChannelID: Group(GroupTwo), Members: []string{"u:" + SenderC.Username}},
			{Action: "add", ChannelID: Group(GroupOne), Members: []string{SenderA.UUID}},
			{Action: "accept", ChannelID: Group(GroupOne)},
			{Action: "join", Link: outsideGroup().InviteLink},
		} {
			assert.Contains(t, b.CallFailing("signal_group", change), "send policy", "%+v", change)
		}

		assert.Empty(t, b.Signal.Sent())
		assert.Equal(t, "sent", changeGroup(b, GroupChange{Action: "create", Name: "a", Members: []string{SenderA.Number}}).Status)
	})
}

func TestApprovedGroupIsCreatedOnce(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		b := w.Start(Setup{Env: UnderOwnerA})
		create := GroupChange{Action: "create", Name: "Choir", Members: []string{SenderB.Number}}
		require.Equal(t, "pending", changeGroup(b, create).Status)
		b = b.Restart()
		w.StartPlainMCP(UnderOwnerA)

		w.Signal.Emit(signalsim.Text(SenderA, "approve "+w.CodeOfCardFor("Choir", 1)))

		created := changeGroup(b, create)
		assert.Equal(t, "signal:group:"+w.OnlySent(signalsim.KindCreateGroup).Group, created.ChannelID)
		assert.Equal(t, []string{Account.UUID, SenderB.UUID}, groupAt(w, created.ChannelID).Members)
	})
}
