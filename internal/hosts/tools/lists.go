package tools

import (
	"cmp"
	"context"
	"slices"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/delivery"
)

// maxListedMembers lets the largest group fit in a list of groups.
const maxListedMembers = 50

func (s *Set) listTools() []tool {
	return []tool{
		define(spec{
			name: "signal_list_contacts", title: "List contacts", effect: reads,
			description: "List the people you may hear on Signal, with their channel ids." + untrusted,
		}, s.listContacts),
		define(spec{
			name: "signal_list_groups", title: "List groups", effect: reads,
			description: "List the Signal groups you may hear, with their channel ids and first 50 members." + untrusted,
		}, s.listGroups),
		define(spec{
			name: "signal_list_conversations", title: "List conversations", effect: reads,
			description: "List Signal chats, latest first. `unread` counts messages that no agent has seen; " +
				"signal_read_messages shows them." + untrusted,
		}, s.listConversations),
	}
}

// incomplete says why a list may lack what only the daemon knows.
func incomplete(err error) string {
	if err == nil {
		return ""
	}
	return "This lists only what the bridge has stored, because the daemon could not be asked: " + channels.OneLine(err.Error(), 200)
}

type contactsArgs struct {
	Query string `json:"query,omitempty" jsonschema:"Part of a name, a number or a UUID"`
	pageArgs
}

type contact struct {
	ChannelID channels.ID `json:"channelId"`
	Name      string      `json:"name"`
	Number    string      `json:"number,omitempty"`
}

func (s *Set) listContacts(ctx context.Context, _ *request, args contactsArgs) (*contactList, error) {
	people, unreachable := s.agent.View().People(ctx, args.Query)
	contacts, paging, err := page(people, args.Offset, func(p channels.Person) contact {
		return contact{channels.Direct(p.UUID), p.Name, p.Number}
	})
	return &contactList{contacts, paging, incomplete(unreachable)}, err
}

type contactList struct {
	Contacts []contact `json:"contacts"`
	paging
	Warning string `json:"warning,omitempty"`
}

type groupsArgs struct {
	ChannelID string `json:"channelId,omitempty" jsonschema:"List all members of this group instead"`
	pageArgs
}

type group struct {
	ChannelID   channels.ID       `json:"channelId"`
	Name        string            `json:"name"`
	Invited     bool              `json:"invited,omitempty"`
	MemberCount int               `json:"memberCount,omitempty"`
	Members     []channels.Person `json:"members,omitempty"`
	OnlyInvited []channels.Person `json:"invitedMembers,omitempty"`
}

type groupList struct {
	Groups      []group           `json:"groups,omitzero"`
	Members     []channels.Person `json:"members,omitzero"`
	OnlyInvited []channels.Person `json:"invitedMembers,omitempty"`
	paging
	Warning string `json:"warning,omitempty"`
}

func (s *Set) listGroups(ctx context.Context, _ *request, args groupsArgs) (*groupList, error) {
	chat, err := optionalChat(args.ChannelID)
	if err != nil {
		return nil, err
	}
	groups, unreachable := s.agent.View().Groups(ctx)
	list := groupList{Warning: incomplete(unreachable)}
	switch i := slices.IndexFunc(groups, func(g access.Group) bool { return g.ID == chat }); {
	case chat == "":
		list.Groups, list.paging, err = page(groups, args.Offset, func(g access.Group) group {
			return group{g.ID, g.Name, g.Invited, len(g.Members), firstMembers(g.Members), firstMembers(g.PendingMembers)}
		})
	case i < 0:
		err = access.ErrUnknownChat
	default:
		list.OnlyInvited = firstMembers(groups[i].PendingMembers)
		list.Members, list.paging, err = page(groups[i].Members, args.Offset, func(p channels.Person) channels.Person { return p })
	}
	return &list, err
}

func firstMembers(people []channels.Person) []channels.Person {
	return people[:min(len(people), maxListedMembers)]
}

type conversation struct {
	ChannelID channels.ID `json:"channelId"`
	Name      string      `json:"name"`
	Latest    string      `json:"latest"`
	Unread    int         `json:"unread"`
}

type conversationList struct {
	Conversations []conversation `json:"conversations"`
	paging
}

func (s *Set) listConversations(_ context.Context, _ *request, args pageArgs) (*conversationList, error) {
	all, unreadable := s.agent.Conversations()
	conversations, paging, err := page(all, args.Offset, func(c delivery.Conversation) conversation {
		unread, err := s.agent.Unread(c.ID)
		unreadable = cmp.Or(unreadable, err)
		return conversation{c.ID, c.Name, c.Latest.Time().Format(time.RFC3339), unread}
	})
	return &conversationList{conversations, paging}, cmp.Or(err, unreadable)
}
