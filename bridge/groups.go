package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"signal-mcpl/channels"
	"signal-mcpl/internal/signalcli"
)

const (
	// newGroup is the address of a group that is yet to be created or joined.
	newGroup = "signal:group:"

	inviteLinkPrefix = "https://signal.group/#"
	maxGroupName     = 100
	maxMembers       = 100
)

func (a Action) checkGroup() error {
	switch {
	case len(a.Members) > maxMembers:
		return fmt.Errorf("one call takes at most %d members", maxMembers)
	case a.Verb == CreateGroup && (a.Text == "" || utf8.RuneCountInString(a.Text) > maxGroupName || strings.ContainsAny(a.Text, "\r\n")):
		return fmt.Errorf("a group's name is one line of 1 to %d characters", maxGroupName)
	case a.Verb == JoinGroup && (!strings.HasPrefix(a.Text, inviteLinkPrefix) || a.Text != channels.OneLine(a.Text, 1000)):
		return errors.New("a group's link starts with " + inviteLinkPrefix)
	case (a.Verb == AddMembers || a.Verb == RemoveMembers) && len(a.Members) == 0:
		return errors.New("name the members")
	}
	return nil
}

func (e *errand) planGroup() ([]step, error) {
	if !e.to.chat.IsGroup() && e.to.address != newGroup {
		return nil, errors.New("that is not a group's channel id")
	}
	var people []string
	for _, member := range e.members {
		people = append(people, e.account.target(member).Recipient)
	}
	return []step{{call: func(ctx context.Context, daemon *signalcli.Client, to signalcli.Target) (sent signalcli.Sent, err error) {
		switch e.action.Verb {
		case CreateGroup:
			sent, err = daemon.UpdateGroup(ctx, "", signalcli.GroupChange{Name: e.action.Text, Add: people})
		case AddMembers:
			sent, err = daemon.UpdateGroup(ctx, to.Group, signalcli.GroupChange{Add: people})
		case RemoveMembers:
			sent, err = daemon.UpdateGroup(ctx, to.Group, signalcli.GroupChange{Remove: people})
		case JoinGroup:
			sent, err = daemon.JoinGroup(ctx, e.action.Text)
		case LeaveGroup:
			sent, err = daemon.QuitGroup(ctx, to.Group, people)
			if err != nil && strings.Contains(err.Error(), "--admin") {
				err = fmt.Errorf("%w; here that means naming the new admins in members", err)
			}
		default:
			sent, err = daemon.UpdateGroup(ctx, to.Group, signalcli.GroupChange{})
		}
		sent.Results = nil // the change stands, whoever could be told
		return sent, err
	}}}, nil
}

// findGroup returns the destination as the daemon has it, if it is a group.
func (e *errand) findGroup(ctx context.Context) (group signalcli.Group, found bool) {
	if !e.to.chat.IsGroup() {
		return group, false
	}
	groups, _ := e.bridge.askGroups(ctx, e.account) // callers can do without
	if i := slices.IndexFunc(groups, func(g signalcli.Group) bool { return g.ID == e.to.chat }); i >= 0 {
		return groups[i], true
	}
	return group, false
}

// groupOutcome describes a change to a group that the daemon has accepted.
func (e *errand) groupOutcome(ctx context.Context, sent signalcli.Sent) Outcome {
	e.to.chat = cmp.Or(sent.Group, e.to.chat)
	outcome := Outcome{Status: Sent, Chat: e.to.chat}
	switch {
	case sent.OnlyRequested:
		outcome.Reason = "You have asked to join. An admin of the group has yet to approve."
	case sent.Timestamp == 0:
		outcome.Reason = "Nothing changed: the group was like that already."
	case e.action.Verb != LeaveGroup && !e.admits(e.account, e.to.chat):
		outcome.Reason = "The group is not open to you until the operator lists it, or somebody who is listed speaks in it."
	}
	if verb := e.action.Verb; (verb == CreateGroup || verb == AddMembers) && len(e.members) > 0 {
		outcome.Reason = strings.TrimSpace(e.describeInvited(ctx) + " " + outcome.Reason)
	}
	return outcome
}

// hasAddedAll reports whether the group lists each of the action's members, if only as invited.
func (e *errand) hasAddedAll(ctx context.Context) bool {
	group, _ := e.findGroup(ctx)
	listed := slices.Concat(group.Members, group.Invited)
	return !slices.ContainsFunc(e.members, func(member destination) bool { return !slices.ContainsFunc(listed, member.person.Is) })
}

// describeInvited names those who were put into the group and are no members.
// Signal can only invite somebody whose profile key the account lacks.
func (e *errand) describeInvited(ctx context.Context) string {
	group, found := e.findGroup(ctx)
	if !found {
		return "Some may only be invited; signal_list_groups shows who is a member."
	}
	var invited []string
	for _, member := range e.members {
		if !slices.ContainsFunc(group.Members, member.person.Is) {
			invited = append(invited, member.address)
		}
	}
	if len(invited) == 0 {
		return ""
	}
	return "Only invited, and without the group's messages until they accept: " + strings.Join(invited, ", ") + "."
}
