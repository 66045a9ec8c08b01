package tools_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func TestGroupsAreListedWithTheirMembers(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		w.Signal.SetGroup(signalsim.Group{ID: MadeUpGroup(1), Name: "Invitation", Members: []string{SenderA.UUID}, Pending: []string{Account.UUID}})
		w.Signal.SetGroup(signalsim.Group{ID: MadeUpGroup(2), Name: "Left", Members: []string{SenderA.UUID}})
		b := w.StartPlainMCP(Settings{"SIGNAL_ACCOUNT": Account.Number})

		groups := b.List("groups", ListQuery{}).Groups

		require.Equal(t, []string{"Group One", "Group Two", "Invitation"}, ItemNames(groups))
		assert.Equal(t, ListItem{ChannelID: Group(GroupTwo), Name: "Group Two", MemberCount: 2, Members: []ListItem{
			{UUID: Account.UUID, Name: "Owner"}, {UUID: SenderA.UUID, Name: "Sender A"},
		}}, groups[1])
		assert.True(t, groups[2].Invited)
		assert.Equal(t, groups[0].Members, b.List("groups", ListQuery{ChannelID: Group(GroupOne)}).Members)
	})
}

func TestConversationsComeLatestFirstWithUnreadCounts(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		sent := b.EmitAndAwaitCommit(signalsim.Text(SenderA, "one"), signalsim.GroupText(SenderB, GroupOne, "two"), signalsim.Text(SenderA, "three"))
		b.Send(SenderB.UUID, "to somebody who has never written")
		unread := func() []int {
			return Each(b.List("conversations", ListQuery{}).Conversations, func(c ListItem) int { return c.Unread })
		}

		conversations := b.List("conversations", ListQuery{}).Conversations

		require.Equal(t, []string{"Sender B", "Sender A", "Group One"}, ItemNames(conversations))
		assert.Equal(t, ListItem{
			ChannelID: DM(SenderA), Name: "Sender A", Latest: time.UnixMilli(sent[2]).UTC().Format(time.RFC3339), Unread: 2,
		}, conversations[1])
		b.History(HistoryQuery{ChannelID: DM(SenderA), Limit: 1})
		assert.Equal(t, []int{0, 1, 1}, unread())
		b.LeaseWaiting()
		assert.Equal(t, []int{0, 0, 0}, unread())
	})
}

func TestListsFallBackOnTheLogWithoutTheDaemon(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(nil)
		b.EmitAndAwaitCommit(signalsim.Text(SenderA, "one"), signalsim.GroupText(SenderA, GroupOne, "two"))
		b.Signal.Stop()

		contacts, groups := b.List("contacts", ListQuery{}), b.List("groups", ListQuery{})

		assert.Equal(t, []string{"Sender A"}, ItemNames(contacts.Contacts))
		assert.Equal(t, []string{"Group One"}, ItemNames(groups.Groups))
		assert.Contains(t, contacts.Warning, "the daemon could not be asked")
		assert.Contains(t, groups.Warning, "the daemon could not be asked")
	})
}

func TestLongListsArePaged(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		const people, groups = 300, 5
		w := NewWorld(t, func(o *signalsim.Options) { o.People, o.Groups = []signalsim.Person{}, []signalsim.Group{} })
		members := []string{Account.UUID}
		var greetings []signalsim.Message
		for i := range people {
			person := signalsim.Person{UUID: fmt.Sprintf("%08x-0000-4000-8000-000000000001", i+1), Name: fmt.Sprint(i, strings.Repeat(`"`, 60))}
			w.Signal.SetPerson(person)
			members, greetings = append(members, person.UUID), append(greetings, signalsim.Text(person, "hello"))
		}
		for i := range groups {
			w.Signal.SetGroup(signalsim.Group{ID: MadeUpGroup(i), Name: fmt.Sprint("Crowd ", i), Members: members})
		}
		b := w.StartPlainMCP(nil)
		b.EmitAndAwaitCommit(greetings...)

		for _, tc := range []struct {
			what, channelID string
			total           int
		}{{"contacts", "", people}, {"conversations", "", people}, {"groups", "", groups}, {"groups", MadeUpGroup(0), people + 1}} {
			var names []string
			for q := (ListQuery{ChannelID: tc.channelID}); len(names) == 0 || q.Offset > 0; {
				page := b.List(tc.what, q)
				items := slices.Concat(page.Contacts, page.Conversations, page.Groups, page.Members)
				require.NotEmpty(t, items, tc)
				assert.Less(t, len(items), tc.total, tc)
				assert.Equal(t, tc.total, page.Total, tc)
				names, q.Offset = append(names, ItemNames(items)...), page.NextOffset
			}
			assert.Len(t, names, tc.total, tc)
			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(names))), tc.total, tc)
		}
	})
}

