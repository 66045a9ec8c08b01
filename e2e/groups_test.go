package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

type groupChange struct {
	Action    string   `json:"action"`
	ChannelID string   `json:"channelId,omitempty"`
	Name      string   `json:"name,omitempty"`
	Members   []string `json:"members,omitempty"`
	Link      string   `json:"link,omitempty"`
}

func (b *bridge) changeGroup(change groupChange) sendReport {
	b.t.Helper()
	return b.reportOf(b.BeginTool("signal_group", change))
}

// groupAt returns a group as the daemon has it now.
func (w *world) groupAt(channelID string) signalsim.Group {
	w.t.Helper()
	groups := w.signal.Groups()
	i := slices.IndexFunc(groups, func(g signalsim.Group) bool { return group(g) == channelID })
	require.GreaterOrEqual(w.t, i, 0, "there is no %s", channelID)
	return groups[i]
}

// outsideGroup is Group One without the account.
func outsideGroup() signalsim.Group {
	g := groupOne
	g.Members, g.InviteLink = []string{senderA.UUID, senderB.UUID}, "https://signal.group/#CjQKIAbc-_09"
	return g
}

func TestGroupFromCreationToLeaving(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	w.signal.FailRecipient(senderA, signalsim.Failure{Type: signalsim.NetworkFailure}) // a change stands, whoever is told

	created := b.changeGroup(groupChange{Action: " Create", Name: " The **Choir** ", Members: []string{"+1 202 555 0101"}})

	require.Equal(t, "sent", created.Status)
	choir := created.ChannelID
	assert.Equal(t, "The **Choir**", w.groupAt(choir).Name)
	assert.Contains(t, itemNames(b.list("groups", listQuery{}).Groups), "The **Choir**")
	b.send(choir, "welcome")
	b = b.restart()
	add := groupChange{Action: "add", ChannelID: choir, Members: []string{dm(senderB), "u:" + senderC.Username}}
	assert.Empty(t, b.changeGroup(add).Reason)
	assert.Contains(t, w.startPulling(nil).changeGroup(add).Reason, "Nothing changed")
	b.changeGroup(groupChange{Action: "remove", ChannelID: choir, Members: []string{senderA.UUID}})
	assert.Equal(t, []string{account.UUID, senderB.UUID, senderC.UUID}, w.groupAt(choir).Members)

	assert.Regexp(t, "^Nothing was sent.*last admin.*members", b.callFailing("signal_group", groupChange{Action: "leave", ChannelID: choir}))
	b.changeGroup(groupChange{Action: "leave", ChannelID: choir, Members: []string{senderB.Number}})
	assert.Equal(t, []string{senderB.UUID, senderC.UUID}, w.groupAt(choir).Members)
	assert.Equal(t, []string{senderB.UUID}, w.groupAt(choir).Admins)
	assert.Equal(t, []string{"leave-group", "leave-group", "remove-members", "add-members", "add-members", "send", "create-group"},
		each(b.sentLog(choir), func(s loggedSend) string { return s.Action }))
}

func TestJoiningByALink(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_DM_USERS": senderA.UUID}})
	g := outsideGroup()
	g.Unknown, g.NeedsApproval = true, true
	b.signal.SetGroup(g)
	join := groupChange{Action: "join", Link: " " + g.InviteLink + "\n"}

	assert.Contains(t, b.changeGroup(join).Reason, "has yet to approve")
	assert.Equal(t, []string{account.UUID}, b.groupAt(group(g)).Requesting)

	g.NeedsApproval = false
	b.signal.SetGroup(g)
	joined := b.changeGroup(join)
	assert.Equal(t, group(g), joined.ChannelID)
	assert.Contains(t, joined.Reason, "not open to you until")
	assert.Contains(t, b.groupAt(group(g)).Members, account.UUID)
	assert.False(t, b.stored(g.InviteLink))
}

