package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

type listQuery struct {
	Query     string `json:"query,omitempty"`
	ChannelID string `json:"channelId,omitempty"`
	Offset    int    `json:"offset,omitempty"`
}

// A listItem is a contact, a group, a member or a conversation.
type listItem struct {
	ChannelID, UUID, Name, Number, Latest string
	Invited                               bool
	MemberCount, Unread                   int
	Members                               []listItem
}

type listPage struct {
	Contacts, Groups, Members, InvitedMembers, Conversations []listItem
	Total, NextOffset                                        int
	Warning                                                  string
}

func (b *bridge) list(what string, q listQuery) listPage {
	b.t.Helper()
	return resultOf[listPage](b, b.BeginTool("signal_list_"+what, q))
}

func itemNames(items []listItem) []string {
	return each(items, func(item listItem) string { return item.Name })
}

func TestContactsAreListedAndFiltered(t *testing.T) {
	w := newWorld(t)
	w.rename(senderB, "Zoë Müller")
	b := w.startPulling(nil)

	assert.Equal(t, []listItem{
		{ChannelID: dm(senderA), Name: "Sender A", Number: senderA.Number},
		{ChannelID: dm(senderC), Name: "Sender C"},
		{ChannelID: dm(senderB), Name: "Zoë Müller", Number: senderB.Number},
	}, b.list("contacts", listQuery{}).Contacts)
	for query, want := range map[string][]string{
		" SENDER ":                    {"Sender A", "Sender C"},
		"zoe mul":                     {"Zoë Müller"},
		"+1 (202) 555-0101":           {"Sender A"},
		strings.ToUpper(senderC.UUID): {"Sender C"},
		dm(senderC):                   {"Sender C"},
		senderC.Number:                {},
		"nobody":                      {},
	} {
		assert.Equal(t, want, itemNames(b.list("contacts", listQuery{Query: query}).Contacts), query)
	}
}

func TestGroupsAreListedWithTheirMembers(t *testing.T) {
	w := newWorld(t)
	w.signal.SetGroup(signalsim.Group{ID: madeUpGroup(1), Name: "Invitation", Members: []string{senderA.UUID}, Pending: []string{account.UUID}})
	w.signal.SetGroup(signalsim.Group{ID: madeUpGroup(2), Name: "Left", Members: []string{senderA.UUID}})
	b := w.startPulling(settings{"SIGNAL_ACCOUNT": account.Number})

	groups := b.list("groups", listQuery{}).Groups

	require.Equal(t, []string{"Group One", "Group Two", "Invitation"}, itemNames(groups))
	assert.Equal(t, listItem{ChannelID: group(groupTwo), Name: "Group Two", MemberCount: 2, Members: []listItem{
		{UUID: account.UUID, Name: "Owner"}, {UUID: senderA.UUID, Name: "Sender A"},
	}}, groups[1])
	assert.True(t, groups[2].Invited)
	assert.Equal(t, groups[0].Members, b.list("groups", listQuery{ChannelID: group(groupOne)}).Members)
}

func TestConversationsComeLatestFirstWithUnreadCounts(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	sent := b.logged(signalsim.Text(senderA, "one"), signalsim.GroupText(senderB, groupOne, "two"), signalsim.Text(senderA, "three"))
	b.send(senderB.UUID, "to somebody who has never written")
	unread := func() []int {
		return each(b.list("conversations", listQuery{}).Conversations, func(c listItem) int { return c.Unread })
	}

	conversations := b.list("conversations", listQuery{}).Conversations

	require.Equal(t, []string{"Sender B", "Sender A", "Group One"}, itemNames(conversations))
	assert.Equal(t, listItem{
		ChannelID: dm(senderA), Name: "Sender A", Latest: time.UnixMilli(sent[2]).UTC().Format(time.RFC3339), Unread: 2,
	}, conversations[1])
	b.history(historyQuery{ChannelID: dm(senderA), Limit: 1})
	assert.Equal(t, []int{0, 1, 1}, unread())
	b.peek()
	assert.Equal(t, []int{0, 0, 0}, unread())
}

func TestListsFallBackOnTheLogWithoutTheDaemon(t *testing.T) {
	b := newWorld(t).startPulling(nil)
	b.logged(signalsim.Text(senderA, "one"), signalsim.GroupText(senderA, groupOne, "two"))
	b.signal.Stop()

	contacts, groups := b.list("contacts", listQuery{}), b.list("groups", listQuery{})

	assert.Equal(t, []string{"Sender A"}, itemNames(contacts.Contacts))
	assert.Equal(t, []string{"Group One"}, itemNames(groups.Groups))
	assert.Contains(t, contacts.Warning, "the daemon could not be asked")
	assert.Contains(t, groups.Warning, "the daemon could not be asked")
}

