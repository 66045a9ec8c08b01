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
		p.To = op.describe(ctx, op.to)
	}
	p.Action.Members = nil
	for _, member := range op.members {
		p.Members = append(p.Members, op.describe(ctx, member))
		p.Action.Members = append(p.Action.Members, string(member.key()))
	}
	for _, d := range untrusted {
		p.Untrusted = append(p.Untrusted, Recipient{Address: d.key()})
	}
	return p
}

// describe looks up the name and the number that an owner would know a destination by.
func (op *sendOp) describe(ctx context.Context, d destination) Recipient {
	switch {
	case d.chat == "":
		return Labelled(d.key(), "", "")
	case d.chat.IsGroup():
		group, _ := op.view.FetchGroup(ctx, d.chat) // the id says enough
		return Labelled(d.chat, group.Name, "")
	}
	person := op.view.Dir.Complete(d.person)
	if found, _ := op.view.Contacts(ctx, string(person.UUID)); len(found) == 1 {
		person.Name, person.Number = found[0].Name, cmp.Or(found[0].Number, person.Number)
	}
	return Labelled(d.chat, person.Name, person.Number)
}

// Labelled returns a recipient whose label has the number and the id beside the name, since anybody can take any name.
func Labelled(address channels.ID, name, number string) Recipient {
	label := channels.DisplayName(address, name, false) + " [" + strings.TrimSpace(number+" "+string(address)) + "]"
	switch {
	case address.IsGroup():
		label = "the group " + label
	case address.Person() == "":
		label = string(address)
	}
	return Recipient{address, label}
}