func TestNoToolShowsWhoIsNotAdmitted(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		private := signalsim.Group{ID: MadeUpGroup(1), Name: "Private", Members: []string{Account.UUID, SenderB.UUID}}
		w.Signal.SetGroup(private)
		loose := w.StartPlainMCP(nil)
		heard := loose.EmitAndAwaitCommit(signalsim.Text(SenderA, "word"), signalsim.GroupText(SenderA, GroupTwo, "word"))
		loose.EmitAndAwaitCommit(
			signalsim.Text(SenderB, "word"), signalsim.GroupText(SenderB, private, "word"), signalsim.GroupText(SenderB, GroupTwo, "word"),
			signalsim.Message{From: SenderB, Group: GroupTwo.ID, Reaction: &signalsim.Reaction{Emoji: "👍", Author: SenderA, Timestamp: heard[1]}},
		)
		loose.Send(SenderB.UUID, "word")
		loose.Stop()

		b := w.StartPlainMCP(Settings{"SIGNAL_DM_USERS": SenderA.Number})

		assert.Equal(t, 2, b.StatusNow().Backlog)
		assert.Equal(t, []int{1, 1}, Each(b.List("conversations", ListQuery{}).Conversations, func(c ListItem) int { return c.Unread }))
		shown := b.Call("signal_wait", WaitArgs{}).Text() + b.Call("signal_read_messages", HistoryQuery{Query: "word"}).Text()
		for _, tool := range []string{"list_contacts", "list_groups", "list_conversations", "read_messages", "status"} {
			shown += b.Call("signal_"+tool, nil).Text()
		}
		assert.Contains(t, shown, "Sender A")
		for _, hidden := range []string{SenderB.Name, SenderB.UUID, SenderB.Number, SenderC.UUID, private.Name, private.ID, GroupOne.ID, "👍"} {
			assert.NotContains(t, shown, hidden)
		}
		for tool, chats := range map[string][2]string{
			"signal_read_messages": {DM(SenderB), "signal:dm:00000000-0000-4000-8000-000000000009"},
			"signal_list_groups":   {Group(private), "signal:group:" + MadeUpGroup(2)},
		} {
			assert.Equal(t, b.CallFailing(tool, ListQuery{ChannelID: chats[1]}), b.CallFailing(tool, ListQuery{ChannelID: chats[0]}),
				"a chat that isn't admitted reads like one that doesn't exist")
		}
	})
}

func TestMembersOfAnAdmittedGroupAreNamedButAreNoContacts(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		b := NewWorld(t).StartPlainMCP(Settings{"SIGNAL_GROUP_WHITELIST": GroupOne.ID})
		b.EmitAndAwaitCommit(signalsim.GroupText(SenderB, GroupOne, "hello"))

		groups := b.List("groups", ListQuery{}).Groups

		require.Equal(t, []string{"Group One"}, ItemNames(groups))
		assert.Contains(t, groups[0].Members, ListItem{UUID: SenderB.UUID, Name: "Sender B"})
		assert.Empty(t, b.List("contacts", ListQuery{}).Contacts)
	})
}