func madeUpGroup(n int) string {
	sum := sha256.Sum256(fmt.Append(nil, n))
	return base64.StdEncoding.EncodeToString(sum[:])
}

func TestLongListsArePaged(t *testing.T) {
	const people, groups = 300, 5
	w := newWorld(t, func(o *signalsim.Options) { o.People, o.Groups = []signalsim.Person{}, []signalsim.Group{} })
	members := []string{account.UUID}
	var greetings []signalsim.Message
	for i := range people {
		person := signalsim.Person{UUID: fmt.Sprintf("%08x-0000-4000-8000-000000000001", i+1), Name: fmt.Sprint(i, strings.Repeat(`"`, 60))}
		w.signal.SetPerson(person)
		members, greetings = append(members, person.UUID), append(greetings, signalsim.Text(person, "hello"))
	}
	for i := range groups {
		w.signal.SetGroup(signalsim.Group{ID: madeUpGroup(i), Name: fmt.Sprint("Crowd ", i), Members: members})
	}
	b := w.startPulling(nil)
	b.logged(greetings...)

	for _, tc := range []struct {
		what, channelID string
		total           int
	}{{"contacts", "", people}, {"conversations", "", people}, {"groups", "", groups}, {"groups", madeUpGroup(0), people + 1}} {
		var names []string
		for q := (listQuery{ChannelID: tc.channelID}); len(names) == 0 || q.Offset > 0; {
			page := b.list(tc.what, q)
			items := slices.Concat(page.Contacts, page.Conversations, page.Groups, page.Members)
			require.NotEmpty(t, items, tc)
			assert.Less(t, len(items), tc.total, tc)
			assert.Equal(t, tc.total, page.Total, tc)
			names, q.Offset = append(names, itemNames(items)...), page.NextOffset
		}
		assert.Len(t, names, tc.total, tc)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(names))), tc.total, tc)
	}
}

func TestNoToolShowsWhoIsNotAdmitted(t *testing.T) {
	w := newWorld(t)
	private := signalsim.Group{ID: madeUpGroup(1), Name: "Private", Members: []string{account.UUID, senderB.UUID}}
	w.signal.SetGroup(private)
	loose := w.startPulling(nil)
	heard := loose.logged(signalsim.Text(senderA, "word"), signalsim.GroupText(senderA, groupTwo, "word"))
	loose.logged(
		signalsim.Text(senderB, "word"), signalsim.GroupText(senderB, private, "word"), signalsim.GroupText(senderB, groupTwo, "word"),
		signalsim.Message{From: senderB, Group: groupTwo.ID, Reaction: &signalsim.Reaction{Emoji: "👍", Author: senderA, Timestamp: heard[1]}},
	)
	loose.send(senderB.UUID, "word")
	loose.stop()

	b := w.startPulling(settings{"SIGNAL_DM_USERS": senderA.Number})

	assert.Equal(t, 2, b.statusNow().Backlog)
	assert.Equal(t, []int{1, 1}, each(b.list("conversations", listQuery{}).Conversations, func(c listItem) int { return c.Unread }))
	shown := b.call("signal_wait", pullRequest{}).Text() + b.call("signal_read_messages", historyQuery{Query: "word"}).Text()
	for _, tool := range []string{"list_contacts", "list_groups", "list_conversations", "read_messages", "status"} {
		shown += b.call("signal_"+tool, nil).Text()
	}
	assert.Contains(t, shown, "Sender A")
	for _, hidden := range []string{senderB.Name, senderB.UUID, senderB.Number, senderC.UUID, private.Name, private.ID, groupOne.ID, "👍"} {
		assert.NotContains(t, shown, hidden)
	}
	for tool, chats := range map[string][2]string{
		"signal_read_messages": {dm(senderB), "signal:dm:00000000-0000-4000-8000-000000000009"},
		"signal_list_groups":   {group(private), "signal:group:" + madeUpGroup(2)},
	} {
		assert.Equal(t, b.callFailing(tool, listQuery{ChannelID: chats[1]}), b.callFailing(tool, listQuery{ChannelID: chats[0]}),
			"a chat that isn't admitted reads like one that doesn't exist")
	}
}

func TestMembersOfAnAdmittedGroupAreNamedButAreNoContacts(t *testing.T) {
	b := newWorld(t).startPulling(settings{"SIGNAL_GROUP_WHITELIST": groupOne.ID})
	b.logged(signalsim.GroupText(senderB, groupOne, "hello"))

	groups := b.list("groups", listQuery{}).Groups

	require.Equal(t, []string{"Group One"}, itemNames(groups))
	assert.Contains(t, groups[0].Members, listItem{UUID: senderB.UUID, Name: "Sender B"})
	assert.Empty(t, b.list("contacts", listQuery{}).Contacts)
}