func TestAcceptingAnInvitation(t *testing.T) {
	b := newWorld(t).start(setup{})
	g := outsideGroup()
	g.Pending = []string{account.UUID}
	b.signal.SetGroup(g)

	accepted := b.changeGroup(groupChange{Action: "accept", ChannelID: group(g), Members: []string{senderC.UUID}})

	assert.Equal(t, group(g), accepted.ChannelID)
	assert.Equal(t, []string{senderA.UUID, senderB.UUID, account.UUID}, b.groupAt(group(g)).Members)
}

func TestBadGroupChangesNameTheCause(t *testing.T) {
	b := newWorld(t).start(setup{})
	before, onlyB := b.signal.Groups(), []string{senderB.UUID}

	for _, tc := range []struct {
		change groupChange
		cause  string
	}{
		{groupChange{Action: "rename"}, "accept, add, create, join, leave, remove"},
		{groupChange{Action: "create", Name: " "}, "name is one line"},
		{groupChange{Action: "create", Name: "a\nb"}, "name is one line"},
		{groupChange{Action: "create", Name: strings.Repeat("é", 101)}, "name is one line"},
		{groupChange{Action: "create", Name: "a", Members: []string{"Sender B"}}, "not a recipient"},
		{groupChange{Action: "create", Name: "a", Members: []string{"+12025550198"}}, "not registered"},
		{groupChange{Action: "create", Name: "a", Members: []string{group(groupOne)}}, "not a group"},
		{groupChange{Action: "create", Name: "a", Members: slices.Repeat(onlyB, 101)}, "at most 100"},
		{groupChange{Action: "add", Members: onlyB}, "channelId"},
		{groupChange{Action: "add", ChannelID: group(groupTwo)}, "name the members"},
		// Without a group's id, the daemon would create one.
		{groupChange{Action: "add", ChannelID: dm(senderA), Members: onlyB}, "not a group's"},
		{groupChange{Action: "accept", ChannelID: "+12025550198"}, "not a group's"},
		{groupChange{Action: "accept", ChannelID: "signal:group:"}, "not a recipient"},
		{groupChange{Action: "remove", ChannelID: group(groupOne), Members: onlyB}, "Authorization failed"},
		{groupChange{Action: "join", Link: "signal.group/#abc"}, "starts with https://signal.group/#"},
		{groupChange{Action: "join", Link: "https://signal.group/#abc"}, "inactive"},
	} {
		assert.Contains(t, b.callFailing("signal_group", tc.change), tc.cause)
	}
	assert.Equal(t, before, b.signal.Groups())
}

func TestGroupIsNoWayAroundTheAllowlist(t *testing.T) {
	b := newWorld(t).start(setup{env: settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_DM_USERS": senderA.UUID, "SIGNAL_OPEN_GROUPS": groupTwo.ID}})
	b.signal.SetGroup(outsideGroup())

	for _, change := range []groupChange{
		{Action: "create", Name: "a", Members: []string{senderA.UUID, senderB.Number}},
		{Action: "add", ChannelID: group(groupTwo), Members: []string{"u:" + senderC.Username}},
		{Action: "add", ChannelID: group(groupOne), Members: []string{senderA.UUID}},
		{Action: "accept", ChannelID: group(groupOne)},
		{Action: "join", Link: outsideGroup().InviteLink},
	} {
		assert.Contains(t, b.callFailing("signal_group", change), "send policy", "%+v", change)
	}

	assert.Empty(t, b.signal.Sent())
	assert.Equal(t, "sent", b.changeGroup(groupChange{Action: "create", Name: "a", Members: []string{senderA.Number}}).Status)
}

func TestApprovedGroupIsCreatedOnce(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{env: underOwnerA})
	create := groupChange{Action: "create", Name: "Choir", Members: []string{senderB.Number}}
	require.Equal(t, "pending", b.changeGroup(create).Status)
	b = b.restart()
	w.startPulling(underOwnerA)

	w.signal.Emit(signalsim.Text(senderA, "approve "+w.codeOfCardFor("Choir", 1)))

	created := b.changeGroup(create)
	assert.Equal(t, "signal:group:"+w.onlySent(signalsim.KindCreateGroup).Group, created.ChannelID)
	assert.Equal(t, []string{account.UUID, senderB.UUID}, w.groupAt(created.ChannelID).Members)
}
