package bridge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/signalcli"
)

// A Proposal is an action that needs an owner's approval.
type Proposal struct {
	// Agent is the name of the agent that wants it.
	Agent string
	// Action names its members by their addresses.
	Action Action
	// To is zero for a group that is yet to be created or joined.
	To      Recipient
	Members []Recipient
	// Untrusted are those of the above whom the policy doesn't allow.
	Untrusted []Recipient
}

func (e *errand) proposal(ctx context.Context, untrusted []destination) Proposal {
	p := Proposal{Agent: e.options.Name, Action: e.action}
	if e.to.address != newGroup {
		p.To = Recipient{e.to.key(), e.label(ctx, e.to)}
	}
	p.Action.Members = nil
	for _, member := range e.members {
		p.Members = append(p.Members, Recipient{member.key(), e.label(ctx, member)})
		p.Action.Members = append(p.Action.Members, string(member.key()))
	}
	for _, d := range untrusted {
		p.Untrusted = append(p.Untrusted, Recipient{Address: d.key()})
	}
	return p
}

// label has the id beside the name, since anybody can take any name.
func (e *errand) label(ctx context.Context, d destination) string {
	b, a := e.bridge, e.account
	switch {
	case d.chat == "":
		return d.address
	case d.chat.IsGroup():
		name := a.dir.Chat(d.chat).Name
		groups, _ := b.askGroups(ctx, a) // the id says enough
		if i := slices.IndexFunc(groups, func(g signalcli.Group) bool { return g.ID == d.chat }); i >= 0 {
			name = groups[i].Name
		}
		return "the group " + channels.DisplayName(d.chat, name, false) + " [" + string(d.chat) + "]"
	}
	person := a.dir.Complete(d.person)
	if found, _ := b.cachedContacts(ctx, a, string(person.UUID)); len(found) == 1 {
		person.Name, person.Number = found[0].Name, cmp.Or(found[0].Number, person.Number)
	}
	return channels.DisplayName(d.chat, person.Name, false) + " [" + strings.TrimSpace(person.Number+" "+string(d.chat)) + "]"
}
