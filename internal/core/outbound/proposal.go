package outbound

import (
	"cmp"
	"context"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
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

func (op *sendOp) proposal(ctx context.Context, untrusted []destination) Proposal {
	p := Proposal{Agent: op.options.Name, Action: op.action}
	if op.to.key() != access.NewGroup {
		p.To = Recipient{op.to.key(), op.label(ctx, op.to)}
	}
	p.Action.Members = nil
	for _, member := range op.members {
		p.Members = append(p.Members, Recipient{member.key(), op.label(ctx, member)})
		p.Action.Members = append(p.Action.Members, string(member.key()))
	}
	for _, d := range untrusted {
		p.Untrusted = append(p.Untrusted, Recipient{Address: d.key()})
	}
	return p
}

// label has the id beside the name, since anybody can take any name.
func (op *sendOp) label(ctx context.Context, d destination) string {
	switch {
	case d.chat == "":
		return d.address
	case d.chat.IsGroup():
		group, _ := op.view.FetchGroup(ctx, d.chat) // the id says enough
		return "the group " + channels.DisplayName(d.chat, group.Name, false) + " [" + string(d.chat) + "]"
	}
	person := op.view.Dir.Complete(d.person)
	if found, _ := op.view.Contacts(ctx, string(person.UUID)); len(found) == 1 {
		person.Name, person.Number = found[0].Name, cmp.Or(found[0].Number, person.Number)
	}
	return channels.DisplayName(d.chat, person.Name, false) + " [" + strings.TrimSpace(person.Number+" "+string(d.chat)) + "]"
}
